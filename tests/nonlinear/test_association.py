import shutil
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from skbio.stats.distance import permanova

from benchmarks.peers.association import adonis2
from benchmarks.results import association as trials
from q2_nonlinear.actions.association import associate, plot_association
from q2_nonlinear.algorithms import community
from tests.support import build

IDS = [f"s{row:04}" for row in range(240)]


def counts_of(logs, rng, depth=20_000):
    shares = np.exp(logs - np.linspace(0, 4, logs.shape[1]))
    return rng.poisson(depth * shares / shares.sum(axis=1, keepdims=True)).astype(float)


def noise(n_samples, seed=0, n_features=40, spread=0.6):
    rng = np.random.default_rng(seed)
    return rng.normal(0, spread, (n_samples, n_features)), rng


def unrelated(logs, *columns):
    """Noise less its chance likeness to the columns, which is a finding in one seed of twenty."""
    known = np.column_stack([np.ones(len(logs)), *columns])
    return logs - known @ np.linalg.lstsq(known, logs, rcond=None)[0]


def metadata(**columns):
    frame = pd.DataFrame(columns)
    return qiime2.Metadata(frame.set_axis(pd.Index(IDS[: len(frame)], name="id")))


def run(counts, labels, **options):
    options = {"permutations": 199, "depth": "keep"} | options
    return associate(build.table(counts), build.column(labels), **options)


def by_test(tests):
    return tests.rows.set_index("test")


def bray_curtis(counts):
    distances = pdist(counts / counts.sum(axis=1, keepdims=True), "braycurtis")
    return skbio.DistanceMatrix(squareform(distances), IDS[: len(counts)])


def test_permanova_is_scikit_bios_for_the_table_and_for_a_given_matrix(monkeypatch):
    monkeypatch.setattr(community, "TILE", 7)
    counts, labels = counts_of(*noise(31)), np.resize(list("aabc"), 31)
    given = bray_curtis(counts**2)
    backwards = given.filter(given.ids[::-1])
    rows = by_test(run(counts, labels, distance_matrices=[backwards], names=["mine"])[0])
    for name, matrix in (("Bray-Curtis", bray_curtis(counts)), ("mine", given)):
        expected = permanova(matrix, list(labels), permutations=0)["test statistic"]
        assert rows["pseudo_f"][f"PERMANOVA ({name})"] == pytest.approx(expected, rel=1e-5)
    assert rows.index[0] == "overall"
    assert list(rows.query("kind == 'pair'").index) == ["a vs b", "a vs c", "b vs c"]


def confounded_study():
    logs, rng = noise(60)
    known = metadata(site=np.resize(list("xxy"), 60), age=rng.uniform(20, 70, 60))
    # Classes that follow the site, so that R² depends on the order of the terms.
    labels = np.where(rng.random(60) < 0.5, np.resize(list("aab"), 60), rng.choice(list("abc"), 60))
    logs[2::3, :10] += 1
    return counts_of(logs, rng), labels, known


def test_permanova_with_confounders_is_vegans():
    if not shutil.which("Rscript") or subprocess.call(["Rscript", "-e", "find.package('vegan')"]):
        pytest.skip("R's vegan is not installed.")
    counts, labels, known = confounded_study()
    samples, terms = known.to_dataframe().assign(group=labels), "site + rank(age) + group"
    _, *expected = adonis2(pd.DataFrame(counts, IDS[:60]), samples, terms, 9)
    row = by_test(run(counts, labels, confounders=known)[0]).loc["PERMANOVA (Bray-Curtis)"]
    assert [row["pseudo_f"], row["r2"]] == pytest.approx(expected, rel=1e-9)


def sequential(counts, before, last):
    """The pseudo-F and R² of the last term, by McArdle and Anderson's hat matrices."""
    centring = np.eye(len(counts)) - 1 / len(counts)
    inner = centring @ (-(bray_curtis(counts).data ** 2) / 2) @ centring
    models = [np.column_stack([np.ones(len(counts)), *terms]) for terms in (before, before + last)]
    small, full = (np.trace(model @ np.linalg.pinv(model) @ inner) for model in models)
    ranks = [np.linalg.matrix_rank(model) for model in models]
    residual = (np.trace(inner) - full) / (len(counts) - ranks[1])
    return (full - small) / (ranks[1] - ranks[0]) / residual, (full - small) / np.trace(inner)


def test_r2_and_f_are_of_what_the_confounders_leave():
    counts, labels, known = confounded_study()
    frame = known.to_dataframe()
    before = [frame["site"] == "x", frame["age"].rank()]
    row = by_test(run(counts, labels, confounders=known)[0]).loc["PERMANOVA (Bray-Curtis)"]
    expected = sequential(counts, before, [labels == "a", labels == "b"])
    assert [row["pseudo_f"], row["r2"]] == pytest.approx(expected, rel=1e-5)


def test_paired_subjects_are_taken_out_and_r2_is_of_the_samples():
    logs, rng = noise(40)
    subject = np.arange(40) // 2
    counts = counts_of(logs + rng.normal(0, 2, (20, 40))[subject], rng)
    hosts, before = build.column(subject, name="host"), [subject == one for one in range(20)]
    paired, constant = np.resize(list("ab"), 40), np.resize(list("aabb"), 40)
    row = by_test(run(counts, paired, subjects=hosts)[0]).loc["PERMANOVA (Bray-Curtis)"]
    expected = sequential(counts, before, [paired == "a"])
    assert [row["pseudo_f"], row["r2"]] == pytest.approx(expected, rel=1e-5)
    row = by_test(run(counts, constant, subjects=hosts)[0]).loc["PERMANOVA (Bray-Curtis)"]
    assert row["r2"] == pytest.approx(sequential(counts, [], [constant == "a"])[1], rel=1e-5)


def test_pairs_of_classes_are_corrected_for_their_number():
    logs, rng = noise(48)
    logs[::4, :3] += 0.6
    pairs = run(counts_of(logs, rng), np.resize(list("abcd"), 48))[0].of_kind("pair")
    p_values = pairs["p_value"].to_numpy()
    expected = [
        min(6 * p / (p_values <= p).sum() for p in p_values[p_values >= own]) for own in p_values
    ]
    assert list(pairs["q_value"]) == pytest.approx(expected) != list(p_values)


def test_leading_axes_serve_large_studies(monkeypatch):
    def mean_r2():
        tables = (counts_of(*noise(60, seed, n_features=8)) for seed in range(12))
        return sum(by_test(run(each, np.resize(list("ab"), 60))[0])["r2"] for each in tables) / 12

    exact = mean_r2()
    monkeypatch.setattr(community, "LARGEST_DECOMPOSED", 10)
    monkeypatch.setattr(community, "LEADING_AXES", 30)
    pd.testing.assert_series_equal(mean_r2(), exact, rtol=0.1)


def test_a_difference_in_one_given_matrix_decides_the_overall_test():
    logs, rng = noise(40)
    labels = np.resize(list("ab"), 40)
    points = rng.normal(size=(40, 5)) + 4 * (labels == "a")[:, None]
    given = skbio.DistanceMatrix(squareform(pdist(points)), IDS[:40])
    counts = counts_of(unrelated(logs, labels == "a"), rng)
    assert run(counts, labels)[0].overall["verdict"] == "no evidence"
    assert run(counts, labels, distance_matrices=[given])[0].overall["p_value"] == 1 / 200


def test_depth_in_a_given_matrix_is_no_finding():
    logs, rng = noise(60, n_features=100)
    labels = np.resize(list("ab"), 60)
    depths = np.where(labels == "a", 300, 5000) * rng.uniform(0.5, 2, 60)
    counts = counts_of(logs, rng, depths[:, None])
    given = [skbio.DistanceMatrix(squareform(pdist(counts > 0, "jaccard")), IDS[:60])]
    for depth, verdict in (("keep", "differs"), ("match", "no evidence")):
        rows = by_test(run(counts, labels, distance_matrices=given, depth=depth)[0])
        assert set(rows["verdict"][["overall", "PERMANOVA (matrix 1)"]]) == {verdict}


def test_a_bloom_makes_no_other_feature_fall():
    logs, rng = noise(80)
    is_case = np.arange(80) % 2 == 0
    logs = unrelated(logs, is_case)
    logs[is_case, 0] += np.log(32)
    logs[is_case, 20] -= np.log(4)
    _, effects = run(counts_of(logs, rng), np.where(is_case, "case", "control"))
    found = effects.discoveries
    assert found["higher_in"].to_dict() == {"f0000": "case", "f0020": "control"}
    assert found["effect"].sort_index().tolist() == pytest.approx([5, -2], abs=0.4)
    assert abs(effects.features["effect"].median()) < 0.1


def test_rare_features_that_a_bloom_hides_do_not_fall():
    logs, rng = noise(200, n_features=100)
    is_case = np.arange(200) % 2 == 0
    logs[is_case, 0] += np.log(200)
    counts, labels = counts_of(logs, rng, depth=500), np.where(is_case, "case", "control")
    kept, matched = (run(counts, labels, depth=depth)[1] for depth in ("keep", "match"))
    assert list(matched.discoveries.index) == ["f0000"]
    assert len(kept.discoveries) > 10
    # The depths are alike, and the record of the thinning must not say otherwise.
    (thinning,) = (one for one in matched.record.decisions if "single taxa" in one.about)
    assert not matched.record.depth.calls_for_matching
    assert thinning.about.startswith("Blooms") and "p =" not in thinning.reason


def test_zeros_do_not_shrink_a_change_and_absence_keeps_it_finite():
    logs, rng = noise(240, spread=0.2)
    is_case = np.arange(240) % 2 == 0
    logs[is_case, 1] += np.log(4)
    counts = counts_of(logs, rng)
    counts[np.arange(240) % 6 > 1, 1] = 0
    counts[~is_case, 2] = 0
    features = run(counts, np.where(is_case, "case", "control"))[1].features
    assert features["effect"]["f0001"] == pytest.approx(2, abs=0.2)
    assert 5 < features["lower"]["f0002"] < features["upper"]["f0002"] < 30


def test_a_confounder_gives_no_finding_and_hides_no_effect():
    logs, rng = noise(120)
    far = np.arange(120) < 60
    is_case = np.where(far, np.arange(120) % 5 > 0, np.arange(120) % 5 == 0)
    logs = unrelated(logs, far, is_case, far & is_case)
    logs[far, :16] += 2
    labels, site = np.where(is_case, "case", "control"), metadata(site=np.where(far, "x", "y"))
    tests, effects = run(counts_of(logs, rng), labels, confounders=site)
    verdicts = by_test(tests)["verdict"][["overall", "overall, without confounders"]]
    assert (list(verdicts), len(effects.discoveries)) == (["no evidence", "differs"], 0)
    assert {"f0000", "f0007"} <= set(effects.confounded.index)
    logs[is_case, 3] -= np.log(4)
    effects = run(counts_of(logs, rng), labels, confounders=site, positive_class="case")[1]
    assert effects.discoveries["effect"].to_dict() == pytest.approx({"f0003": -2}, abs=0.5)


def test_an_effect_of_a_number_is_per_standard_deviation(open_page, tmp_path):
    logs, rng = noise(100, spread=0.3)
    ph = rng.uniform(4, 9, 100)
    logs[:, 5] -= np.log(2) * (ph - 6)
    tests, effects = run(counts_of(logs, rng), ph)
    assert effects.features["effect"]["f0005"] == pytest.approx(-ph.std(ddof=1), abs=0.15)
    plot_association(str(tmp_path), tests, effects)
    answer = open_page(tmp_path).inner_text(".answer")
    assert "change with group (p = 0.005)" in answer
    assert "f0005 is higher at low group" in answer


def test_pairs_and_dispersion_name_the_class_that_differs():
    logs, rng = noise(75)
    labels = np.resize(list("abc"), 75)
    logs = unrelated(logs, labels == "b", labels == "c")
    shifted = logs + 1.5 * np.outer(labels == "c", np.arange(40) < 4)
    tests, effects = run(counts_of(shifted, rng), labels)
    assert list(tests.of_kind("pair")["verdict"]) == ["no evidence", "differs", "differs"]
    assert set(effects.features["higher_in"][["f0000", "f0003"]]) == {"c"}
    assert effects.features["effect"]["f0000"] == pytest.approx(1.5 / np.log(2), abs=0.5)
    tests, _ = run(counts_of(logs * np.where(labels == "b", 2, 1)[:, None], rng), labels)
    assert by_test(tests)["verdict"]["dispersion"] == "differs"
    assert max(tests.spread, key=tests.spread.get) == "b"


def followed(slope, late=0, seed=0):
    """Twenty subjects at five times. All follow one curve, and cases have `slope` besides."""
    logs, rng = noise(100, seed, spread=0.3)
    subject, is_case = np.arange(100) // 5, np.arange(100) // 5 % 2 == 0
    month = np.arange(100) % 5 + late * is_case * (subject % 4 == 0) + rng.uniform(0, 0.5, 100)
    logs += rng.normal(0, 0.4, (20, 40))[subject]
    within = month - pd.Series(month).groupby(subject).transform("mean").to_numpy()
    logs = unrelated(logs, is_case, month, is_case * month, within, is_case * within)
    logs[:, :10] += 0.15 * month[:, None] ** 2
    logs[:, 15] += slope * is_case * (month - 2)
    known = metadata(host=[f"h{number}" for number in subject], month=month)
    design = {"subjects": known.get_column("host"), "time": known.get_column("month")}
    return run(counts_of(logs, rng), np.where(is_case, "case", "control"), **design)


def test_groups_that_change_differently_are_found_and_drawn(open_page, tmp_path):
    times_found = Counter()
    for seed in range(3):
        tests, effects = followed(slope=1.2, seed=seed)
        assert by_test(tests)["verdict"]["change over time"] == "differs"
        times_found.update(effects.signals("time_").index)
    # A q-value allows a stray now and then, but not the same one, nor one in every run.
    assert times_found.pop("f0015") == 3
    assert times_found.total() == len(times_found) < 3
    plot_association(str(tmp_path), tests, effects)
    page = open_page(tmp_path)
    assert "The groups change differently with month" in page.inner_text(".answer")
    assert "Changing differently: q" in page.inner_text("main")


def test_a_group_that_was_sampled_later_does_not_differ():
    rows = by_test(followed(slope=0, late=3)[0])
    assert set(rows["verdict"][["overall", "change over time"]]) == {"no evidence"}


def test_a_curve_that_all_subjects_share_explains_none_of_their_change():
    subject = np.arange(100) // 5
    month = np.arange(100) % 5 + 2.0 * (subject % 4 == 1) + subject / 100
    place = stats.rankdata(month) / 100
    values = np.c_[place**2, place**3, noise(100)[0][:, 0]]
    known = metadata(host=[f"h{number}" for number in subject], month=month)
    design = {"subjects": known.get_column("host"), "time": known.get_column("month")}
    labels = np.where(subject % 2, "a", "b")
    tests, _ = run(values[:, :2], labels, normalization="none", **design)
    assert by_test(tests)["p_value"]["change over time"] == 1
    tests, _ = run(values, labels, normalization="none", **design)
    assert by_test(tests)["p_value"]["change over time"] < 1


def test_time_needs_subjects_that_were_followed():
    counts, labels = counts_of(*noise(20)), np.resize(list("ab"), 20)
    with pytest.raises(ValueError, match="sampled at two or more values of 'day'"):
        run(counts, labels, time=build.column(np.arange(20.0), name="day"))
    with pytest.raises(ValueError, match="fixed by 'day'"):
        run(counts, labels, time=build.column(np.resize([0, 7], 20), name="day"))


def test_three_cages_a_side_cannot_tell(open_page, tmp_path):
    logs, rng = noise(24)
    cage = np.arange(24) // 4
    logs[cage < 3, :5] += 3
    cages = build.column(cage, name="cage")
    tests, effects = run(counts_of(logs, rng), np.where(cage < 3, "a", "b"), subjects=cages)
    assert (tests.overall["verdict"], tests.overall["p_value"]) == ("cannot tell", 0.1)
    plot_association(str(tmp_path), tests, effects)
    assert "This design cannot tell" in open_page(tmp_path).inner_text(".answer")


def test_with_two_subjects_the_samples_say_which_features_come_closest(shared):
    sites, subjects = (shared.column("moving-pictures", name) for name in ("body-site", "subject"))
    _, effects = associate(shared.table("moving-pictures"), sites, subjects=subjects)
    assert effects.features["prevalence"].head(10).min() > 0.2


def test_transformed_values_give_plain_differences():
    values, labels = noise(40)[0], np.resize(list("ab"), 40)
    values[labels == "a", 7] += 2
    tests, effects = run(values, labels, normalization="none")
    assert tests.rows["test"][1] == "PERMANOVA (Euclidean)"
    expected = values[labels == "b", 7].mean() - values[labels == "a", 7].mean()
    assert effects.discoveries["effect"]["f0007"] == pytest.approx(expected)


def test_results_of_different_runs_are_not_shown_together(tmp_path):
    labels = np.resize(list("ab"), 20)
    one, other = (run(counts_of(*noise(20, seed)), labels) for seed in (0, 1))
    with pytest.raises(ValueError, match="come from different tables"):
        plot_association(str(tmp_path), one[0], other[1])


def test_finds_real_differences_that_permanova_misses(shared):
    feng = trials.pool_of("crc-species-multistudy", "FengQ_2015")
    rates = trials.power_of({"Feng": (feng, "crc", 20)}, draws=8).loc["kept", "ALL"]
    assert rates["associate"] >= 0.85
    assert rates["Bray-Curtis"] <= 0.65
