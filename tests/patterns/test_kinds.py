"""What a table is taken for, and when an action asks."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import mannwhitneyu, zscore

from q2_patterns.data.dataset import Dataset
from q2_patterns.data.kinds import Doubt, TableKind, fitting_normalization
from q2_patterns.runtime.work import seeded
from q2_patterns.study import require_known_kind
from tests.support import build

RNG = seeded(0)
SHARES = np.geomspace(0.1, 1e-5, 120) * RNG.lognormal(0, 1, (40, 120))
COUNTS = RNG.poisson(SHARES * RNG.uniform(2000, 9000, (40, 1)))
ESTIMATED = (COUNTS * RNG.lognormal(0, 0.1, COUNTS.shape)).round(4)
RARE = np.where(np.arange(120) == 3, 2e-5, 1)
CLASSES = np.array(list("ab" * 20))


def percentages(values):
    return 100 * values / values.sum(axis=1, keepdims=True)


def metabolome():
    """Each compound is lost in the fifth of the samples that hold the least of it."""
    return np.where(np.quantile(SHARES, 0.2, axis=0) < SHARES, 1e5 * SHARES, 0)


def per_kilobase():
    """Of a sparse table, in which most features are seen once or twice, with many reads."""
    rng = seeded(1)
    shares = rng.lognormal(0, 1.5, (40, 600)) * (rng.random((40, 600)) < 0.06)
    reads = rng.poisson(shares * np.geomspace(1, 30, 40)[:, None])
    return (reads / rng.lognormal(0, 0.7, 600)).round(4)


@pytest.mark.parametrize(
    ("values", "kind", "doubt"),
    [
        (COUNTS, TableKind.COUNTS, None),
        (percentages(COUNTS), TableKind.COUNTS, None),
        (percentages(COUNTS) * RNG.lognormal(20, 1, (40, 1)), TableKind.COUNTS, Doubt.REAL_TOTALS),
        (ESTIMATED, TableKind.SCALED_COUNTS, None),
        (ESTIMATED * 1e6, TableKind.SCALED_COUNTS, Doubt.REAL_TOTALS),
        (ESTIMATED / 1e4, TableKind.SCALED_COUNTS, Doubt.REAL_TOTALS),
        (per_kilobase(), TableKind.SCALED_COUNTS, Doubt.REAL_TOTALS),
        (percentages(COUNTS).round(3), TableKind.SCALED_COUNTS, None),
        ((1e3 * percentages(COUNTS)).round(), TableKind.SCALED_COUNTS, None),
        (COUNTS * (COUNTS >= 10), TableKind.COUNTS, None),
        (percentages(ESTIMATED).round(5), TableKind.PROFILE, None),
        (percentages(percentages(SHARES * (COUNTS > 0) * RARE).round(5)), TableKind.PROFILE, None),
        (percentages(SHARES), TableKind.AMOUNTS, None),
        (1e6 * SHARES, TableKind.AMOUNTS, Doubt.REAL_TOTALS),
        (metabolome(), TableKind.AMOUNTS, Doubt.REAL_TOTALS),
        (ESTIMATED[:, ::10], TableKind.AMOUNTS, Doubt.REAL_TOTALS),
        (np.log2(1e9 * SHARES), TableKind.AMOUNTS, Doubt.LOGS),
        (np.log2(1 + COUNTS), TableKind.AMOUNTS, Doubt.LOGS),
        (np.log2(SHARES), TableKind.TRANSFORMED, None),
        (COUNTS > 0, TableKind.PRESENCE, None),
    ],
)
def test_the_kind_is_read_from_the_values_and_recorded(values, kind, doubt):
    dataset = Dataset.of(build.table(values))
    assert (dataset.reading.kind, dataset.reading.doubt) == (kind, doubt)
    (decision,) = dataset.decisions
    assert (decision.reading, decision.overruled_by) == (kind.value, "`table_kind`")


@pytest.mark.parametrize(
    ("values", "table_kind", "kind"),
    [
        (COUNTS + 60 * (COUNTS > 0), "counts", TableKind.COUNTS),
        (COUNTS * 100, "counts", TableKind.SCALED_COUNTS),
        (percentages(ESTIMATED), "counts", TableKind.SCALED_COUNTS),
        (COUNTS, "profile", TableKind.PROFILE),
        (SHARES, "profile", TableKind.AMOUNTS),
        (COUNTS, "absolute", TableKind.ABSOLUTE),
        (np.log2(SHARES), "log2", TableKind.LOG2),
    ],
)
def test_table_kind_overrules_the_values(values, table_kind, kind):
    reading = Dataset.of(build.table(values), table_kind).reading
    assert (reading.kind, reading.doubt) == (kind, None)
    assert reading.decision("table").overruled_by == ""


def test_a_kind_that_the_values_rule_out_is_refused():
    with pytest.raises(ValueError, match="'counts', but the table holds transformed values"):
        Dataset.of(build.table(np.log2(SHARES)), "counts")


def test_a_model_of_abundances_refuses_logs():
    with pytest.raises(ValueError, match="logarithms, and the normalisation 'relative'"):
        build.open_study(build.table(np.log2(1 + COUNTS)), table_kind="log2", training=False)


@pytest.mark.parametrize(
    ("asked", "table_kind", "used"),
    [
        ("relative", "absolute", "none"),
        ("log-relative", "absolute", "log"),
        ("log-relative", "log2", "none"),
        ("zscore", "log2", "zscore"),
        ("log-relative", "profile", "log-relative"),
    ],
)
def test_the_normalisation_fits_the_kind(asked, table_kind, used):
    assert fitting_normalization(asked, sparse.csr_matrix(COUNTS), "Frequency", table_kind) == used


def asks(values, normalization="relative", gives_sizes=False, **options):
    study = build.open_study(build.table(values), build.column(CLASSES), depth="match", **options)
    try:
        require_known_kind(study, normalization, gives_sizes)
    except ValueError as stop:
        assert "`table_kind`" in str(stop)[:200]
        return True
    return False


def test_totals_are_asked_about_only_where_the_answer_hangs_on_them():
    amounts, is_b = 1e6 * SHARES[:20].repeat(2, axis=0), (CLASSES == "b")[:, None]
    fallen = amounts * np.where(is_b, 0.1, 1)
    assert asks(fallen) and asks(fallen, gives_sizes=True)
    assert not asks(amounts) and not asks(fallen, "pqn") and not asks(fallen, table_kind="profile")
    assert not asks(ESTIMATED * np.where(is_b, 0.5, 1))
    bloom = amounts * np.where(is_b & (np.arange(120) < 3), 30, 1)
    assert asks(bloom) and not asks(bloom, gives_sizes=True)


def test_a_short_panel_is_asked_about_when_one_compound_moves_its_total():
    panel = seeded(1).lognormal(np.log([400, 31, 20, 12, 9, 5]), 0.1, (40, 6))
    panel[CLASSES == "b", 0] *= 1.5
    assert asks(panel) and asks(panel, gives_sizes=True)


def test_logs_are_asked_about_for_sizes_and_not_for_ranks():
    logs = np.log2(1e9 * SHARES)
    assert asks(logs, gives_sizes=True) and not asks(logs)


@pytest.mark.parametrize(
    "written",
    [
        lambda reads: (1e4 * percentages(reads)).round(),
        lambda reads: (np.median(reads.sum(axis=1)) / 100 * percentages(reads)).round(),
        lambda reads: reads + 1,
        lambda reads: reads + 0.5,
        lambda reads: percentages(reads + 1),
    ],
    ids=["per million", "to the median", "plus one", "plus a half", "shares of plus one"],
)
def test_depths_are_matched_in_reads_that_were_rescaled_or_raised(written):
    reads = seeded(2).poisson(SHARES * np.where(CLASSES == "a", 2000, 20_000)[:, None])
    study = build.open_study(build.table(written(reads)), build.column(CLASSES), depth="match")
    richness = study.counts.getnnz(axis=1)
    assert study.record.depth.kept < 0.5
    assert richness[CLASSES == "a"].mean() == pytest.approx(richness[CLASSES == "b"].mean(), abs=4)


@pytest.mark.parametrize(
    "values",
    [
        np.repeat([[1, 2, 3, 70]], [60, 15, 5, 1], axis=1),
        COUNTS[:, COUNTS.min(axis=0) > 0],
        np.maximum(1e5 * SHARES, 20),
        np.log2(2 + COUNTS),
        1 + COUNTS.clip(max=4),
        percentages(1 + COUNTS.clip(max=4)),
    ],
    ids=["one sample", "the core", "a filled-in metabolome", "logs", "scores", "shares of scores"],
)
def test_a_table_without_zeros_need_not_have_a_pseudocount(values):
    assert np.array_equal(Dataset.of(build.table(values)).counts.toarray(), values)


@pytest.mark.parametrize("added", [1, 0.5])
def test_one_sample_loses_its_pseudocount_as_its_training_table_did(added):
    sample = np.repeat([[0, 1, 2, 3, 70]], [200, 15, 8, 5, 1], axis=1)
    assert np.array_equal(Dataset.of(build.table(sample + added)).counts.toarray(), sample)


def filled(values, share_of_least, axis=None):
    least = np.where(values > 0, values, np.inf).min(axis=axis, keepdims=True)
    return np.where(values > 0, values, share_of_least * least)


@pytest.mark.parametrize(
    "written",
    [
        lambda values: filled(percentages(values), 0.5),
        lambda values: percentages(filled(percentages(values), 0.5)),
        lambda values: percentages(filled(values, 0.5, axis=1)),
        lambda values: percentages(filled(values, 0.65, axis=1)),
        lambda values: percentages(values) + 1e-9,
    ],
    ids=["half the least", "then to 100", "half the sample's", "65% of it", "a tiny share added"],
)
@pytest.mark.parametrize(
    "values", [COUNTS, COUNTS * (COUNTS >= 10), ESTIMATED], ids=["reads", "Bracken", "profile"]
)
def test_shares_whose_zeros_were_filled_are_read_as_the_plain_ones(values, written):
    values = values[:, values.any(axis=0)]
    plain, study = (
        build.open_study(build.table(table)) for table in (percentages(values), written(values))
    )
    assert study.kind is plain.kind and "pseudocount" not in plain.record.decisions[0].reading
    np.testing.assert_allclose(study.depths, plain.depths, rtol=1e-5)
    np.testing.assert_allclose(percentages(study.counts.toarray()), percentages(values), rtol=1e-5)


def test_the_shares_of_one_sample_keep_their_singletons():
    shares = percentages(np.repeat([[1, 2, 3, 70]], [60, 15, 5, 1], axis=1))
    assert np.array_equal(Dataset.of(build.table(shares)).counts.toarray(), shares)


def centred(logs):
    return logs - logs.mean(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("logged", "table_kind"),
    [
        (lambda reads: np.log2(1 + 1e4 * percentages(reads)).round(3), "log2"),
        (lambda reads: np.log10(1 + reads), "auto"),
        (lambda reads: centred(np.log(0.5 + reads)), "auto"),
    ],
    ids=["log CPM", "log10", "CLR"],
)
def test_logs_of_reads_show_their_depth(logged, table_kind):
    options = {"table_kind": table_kind, "normalization": "none", "depth": "match"}
    study = build.open_study(build.table(logged(COUNTS)), **options)
    np.testing.assert_allclose(study.depths, COUNTS.sum(axis=1), rtol=0.01)
    reads = seeded(2).poisson(SHARES * np.where(CLASSES == "a", 2000, 20_000)[:, None])
    with pytest.raises(ValueError, match="Read depth seems to follow"):
        build.open_study(build.table(logged(reads)), build.column(CLASSES), **options)


@pytest.mark.parametrize(
    "logged",
    [lambda shares: np.log10(shares + 1e-6), lambda shares: centred(np.log(filled(shares, 1e-3)))],
    ids=["log10", "CLR"],
)
def test_logs_of_a_profile_show_its_detection_limit(logged):
    profile = percentages(ESTIMATED)
    plain = build.open_study(build.table(profile))
    study = build.open_study(build.table(logged(profile)), normalization="none")
    np.testing.assert_allclose(study.depths, plain.depths, rtol=0.01)


@pytest.mark.parametrize(
    "logs", [np.log2(1 + metabolome()), centred(np.log(SHARES)), np.log2(1 + COUNTS).round()]
)
def test_other_logs_have_no_depth(logs):
    assert (
        build.open_study(build.table(logs), table_kind="log2", normalization="none").depths is None
    )


WITHOUT_DEPTH = {
    "presence": lambda reads: 1.0 * (reads > 0),
    "z-scores": lambda reads: zscore(percentages(reads)),
    "each feature's zeros filled": lambda reads: filled(percentages(reads), 0.5, axis=0),
}


def opened_without_depth(form, reads, **options):
    table = build.table(WITHOUT_DEPTH[form](reads[:, reads.any(axis=0)]))
    normalization = "none" if form == "z-scores" else "relative"
    options = {"depth": "match", "normalization": normalization} | options
    return build.open_study(table, build.column(CLASSES), **options)


@pytest.mark.parametrize("form", WITHOUT_DEPTH)
def test_a_table_that_hides_its_depth_asks_when_most_features_move_as_one(form):
    depths = np.where(CLASSES == "a", 2000, 6000) * seeded(3).lognormal(0, 0.7, 40)
    reads = seeded(2).poisson(SHARES * depths[:, None])
    with pytest.raises(ValueError, match="does not show it. Give the counts or `read_depths`"):
        opened_without_depth(form, reads)
    assert opened_without_depth(form, reads, depth="keep").depths is None
    given = opened_without_depth(form, reads, read_depths=build.column(depths, name="reads"))
    assert given.record.depth.allowed_for


@pytest.mark.parametrize("form", WITHOUT_DEPTH)
def test_a_few_features_that_one_class_lacks_are_not_taken_for_depth(form):
    reads = seeded(2).poisson(SHARES * 3000)
    reads[CLASSES == "a", 45:53] = 0
    richness = np.count_nonzero(reads, axis=1)
    assert mannwhitneyu(richness[CLASSES == "a"], richness[CLASSES == "b"]).pvalue < 0.001
    assert opened_without_depth(form, reads).depths is None


def test_a_metabolome_with_gaps_is_not_asked_about_reads():
    gaps = np.where(SHARES * np.where(CLASSES == "a", 1, 3)[:, None] > np.median(SHARES, 0), 1, 0)
    options = {"depth": "match", "table_kind": "absolute"}
    study = build.open_study(build.table(1e5 * SHARES * gaps), build.column(CLASSES), **options)
    assert study.depths is None
