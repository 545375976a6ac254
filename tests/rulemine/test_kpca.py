import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from scipy.spatial.distance import pdist, squareform
from skbio import OrdinationResults
from sklearn.decomposition import PCA, KernelPCA

from q2_rulemine.actions.kpca import kpca, kpca_sweep
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.algorithms.gram import automatic_sigma, gram_matrix
from q2_rulemine.algorithms.settings import Kernel
from tests.support import build

METABOLOMES = ["metabolome-cachexia", "metabolome-sacurine"]


def mixed_values(size=150):
    """Dense, rare and negative features, with two equal samples."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(size, 12)) * (rng.random((size, 12)) < np.linspace(0.03, 1, 12))
    values[1] = values[0]
    return values


def textbook_gram(values, name):
    distances = squareform(pdist(values))
    if name == "anova":
        return np.exp(-0.3 * (values[:, None] - values) ** 2).sum(axis=2) ** 2
    if name == "bessel":
        scaled = np.maximum(0.3 * distances, 1e-9)
        return (special.gamma(4) * 2**3 * special.jv(3, scaled) / scaled**3) ** 2
    return np.exp(-0.3 * distances ** (2 if name == "gaussian" else 1))


@pytest.mark.parametrize("name", ["anova", "gaussian", "laplace", "bessel"])
def test_kernels_follow_their_formulas(name):
    values = mixed_values()
    gram = gram_matrix(sparse.csr_matrix(values), Kernel(name, 0.3, degree=2, order=3), n_jobs=2)
    np.testing.assert_allclose(gram, textbook_gram(values, name), rtol=1e-10)


def test_the_anova_kernel_is_exact_from_tiny_gaps_to_huge_ones():
    values = 1 + np.r_[0, np.geomspace(1e-9, 1e9, 500)]
    gram = gram_matrix(sparse.csr_matrix(values[:, None]), Kernel("anova"))
    np.testing.assert_allclose(gram, np.exp(-((values[:, None] - values) ** 2)), 0, 2e-15)


def test_the_automatic_sigma_is_one_over_the_median():
    # Squared distances of 25, 25 and 100.
    values = sparse.csr_matrix([[0.0, 0], [3, 4], [6, 8]])
    found = [automatic_sigma(values, name) for name in ("anova", "gaussian", "laplace", "bessel")]
    assert found == pytest.approx([2 / 25, 1 / 25, 1 / 5, 1 / 5])


def test_a_tiny_sigma_gives_linear_pca():
    values = mixed_values() + 10
    found = kpca(build.table(values), sigma=1e-6, normalization="none")
    linear = PCA(3).fit((values - values.mean(axis=0)) / values.std(axis=0, ddof=1))
    np.testing.assert_allclose(
        found.proportion_explained.iloc[:3], linear.explained_variance_ratio_, rtol=1e-3
    )


def test_the_other_table_is_normalised_apart_and_joined_by_id():
    rng = np.random.default_rng(1)
    counts, minerals = rng.integers(1, 99, (30, 6)), rng.normal(size=(30, 3))
    other = build.table(minerals[::-1], build.table(counts).ids()[::-1])
    (found,) = build.actions("rulemine")["kpca"](
        build.table_artifact(counts), build.table_artifact(other), sigma=0.135
    )
    by_hand = np.hstack([counts / counts.sum(axis=1, keepdims=True), minerals])
    expected = kpca(build.table(by_hand), sigma=0.135, normalization="none")
    np.testing.assert_allclose(found.view(OrdinationResults).samples, expected.samples, atol=1e-9)


@pytest.mark.parametrize("normalization", ["relative", "pqn"])
@pytest.mark.parametrize("kernel", ["anova", "gaussian", "laplace", "bessel"])
def test_new_samples_move_no_axis_and_copies_land_on_their_originals(kernel, normalization):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.05, 50, 12), (40, 12))
    copies = build.table(np.tile(3 * counts, (4, 1)), [f"new{row:03}" for row in range(160)])
    settings = {"kernel": kernel, "normalization": normalization}
    alone = kpca(build.table(counts), **settings).samples
    both = kpca(build.table(counts), new_table=copies, **settings).samples
    assert both.iloc[:40].equals(alone)
    np.testing.assert_allclose(both.iloc[40:], np.tile(alone, (4, 1)), atol=1e-6)


def test_new_samples_lie_where_scikit_learn_puts_them_with_both_tables():
    values, ids = np.random.default_rng(0).normal(10, 1, (50, 6)), [f"s{n:02}" for n in range(50)]
    found = kpca(
        build.table(values[:40, :4], ids[:40]),
        build.table(values[:, 4:], ids),
        new_table=build.table(values[40:, :4], ids[40:]),
        kernel="gaussian",
        sigma=0.1,
        normalization="none",
    )
    standard = values / values[:40].std(axis=0, ddof=1)
    expected = KernelPCA(2, kernel="rbf", gamma=0.1).fit(standard[:40]).transform(standard)
    np.testing.assert_allclose(abs(found.samples.iloc[:, :2]), abs(expected) * 40**0.5, atol=1e-8)


def test_new_samples_that_lack_the_features_are_refused():
    counts = np.random.default_rng(0).poisson(20, (20, 4))
    strangers = build.table(counts + 1, [f"new{row}" for row in range(20)], list("abcd"))
    with pytest.raises(ValueError, match="None of these samples has 4 features"):
        kpca(build.table(counts), new_table=strangers)


@pytest.mark.parametrize("sigma", [float("nan"), float("inf")])
def test_sigma_must_be_finite(sigma):
    table = build.table_artifact(mixed_values() + 10)
    for action, argument in (("kpca", {"sigma": sigma}), ("kpca_sweep", {"sigmas": [1.0, sigma]})):
        with pytest.raises((ValueError, TypeError), match="sigma"):
            build.actions("rulemine")[action](table, **argument)


def test_samples_that_differ_only_in_depth_are_refused():
    with pytest.raises(ValueError, match="differ only in their totals"):
        kpca(build.table(np.outer([1, 2, 3], [1, 2, 5])))


def test_rounding_restores_ties_and_keeps_whole_numbers():
    values = sparse.csr_matrix([[0.1 + 0.2, 0.3, 1 - 1e-15, 1, -123456789, 0, 1e-300]])
    assert rounded(values).toarray()[0, :6].tolist() == [0.3, 0.3, 1, 1, -123456789, 0]


def test_the_sweep_has_the_automatic_sigma_inside_its_range():
    points = kpca_sweep(build.table(mixed_values() + 10)).points
    for _, rows in points.groupby("kernel"):
        assert rows["automatic"].tolist() == [False] * 4 + [True] + [False] * 2
    assert points["kernel"].nunique() == 4


@pytest.mark.parametrize("dataset", [*METABOLOMES, "skin-hmp-386"])
def test_eigenvalues_and_scores_match_kernlab(shared, dataset):
    scores = shared.reference(f"rulemine/{dataset}.kpca-scores.tsv", index_col=0)
    normalization = "pqn" if dataset in METABOLOMES else "relative"
    for _, row in shared.reference(f"rulemine/{dataset}.kpca-eigen.tsv").iterrows():
        name, _, squared = row["kernel"].partition("_")
        settings = {"kernel": name, "sigma": row["sigma"], "degree": 2 if squared else 1}
        found = kpca(shared.table(dataset), normalization=normalization, **settings)
        eigenvalues = row["eig1":"eig5"].to_numpy(float)
        np.testing.assert_allclose(found.eigvals.iloc[:5], eigenvalues, rtol=1e-8)
        assert found.proportion_explained.iloc[0] == pytest.approx(row["eig1"] / row["trace"])
        expected = scores[[f"{row['kernel']}_PC1", f"{row['kernel']}_PC2"]]
        np.testing.assert_allclose(
            found.samples.loc[scores.index].iloc[:, :2], expected, atol=1e-7 * expected.max().max()
        )


@pytest.mark.parametrize("dataset", METABOLOMES)
def test_the_sweep_matches_kernlab(shared, dataset):
    expected = shared.reference(f"rulemine/{dataset}.kpca-sweep.tsv")
    (sweep,) = build.actions("rulemine")["kpca_sweep"](
        shared.table_artifact(dataset),
        kernels=["anova"],
        sigmas=expected["sigma"].tolist(),
        normalization="pqn",
    )
    found = sweep.view(pd.DataFrame).query("not automatic")
    np.testing.assert_allclose(found["pc1_share"], expected["pc1_share_of_kept"], rtol=1e-6)
