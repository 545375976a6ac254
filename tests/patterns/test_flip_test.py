import itertools

import numpy as np
import pytest
from scipy.stats import rankdata

from q2_patterns.design.frame import Frame
from q2_patterns.design.outcomes import places
from q2_patterns.inference import flip_test as flips
from q2_patterns.inference.rank_kernels import (
    CommunityKernel,
    framed_columns,
    plain_and_whitened,
    standard_ranks,
)


def by_subject(rng, subjects, n_columns):
    """Noise in which a subject's samples are much alike."""
    own = rng.normal(size=(subjects.max() + 1, n_columns))
    return 2 * own[subjects] + rng.normal(size=(subjects.size, n_columns))


def kernels_of(frame, values):
    return plain_and_whitened(frame, framed_columns(frame, standard_ranks(values)[0]))


def test_the_moments_are_those_of_all_flips_of_whole_subjects():
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.repeat(np.arange(10), [1, 2, 3, 4, 1, 2, 3, 4, 2, 2]))
    frame = Frame.of_samples(subjects, subjects % 2, rng.normal(size=(subjects.size, 1)))
    one, other = (kernels_of(frame, by_subject(rng, subjects, n))[0] for n in (3, 2))

    products = one.refilled * other.refilled * (subjects[:, None] != subjects)
    signs = np.array(list(itertools.product((1, -1), repeat=10)))[:, subjects]
    every = np.einsum("di,ij,dj->d", signs, products, signs)
    basis = frame.confounder_basis
    taken = [
        (basis[subjects == s].sum(axis=0) ** 2).sum() / (subjects == s).sum() for s in range(10)
    ]

    test = flips.flip_test([(one, other)])
    assert every.mean() == pytest.approx(0, abs=1e-9)
    assert test.z == pytest.approx((1 - np.mean(taken)) * every[0] / every.std())
    assert test.skew == pytest.approx((every**3).mean() / every.std() ** 3)
    assert test.least_p == 2 / len(signs)


@pytest.mark.parametrize("share", [0.5, 0.05, 0.01])
def test_the_tail_is_that_of_the_flips(share):
    rng = np.random.default_rng(1)
    subjects = np.arange(60)
    frame = Frame.of_samples(subjects, 0 * subjects, np.empty((60, 0)))
    one, other = (kernels_of(frame, rng.normal(size=(60, n)))[0] for n in (6, 4))
    products = one.refilled * other.refilled * (1 - np.eye(60))
    signs = rng.choice([-1.0, 1.0], size=(40_000, 60))
    drawn = ((signs @ products) * signs).sum(axis=1)

    reached = np.quantile(drawn, 1 - share) / drawn.std()
    skew = flips.flip_test([(one, other)]).skew
    assert flips.FlipTest(reached, skew, 0).p_value == pytest.approx(share, rel=0.2)


def test_tables_that_both_vary_more_in_one_batch_do_not_agree():
    rng = np.random.default_rng(5)
    subjects, batches = np.arange(48), np.arange(48) // 6
    frame = Frame.of_samples(subjects, batches, np.empty((48, 0)))

    def kernels():
        values = rng.normal(size=(48, 200)) * np.where(batches < 4, 3, 1)[:, None]
        return plain_and_whitened(frame, framed_columns(frame, values))

    z = [flips.flip_test(list(zip(kernels(), kernels(), strict=True))).z for _ in range(100)]
    assert abs(np.mean(z)) < 0.3 and 0.75 < np.std(z) < 1.2


def test_the_skew_of_many_subjects_is_estimated_closely(monkeypatch):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(600, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(600, 40))
    kernel = CommunityKernel.of(values, np.arange(600)).framed()
    columns = [places(rng.normal(size=(600, 1))), (np.arange(600) < 5)[:, None] * 1.0]
    estimated = [kernel.test(column).skew for column in columns]
    monkeypatch.setattr(flips, "MOST_SUBJECTS_FOR_EXACT_SKEW", 600)
    assert estimated == pytest.approx([kernel.test(column).skew for column in columns], abs=0.02)


@pytest.mark.parametrize("n_features", [5, 40])
def test_whitening_evens_out_the_eigenvalues(n_features):
    rng = np.random.default_rng(3)
    subjects = np.arange(20) // 2
    frame = Frame.of_samples(subjects, 0 * subjects, np.empty((20, 0)))
    plain, whitened = kernels_of(frame, by_subject(rng, subjects, n_features))
    sizes, axes = np.linalg.eigh(plain.products)
    assert np.allclose(whitened.products, (axes * sizes / (sizes + sizes.mean())) @ axes.T)
    assert np.trace(plain.products) == pytest.approx(19 * n_features)


def test_only_features_that_a_tenth_of_the_samples_raise_are_ranked():
    values = np.zeros((20, 5))
    values[:2, 0], values[:1, 1], values[:19, 2], values[:, 4] = [3, 1], 4, -1, np.arange(20) - 9
    values[1:, 3] = 1
    ranks, features = standard_ranks(values)
    assert features.tolist() == [0, 4]
    expected = rankdata(values[:, features], axis=0)
    assert np.allclose(ranks, (expected - expected.mean(axis=0)) / expected.std(axis=0))


def test_variables_of_repeated_subjects_are_found_only_if_they_matter():
    rng = np.random.default_rng(4)
    subjects = np.arange(160) // 4
    cause = by_subject(rng, subjects, 1)
    community = CommunityKernel.of(by_subject(rng, subjects, 30) + cause, subjects)
    known = rng.random(160) < 0.8
    with_blanks = community.framed(known)

    nulls = places(by_subject(rng, subjects, 600))[known]
    false = np.mean([with_blanks.test(null[:, None]).p_value <= 0.05 for null in nulls.T])
    assert 0.025 <= false <= 0.07
    assert with_blanks.test(places(cause)[known]).p_value < 1e-3

    follower = places(cause + by_subject(rng, subjects, 1) / 2)
    given = community.framed(given=places(cause))
    assert community.framed().test(follower).p_value < 1e-3 < 0.05 < given.test(follower).p_value
    assert given.test(places(cause)).p_value == 1
