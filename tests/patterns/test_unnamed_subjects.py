"""Subjects that were not given: asked about where something names them, and else inferred."""

import numpy as np
import pandas as pd
import pytest
import qiime2
from sklearn.metrics import adjusted_rand_score

from tests.support import build
from tests.support.build import open_study

FAMILIES, MEMBERS = 16, 4
FAMILY, MEMBER = np.divmod(np.arange(FAMILIES * MEMBERS), MEMBERS)
CLASSES = np.array(["case", "control"])[FAMILY % 2]
PLAIN_IDS = [f"s{row:02}" for row in range(FAMILY.size)]


def relatives(ids, likeness=0.5):
    """Too faintly alike to be twins, unless `likeness` is large."""
    rng = np.random.default_rng(0)
    logs = likeness * rng.normal(size=(FAMILIES, 60))[FAMILY] + rng.normal(size=(FAMILY.size, 60))
    return build.table(rng.poisson(20 * np.exp(logs)), ids)


def opened(ids, outcome=CLASSES, likeness=0.5, **options):
    column = None if outcome is None else build.column(outcome, ids)
    options = {"independent_samples": False, "outcome_type": "auto"} | options
    return open_study(relatives(ids, likeness), column, **options)


def ids_like(pattern):
    return [pattern.format(f=f, m=m) for f, m in zip(FAMILY, MEMBER, strict=True)]


def whole_file(**columns):
    frame = pd.DataFrame({"sex": np.array(["f", "m"])[MEMBER % 2], **columns}, PLAIN_IDS)
    return {"confounders": qiime2.Metadata(frame.rename_axis("id")), "confounder_columns": ["sex"]}


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        ("10317.F{f}.t{m}", "'F0' in '10317.F0.t0' and '10317.F0.t1'"),
        ("day{m}_{f}", "'0' in 'day0_0' and 'day1_0'"),
        ("F{f}M{m}", "'F0' in 'F0M0' and 'F0M1'"),
    ],
)
def test_the_part_of_the_ids_that_names_subjects_is_shown(pattern, shown):
    with pytest.raises(ValueError, match="Part of the sample ids") as stop:
        opened(ids_like(pattern))
    assert shown in str(stop.value)
    assert (
        "`subjects`" in str(stop.value)[:200] and "`independent_samples`" in str(stop.value)[:200]
    )


def test_a_name_in_two_parts_is_shown_whole():
    ids = [f"d{m}-site{f % 4}-{f // 4}" for f, m in zip(FAMILY, MEMBER, strict=True)]
    with pytest.raises(ValueError, match="The part is 'site0-0' in"):
        opened(ids)


@pytest.mark.parametrize("outcome", [None, 20 + FAMILY + np.cos(np.arange(FAMILY.size))])
def test_a_name_is_found_for_a_number_that_moves_and_without_an_outcome(outcome):
    with pytest.raises(ValueError, match="seems to name subjects"):
        opened(ids_like("F{f}.{m}"), outcome)


def test_independent_samples_answers_no():
    study = opened(ids_like("F{f}.{m}"), independent_samples=True)
    assert study.design.n_subjects == FAMILY.size


def test_an_unused_column_is_named_also_above_the_given_subjects():
    given = whole_file(household=FAMILY + 1.0, notes=["?", "1/2", "<3", "x"] * FAMILIES)
    with pytest.raises(ValueError, match="The column 'household' seems to name subjects"):
        opened(PLAIN_IDS, **given)
    people = build.column(np.arange(FAMILY.size) // 2, PLAIN_IDS, name="person")
    with pytest.raises(ValueError, match="'household' seems to name a level above the subjects"):
        opened(PLAIN_IDS, subjects=people, **given)
    families = build.column(FAMILY, PLAIN_IDS, name="family")
    assert opened(PLAIN_IDS, subjects=families, **given).design.n_subjects == FAMILIES


@pytest.mark.parametrize(
    "harmless",
    [{"likeness": 0.0}, {"outcome": np.array(["before", "after"])[MEMBER % 2]}],
    ids=["namesakes are strangers", "namesakes differ in the outcome"],
)
def test_a_name_that_changes_nothing_is_not_asked_about(harmless):
    assert opened(ids_like("F{f}.{m}"), **harmless).design.n_subjects == FAMILY.size


def test_twins_with_a_number_that_moves_are_kept_together_as_a_decision():
    study = opened(PLAIN_IDS, 20 + FAMILY + np.cos(np.arange(FAMILY.size)), likeness=2.0)
    assert adjusted_rand_score(FAMILY, study.design.subjects) > 0.9
    (decision,) = [d for d in study.record.decisions if d.topic == "subjects"]
    assert decision.reading == f"{study.design.n_subjects} subjects, inferred from the table"


def test_different_people_of_two_studies_are_seldom_taken_for_twins(shared):
    everyone = shared.metadata("ibd-otu-multistudy").to_dataframe()
    everyone = everyone[everyone["study"].isin(["halfvarson", "risk"])].drop_duplicates("subject")
    table, inferred = shared.table("ibd-otu-multistudy").filter(everyone.index), 0
    for seed in range(12):
        drawn = everyone.groupby("study").sample(29, random_state=seed)
        given = qiime2.Metadata(drawn[["ibd", "study"]])
        own = table.filter(drawn.index, inplace=False)
        study = open_study(
            own, given.get_column("ibd"), confounders=given, independent_samples=False
        )
        inferred += study.record.n_repeats > 0
    assert inferred <= 2


def test_real_mice_are_found_in_an_unused_column(shared):
    given = {"confounders": shared.metadata("mice-parkinsons"), "confounder_columns": ["donor"]}
    with pytest.raises(ValueError, match="'mouse_id' seems to name subjects"):
        searched(shared, "mice-parkinsons", "genotype", **given)


def searched(shared, dataset, column, **options):
    return open_study(
        shared.table(dataset),
        shared.column(dataset, column),
        **{"independent_samples": False, "missing_samples": "ignore"} | options,
    )


def test_forgotten_subjects_are_found(shared):
    study = searched(shared, "ibd-halfvarson", "ibd")
    real = shared.column("ibd-halfvarson", "subject").to_series()[study.sample_ids].to_numpy()
    together = (study.design.subjects[:, None] == study.design.subjects)[real[:, None] == real]
    assert together.mean() > 0.8 and study.record.n_subjects > 60
    assert (
        searched(shared, "ibd-halfvarson", "ibd", independent_samples=True).record.n_subjects
        is None
    )


@pytest.mark.parametrize(
    ("dataset", "column"),
    [
        ("ibd-agp", "ibd"),
        ("gut-otu-agp", "sex"),
        ("crc-species-multistudy", "study"),
        ("metabolome-sacurine", "gender"),
        ("soils-88", "ph-class"),
        ("bodysite-hmp-1478", "habitat"),
        ("tasks/ravel-ethnicity", "target"),
        ("tasks/ravel-nugent", "target"),
    ],
)
def test_look_alikes_and_distinct_classes_are_no_subjects(shared, dataset, column):
    assert searched(shared, dataset, column, outcome_type="auto").record.n_repeats == 0


@pytest.mark.parametrize("dataset", ["tasks/diabimmune-age", "tasks/hmp-plaque"])
def test_subjects_that_age_or_site_hides_are_found_by_their_labels(shared, dataset):
    real = shared.column(dataset, "subject").to_series()
    real = real[real.isin(real.value_counts().index[:20])].sort_index()
    # With ids that name nobody.
    labels = build.column(np.array(["a", "b"])[real.factorize()[0] % 2])
    table = build.table(shared.frame(dataset).loc[real.index])
    found = open_study(table, labels, independent_samples=False).design.subjects
    assert adjusted_rand_score(real, found) > 0.4


@pytest.mark.parametrize("dataset", ["genomes-gtdb-cazy", "genomes-archaea-kegg"])
def test_related_genomes_make_no_phylum_one_subject(shared, dataset):
    design = searched(shared, dataset, "phylum").design
    assert design.subjects_by_group.min() >= 5
