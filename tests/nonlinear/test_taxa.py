"""The table of taxa of `associate`: contrasts, sizes, ranks, diversity, modifiers and studies."""

import re
import zipfile

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import stats

from benchmarks.results import taxa as trials
from q2_nonlinear.actions.association import associate, plot_association
from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.sizes import FOLD, ODDS
from q2_nonlinear.reports.association import association_finding
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_patterns.plugin import examples
from q2_patterns.report.blocks import Table, every_block
from q2_patterns.report.tables import headers
from tests.nonlinear.test_association import counts_of, metadata, noise, run, unrelated
from tests.support import build, data, stored


def case(name, table="table"):
    folder = data.SHARED / "cases" / name
    frame = pd.read_csv(folder / f"{table}.tsv", sep="\t", index_col=0)
    known = qiime2.Metadata.load(str(folder / "metadata.tsv"))
    return biom.Table(frame.to_numpy(), list(frame.index), list(frame.columns)), known


def two_classes(size, **options):
    logs, rng = noise(size, **options)
    is_case = np.arange(size) % 2 == 0
    return unrelated(logs, is_case), rng, is_case, np.where(is_case, "case", "control")


def page_of(results, open_page, folder):
    plot_association(str(folder), *results)
    return open_page(folder)


def test_taxa_that_fall_in_one_arm_are_lower_in_that_arm(shared, open_page, tmp_path):
    table, known = case("three-arms")
    results = associate(table, known.get_column("group"), permutations=199)
    found = results[1].discoveries
    assert sorted(found.index) == ["F00", "F01", "F02", "F03"]
    assert set(found["contrast"]) == {"drugA"} and found["q_value:drugB"].min() > 0.05
    assert found["effect"].equals(found["effect:drugA"].rename("effect"))
    assert found["effect"].mean() == pytest.approx(-3, abs=0.5)
    answer = page_of(results, open_page, tmp_path).inner_text(".answer")
    assert "4 features differ from control" in answer and "are lower in drugA." in answer


def test_a_number_measured_again_at_each_visit_keeps_its_taxa(shared):
    table, known = case("bmi-each-visit")
    found = {}
    for column in ("bmi", "bmi_first", "unrelated"):
        tests, effects = associate(
            table, known.get_column(column), subjects=known.get_column("subject")
        )
        found[column] = tests.overall["verdict"], set(effects.discoveries.index)
    assert found["unrelated"] == ("no evidence", set())
    assert found["bmi"][0] == "differs" and len(found["bmi"][1] & found["bmi_first"][1]) >= 7


@pytest.mark.parametrize(
    ("name", "kind", "count", "size"),
    [("absolute-counts", "absolute", 50, -np.log2(10)), ("log-intensities", "log2", 6, 2)],
)
def test_amounts_and_their_logs_give_fold_changes(shared, name, kind, count, size):
    table, known = case(name)
    _, effects = build.actions("nonlinear")["associate"](
        build.table_artifact(table), known.get_column("group"), table_kind=kind, permutations=199
    )
    found = effects.view(FeatureEffects).discoveries
    assert (len(found), set(found["effect_of"])) == (count, {FOLD})
    assert found["effect"].mean() == pytest.approx(size, abs=0.2)


def test_a_small_shallow_third_class_changes_no_size_of_the_others():
    logs, rng, is_case, labels = two_classes(66)
    logs[is_case, 20] += 1.5
    labels = np.where(np.arange(66) < 60, labels, "other")
    counts = counts_of(logs, rng, np.where(labels == "other", 300, 3000)[:, None])
    alone = run(counts[:60], labels[:60], depth="match")[1].features
    tests, effects = run(counts, labels, depth="match")
    beside = effects.features.loc[alone.index]
    np.testing.assert_allclose(beside["log2_fold_change:case"], alone["log2_fold_change"])
    readings = {one.about: one.reading for one in tests.record.decisions}
    assert "for other against control" in readings["Read depth, for the tests of single taxa"]


def test_a_bloom_in_the_highest_class_does_not_hide_that_it_is_the_highest():
    logs, rng = noise(90, spread=0.2)
    labels = np.resize(["control", "mild", "severe"], 90)
    logs[labels == "severe", 10] += np.log(2)
    counts = counts_of(logs, rng)
    counts[labels == "severe", 0] += 5 * counts[labels == "severe"].sum(axis=1)
    risen = run(counts, labels)[1].features.loc["f0010"]
    assert risen["mean:severe"] < risen["mean:control"] and risen["higher_in"] == "severe"


def test_doses_keep_their_order_and_any_class_can_be_the_reference():
    labels = np.resize(["2 mg", "10 mg", "0 mg", "5 mg"], 40)
    features = run(counts_of(*noise(40)), labels, reference_class="5 mg")[1].features
    assert list(features.filter(regex="^effect:")) == ["effect:0 mg", "effect:2 mg", "effect:10 mg"]


def test_presence_and_abundance_each_have_their_size_and_a_blank_has_its_reason():
    logs, rng, is_case, labels = two_classes(200, spread=0.3)
    logs[is_case, 1] += np.log(3)
    counts = counts_of(logs, rng)
    counts[np.arange(200) % 10 > 1, 1] = 0  # In a fifth of each class.
    counts[~is_case & (np.arange(200) >= 20), 2] = 0  # In every case, and in ten controls.
    counts[1:, 3] = 0
    features = run(counts, labels)[1].features
    more, commoner = features.loc["f0001"], features.loc["f0002"]
    assert (more["effect_of"], more["higher_in"]) == (FOLD, "case") and more["q_value"] <= 0.05
    assert [more["effect"], more["log2_odds_ratio"]] == pytest.approx([np.log2(3), 0], abs=0.25)
    assert (commoner["effect_of"], commoner["prevalence:control"]) == (ODDS, pytest.approx(0.1))
    assert commoner["effect"] == pytest.approx(np.log2(100.5 / 0.5 / (10.5 / 90.5)))
    assert commoner["log2_fold_change"] == pytest.approx(0, abs=0.3)
    shares = counts[is_case, 2] / counts[is_case].sum(axis=1)
    assert commoner["mean:case"] == pytest.approx(shares.mean())
    assert features["q_value"]["f0003"] == 1 and "not tested" in features["note"]["f0003"]
    sized = features.dropna(subset="effect")
    assert ((sized["effect"] > 0) == (sized["higher_in"] == "case")).all()
    assert len(sized) < len(features) and all(features["note"].drop(sized.index))


def test_a_batch_that_is_allowed_for_widens_no_interval():
    logs, rng, _, labels = two_classes(120)
    batch, widths = np.arange(120) // 40, []
    for shift in (0, 3):
        amounts = np.exp(logs + shift * batch[:, None])
        known = metadata(batch=np.array(list("xyz"))[batch])
        features = run(
            amounts, labels, confounders=known, table_kind="absolute", normalization="none"
        )[1].features
        widths.append((features["log2_fold_change_upper"] - features["log2_fold_change"]).mean())
    assert widths[1] == pytest.approx(widths[0], rel=0.02)
    assert widths[0] == pytest.approx(1.98 * 0.6 / np.log(2) / np.sqrt(30), rel=0.1)


def test_a_signal_is_named_once_at_the_rank_where_it_is_clearest(open_page, tmp_path):
    logs, rng, is_case, labels = two_classes(80)
    logs[is_case, 4:8] += 0.7
    logs[is_case, 20] -= 2
    lineages = [f"k__Bacteria; p__P{n // 8}; f__F{n // 8}; g__G{n // 4}" for n in range(40)]
    taxonomy = pd.Series(lineages, [f"f{n:04}" for n in range(40)])
    counts = counts_of(logs, rng)
    results = run(counts, labels, taxonomy=taxonomy)
    effects, genus = results[1], lineages[4]
    assert set(effects.signals().index) == {genus, "f0020"}
    assert {"f0004", "f0007"} <= set(effects.discoveries.index)
    # Each phylum is one family, and is not tested again.
    assert effects.ranks["rank"].value_counts().to_dict() == {"genus": 10, "family": 5}
    shares = counts[:, 4:8].sum(axis=1) / counts.sum(axis=1)
    assert effects.ranks["mean"][genus] == pytest.approx(shares.mean())
    page = page_of(results, open_page, tmp_path)
    assert "2 taxa stand out" in page.inner_text(".answer")
    assert "G1 (genus)" in page.inner_text(".answer")
    assert "Composition, by genus" in page.inner_text("main")


def test_a_headline_names_a_common_taxon_before_a_vanishingly_rare_one():
    logs, rng, is_case, labels = two_classes(60)
    logs[:, 39] += np.where(is_case, -4, -7)
    logs[is_case, 0] += 0.8
    effects = run(counts_of(logs, rng, depth=10**7), labels)[1]
    assert list(effects.discoveries.index) == ["f0039", "f0000"]
    assert list(effects.signals().index) == ["f0000", "f0039"]


def test_diversity_is_compared_at_one_depth_and_stays_out_of_the_overall_test():
    logs, rng, is_case, labels = two_classes(60, n_features=200)
    counts = counts_of(logs, rng, np.where(is_case, 3000, 400)[:, None])
    for depth, verdict in (("keep", "differs"), ("match", "no evidence")):
        tests, _ = run(counts, labels, depth=depth)
        assert tests.rows.set_index("test")["verdict"]["number of features"] == verdict
    assert len(tests.of_kind("part")) == 6
    assert any(one.about == "Read depth, for diversity" for one in tests.record.decisions)

    shannon = stats.entropy(counts, base=2, axis=1)
    row = run(counts, labels)[0].of_kind("diversity").iloc[0]
    cases, controls = shannon[is_case], shannon[~is_case]
    assert row["effect"] == pytest.approx(cases.mean() - controls.mean())
    error = np.hypot(stats.sem(cases), stats.sem(controls))
    assert row["upper"] - row["effect"] == pytest.approx(stats.t.ppf(0.975, 58) * error, rel=0.02)


def test_a_trial_with_a_baseline_leads_with_the_change_and_sizes_it(open_page, tmp_path):
    logs, rng = noise(80, spread=0.3)
    subject, after = np.arange(80) // 2, np.arange(80) % 2
    treated = subject % 2 == 0
    logs = unrelated(logs, treated, after, treated * after) + rng.normal(0, 1, (40, 40))[subject]
    logs[:, 10] += np.log(2) * after * np.where(treated, 3, 1)
    known = metadata(host=[f"h{number}" for number in subject], week=12.0 * after)
    design = {"subjects": known.get_column("host"), "time": known.get_column("week")}
    results = run(counts_of(logs, rng), np.where(treated, "drug", "placebo"), **design)
    found = results[1].signals("time_")
    assert found["time_effect"].to_dict() == pytest.approx({"f0010": 2}, abs=0.2)
    changes = results[1].strata.loc["f0010"].set_index("level")["log2_fold_change"]
    assert changes.to_dict() == pytest.approx({"drug": 3, "placebo": 1}, abs=0.2)
    answer = page_of(results, open_page, tmp_path).inner_text(".answer")
    assert answer.startswith("The groups change differently with week")
    assert "f0010, which rises more or falls less in drug" in answer


def test_a_modifier_finds_the_taxon_that_differs_in_one_sex_only(open_page, tmp_path):
    logs, rng, is_case, labels = two_classes(120, spread=0.4)
    female = np.arange(120) < 60
    logs = unrelated(logs, is_case, female, is_case * female)
    logs[is_case & female, 10] += np.log(4)
    logs[is_case, 11] += np.log(4)
    sex = build.column(np.where(female, "female", "male"), name="sex")
    results = tests, effects = run(counts_of(logs, rng), labels, modifier=sex)
    assert list(tests.of_kind("interaction")["verdict"]) == ["differs"]
    assert list(effects.signals("modifier_").index) == ["f0010"]
    by_sex = effects.strata.loc["f0010"].set_index("level")["log2_fold_change"]
    assert by_sex.to_dict() == pytest.approx({"female": 2, "male": 0}, abs=0.2)
    page = page_of(results, open_page, tmp_path)
    assert "The difference depends on sex" in page.inner_text(".answer")


def test_a_curve_along_a_number_is_no_interaction_with_what_follows_that_number():
    logs, rng = noise(150, spread=0.3)
    ph = np.linspace(-1, 1, 150)
    rain = ph + rng.normal(0, 0.4, 150)
    logs = unrelated(logs, ph, rain, ph * rain, ph**2)
    logs[:, :8] += 2 * ph[:, None] ** 2
    tests, effects = run(counts_of(logs, rng), ph, modifier=build.column(rain, name="rain"))
    assert effects.signals("modifier_").empty
    assert list(tests.of_kind("interaction")["verdict"]) == ["no evidence"]


def test_taxa_fall_into_three_tiers_over_numbered_studies(open_page, tmp_path):
    logs, rng, is_case, labels = two_classes(180, spread=0.5)
    study = np.arange(180) // 60
    logs = unrelated(logs, *(is_case * (study == one) for one in range(3)), study, study**2)
    logs[is_case, 10] += np.log(2)
    logs[is_case & (study == 0), 11] += 2.5
    logs[:, 12] += 1.5 * (is_case - 0.5) * (study - 1)
    studies = build.column(2011.0 + study, name="year")
    results = _, effects = run(counts_of(logs, rng), labels, studies=studies)
    tiers = effects.features["tier"].loc[lambda tier: tier != ""].to_dict()
    assert tiers == {"f0010": "replicates", "f0011": "pooled only", "f0012": "one study"}
    sizes = effects.strata.loc["f0010"].set_index("level")["log2_fold_change"]
    expected = dict.fromkeys(["2011", "2012", "2013", "all studies"], 1)
    assert sizes.to_dict() == pytest.approx(expected, abs=0.15)
    page = page_of(results, open_page, tmp_path)
    assert "1 feature differs in more than one study" in page.inner_text(".answer")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"studies": build.column(["one"] * 20, name="site")}, "two or more studies"),
        ({"modifier": build.column(["one"] * 20, name="site")}, "2 to 12 groups"),
        ({"modifier": build.column(np.resize(list("ab"), 20))}, "Choose another column"),
    ],
)
def test_a_column_that_cannot_answer_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        run(counts_of(*noise(20)), np.resize(list("ab"), 20), **options)


def test_explore_gives_the_very_same_taxa_at_its_defaults(tmp_path):
    known, actions = examples.simulated_metadata(), build.actions("nonlinear")
    subject = np.arange(len(examples.SAMPLE_IDS)) // 2
    given = {
        "table": build.table_artifact(examples.simulated_table()),
        "metadata": known.get_column("group"),
        "subjects": known.get_column("subject"),
        "taxonomy": qiime2.Artifact.import_data(
            "FeatureData[Taxonomy]", examples.simulated_taxonomy()
        ),
        "studies": build.column(subject // 2 % 2 + 1.0, examples.SAMPLE_IDS, "cohort"),
        "modifier": known.get_column("age"),
    }
    alone = actions["plot_association"](*actions["associate"](**given), given["taxonomy"])[0]
    alone.export_data(str(tmp_path / "alone"))
    actions["explore"](**given, methods=["pca"]).visualization.export_data(str(tmp_path / "all"))
    for name in ("effects", "ranks", "tiers", "sizes-by-modifier"):
        one, other = (tmp_path / page / f"downloads/{name}.tsv" for page in ("alone", "all"))
        assert one.read_text() == other.read_text()


def test_effects_of_the_last_release_plot_under_their_old_meaning(open_page, tmp_path):
    results = []
    for kind, result in (
        ("CommunityAssociationTests", CommunityTests),
        ("FeatureData[AssociationEffects]", FeatureEffects),
    ):
        name = stored.OWN_TYPES[kind].__name__
        with zipfile.ZipFile(stored.FOLDER / f"{name}-1.zip") as archive:
            archive.extractall(tmp_path / name)
        results.append(qiime2.Artifact.import_data(kind, str(tmp_path / name)).view(result))
    (tmp_path / "page").mkdir()
    words = page_of(results, open_page, tmp_path / "page").inner_text("main")
    assert "log2 change, case against control" in words and "on square roots" in words
    assert "odds ratio" not in words.lower()


@pytest.mark.parametrize("design", ["15 against 15", "pairs"])
def test_intervals_cover_changes_planted_in_a_real_table(shared, design):
    covered = pd.DataFrame(trials.coverage_trials(design, 2)).query("not changed")
    assert covered.groupby("size")["covered"].mean().between(0.93, 0.995).all()


def finding_of(results):
    return association_finding(results[0], NamedTaxa(results[1], None))


def test_a_taxon_is_named_with_every_class_in_which_it_differs_that_way():
    logs, rng = noise(90, spread=0.2)
    labels = np.resize(["control", "CD", "UC"], 90)
    logs[labels != "control", 10] -= 2
    logs[labels == "CD", 11] += 2
    logs[labels == "UC", 11] -= 1
    answer = finding_of(run(counts_of(logs, rng), labels)).answer
    assert "f0010 is lower in CD and UC" in answer
    assert re.search(r"f0011 is (higher in CD|lower in UC)[;.]", answer)


def test_a_table_without_zeros_or_subjects_has_no_word_of_either():
    logs, rng, is_case, labels = two_classes(108, spread=0.2)
    logs[is_case, 3] += 1
    tests, effects = run(counts_of(logs, rng) + 1, labels)
    assert (effects.features.filter(like="prevalence") == 1).all(axis=None)
    finding = finding_of((tests, effects))
    tables = [block for block in every_block(finding.sections) if isinstance(block, Table)]
    words = " ".join([finding.methods["Single taxa"], *(h for t in tables for h in headers(t))])
    assert "log2 fold change" in words
    assert not re.search("presen|prevalence|subjects|confounders", words)
