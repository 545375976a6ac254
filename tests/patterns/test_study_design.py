"""What the study does about read depth, confounders and samples that are not independent."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_patterns.runtime.work import seeded
from q2_patterns.study import require_same_study
from q2_patterns.study.common_depth import at_common_depth
from tests.support import build
from tests.support.build import open_study

CLASSES = np.array(list("ab" * 30))


def reads(shallow=CLASSES == "b"):
    depths = seeded(0).uniform(2000, 6000, 60) * np.where(shallow, 0.1, 1)
    return seeded(1).poisson(np.outer(depths, np.geomspace(0.1, 1e-4, 50)))


def metadata(**columns):
    ids = pd.Index([f"s{row:04}" for row in range(60)], name="id")
    return qiime2.Metadata(pd.DataFrame(columns, index=ids))


def opened(values, outcome=CLASSES, **options):
    return open_study(build.table(values), build.column(outcome), **{"depth": "match"} | options)


def test_matching_gives_the_classes_the_same_depths_and_never_adds_reads():
    study = opened(reads())
    deep, shallow = (np.sort(study.totals[name == CLASSES]) for name in "ab")
    assert shallow.tolist() == np.sort(reads()[1::2].sum(axis=1)).tolist()
    assert (abs(deep - shallow) < 3 * np.sqrt(shallow)).all()
    assert (study.counts_of([f"f{n:04}" for n in range(50)]).toarray() <= reads()).all()
    assert not study.record.depth.confounded
    assert study.record.depth.kept == pytest.approx(2 / 11, abs=0.02)


def test_thinning_leaves_no_singletons_in_a_table_that_had_none():
    values = np.where(reads() == 1, 0, reads())
    assert opened(values).counts.data.min() == 2


def test_proportions_are_matched_as_their_counts_are():
    values = reads()
    values[:, -1] = 1
    proportions = values / values.sum(axis=1, keepdims=True)
    assert (opened(proportions).counts != opened(values).counts).nnz == 0


@pytest.mark.parametrize(
    ("values", "options", "confounded"),
    [
        (reads(), {"depth": "keep"}, True),
        (reads(), {"normalization": "log"}, True),
        (reads(shallow=np.arange(60) < 30), {}, False),
        (reads() * 1000 + 500, {}, False),
        (np.log1p(reads()), {"depth": "keep"}, True),
    ],
)
def test_other_tables_are_left_alone(values, options, confounded):
    study = opened(values, **options)
    assert study.counts.sum() == pytest.approx(values.sum())
    assert study.record.depth.confounded == confounded


@pytest.mark.parametrize("normalization", ["relative", "none"])
def test_presence_is_not_taken_for_reads_where_there_is_no_outcome(normalization):
    present = seeded(0).random((40, 60)) < np.linspace(0.2, 0.8, 40)[:, None]
    study = open_study(build.table(present), normalization=normalization, depth="match")
    evened, _ = at_common_depth(study)
    assert evened.counts.sum() == present.sum() and not evened.record.cautions


def test_depth_is_matched_for_a_number():
    study = opened(reads(), reads().sum(axis=1) + 0.5, outcome_type="auto")
    medians = [np.median(study.totals[study.design.groups == quartile]) for quartile in range(4)]
    assert np.ptp(medians) < 2 * np.sqrt(medians[0])


def test_depth_is_matched_where_it_runs_opposite_ways_in_two_sites():
    north = np.arange(60) < 30
    values = reads(shallow=(CLASSES == "b") == north)
    assert opened(values).record.depth.kept is None
    study = opened(values, confounders=metadata(site=np.where(north, "north", "south")))
    assert study.totals.max() < 0.2 * values.sum(axis=1).max()


@pytest.mark.parametrize(
    "fixing", [np.where(CLASSES == "a", "x", "y"), np.arange(60.0) + 99 * (CLASSES == "a")]
)
def test_a_confounder_that_fixes_the_outcome_stops_with_the_cross_table(fixing):
    with pytest.raises(ValueError, match=r"(?s)'group' is fixed by 'run'.* a +b\nrun"):
        opened(reads(), confounders=metadata(run=fixing, age=seeded(0).random(60)))


def test_only_the_named_confounders_count_and_their_blanks_are_named():
    frame = metadata(site=list("xxy" * 20), age=[np.nan, *range(59)])
    (table,) = opened(reads(), confounders=frame, confounder_columns=["site"]).record.confounders
    assert table.counts == {"x": {"a": 20, "b": 20}, "y": {"a": 10, "b": 10}}
    with pytest.raises(ValueError, match="1 sample with a blank 'age'"):
        opened(reads(), confounders=frame)
    with pytest.raises(ValueError, match="names 'Site', which `confounders` lacks"):
        opened(reads(), confounders=frame, confounder_columns=["Site"])


def test_batches_that_are_numbered_are_categories():
    study = opened(reads(), confounders=metadata(batch=np.arange(60) // 6))
    assert study.design.strata.tolist() == (np.arange(60) // 6).tolist()


def test_copies_are_one_subject_even_among_independent_samples():
    values = reads(shallow=False)
    values[50:] = 2 * values[:10]
    study = opened(values, independent_samples=True)
    assert study.design.subjects[50:].tolist() == study.design.subjects[:10].tolist()
    assert (study.record.n_copies, study.record.n_subjects) == (10, 50)


def test_default_folds_shrink_and_only_a_count_that_was_asked_for_is_refused():
    study = opened(reads(), subjects=build.column(np.arange(60) % 6))
    assert study.fold_count(None, 10) == 3
    assert "too few subjects for 10 folds" in study.describe_folds(3, 10)
    with pytest.raises(ValueError, match=r"'a' of 'group' has 3 subjects.*`folds` to at most 3"):
        study.fold_count(10, 10)
    assert study.record.least_p == 0.1 and not study.record.can_tell


@pytest.mark.parametrize(
    ("name", "labels", "descriptive"),
    [
        ("cluster", ["C1", "C2"], True),
        ("sign_group", "AB", True),
        ("cluster", ["Ely", "Rye"], False),
    ],
)
def test_groups_that_we_made_are_descriptive(name, labels, descriptive):
    groups = build.column(list(labels) * 30, name=name)
    assert open_study(build.table(reads()), groups).record.descriptive == descriptive


def test_results_of_different_studies_are_told_apart():
    record = opened(reads()).record
    require_same_study(model=record, scores=opened(reads()).record)
    for other in (
        opened(reads()[::-1]),
        opened(reads(), subjects=build.column(np.arange(60) % 20)),
    ):
        with pytest.raises(ValueError, match="`model` and `scores` come from different"):
            require_same_study(model=record, scores=other.record)


def test_columns_that_only_provenance_keeps_are_named():
    groups, sites = np.resize(list("ab"), 20), np.resize(list("xxyy"), 20)
    known = build.metadata(group=groups, site=sites, patient_name=[f"n{n}" for n in range(20)])
    ids, outcome = known.ids, known.get_column("group")

    def told(confounders):
        samples = build.open_samples(
            ids, outcome, confounders=confounders, confounder_columns=["site"]
        )
        return [d.reason for d in samples.record.decisions if d.topic == "provenance"]

    (reason,) = told(known)
    assert reason.endswith("can also read patient_name.")
    assert told(build.metadata(site=sites)) == []
