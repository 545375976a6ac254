"""PC-corr beside the SVD that its textbook form starts with."""

import biom
import numpy as np
import pandas as pd
import qiime2
from scipy import sparse

from benchmarks.harness import Row, case, peak_gb, timed
from q2_nonlinear.actions.pc_corr import pc_corr

N_SAMPLES, N_FEATURES = 200, 30_000


def simulated_study() -> tuple[biom.Table, qiime2.MetadataColumn]:
    """ASV-like counts: most features are rare, and a tenth of them differ between two classes."""
    rng = np.random.default_rng(0)
    is_case = np.arange(N_SAMPLES) % 2
    typical = rng.normal(0, 2.5, N_FEATURES)
    effects = rng.normal(0, 2, N_FEATURES) * (rng.random(N_FEATURES) < 0.1)
    samples = []
    for side in is_case - 0.5:
        abundances = np.exp(typical + side * effects + rng.normal(0, 1, N_FEATURES))
        samples.append(sparse.csr_matrix(rng.multinomial(30_000, abundances / abundances.sum())))
    sample_ids = [f"s{number:03}" for number in range(N_SAMPLES)]
    feature_ids = [f"f{number:05}" for number in range(N_FEATURES)]
    classes = pd.Series(np.where(is_case, "case", "control"), pd.Index(sample_ids, name="id"))
    table = biom.Table(sparse.vstack(samples).T, feature_ids, sample_ids)
    return table, qiime2.CategoricalMetadataColumn(classes.rename("group"))


def textbook_weights(values: np.ndarray, loadings: np.ndarray, cutoff: float) -> np.ndarray:
    """The edges' weights, in the order of their ends, from a full correlation matrix."""
    sizes = np.log10(1 + np.abs(loadings) / np.abs(loadings).mean())
    sizes = (sizes - sizes.min()) / np.ptp(sizes)
    bound = np.minimum.outer(sizes[sizes > cutoff], sizes[sizes > cutoff])
    weights = np.triu(np.corrcoef(values[:, sizes > cutoff].T).clip(-bound, bound), 1)
    return weights[np.abs(weights) > cutoff]


@case
def pc_corr_of_30000_features() -> list[Row]:
    table, classes = simulated_study()
    ours, network = timed(lambda: pc_corr(table, classes), repeats=3)
    peak = peak_gb()

    counts = table.matrix_data.T.toarray()
    values = np.log10(1 + 10_000 * counts / counts.sum(axis=1, keepdims=True))
    values -= values.mean(axis=0)
    peer, decomposition = timed(lambda: np.linalg.svd(values, full_matrices=False), repeats=3)
    assert network.scan is not None
    loadings = decomposition[2][network.scan.chosen["component"] - 1]
    seen = counts.any(axis=0)
    expected = textbook_weights(values[:, seen], loadings[seen], 0.5)
    np.testing.assert_allclose(network.edges["weight"], expected, atol=1e-8)
    return [
        Row(
            task=f"PC-corr at its defaults, {N_FEATURES:,} features x {N_SAMPLES} samples",
            peer="numpy.linalg.svd of the normalised table, alone",
            our_seconds=ours,
            peer_seconds=peer,
            agreement=f"the same {expected.size:,} edge weights as from that SVD, within 1e-8",
            peak_gb=peak,
            note=f"Simulated counts, {table.get_table_density():.0%} not zero. Ours is the whole "
            "action with its 1,000 shuffles and its table of edges, before the artifact is saved.",
        )
    ]
