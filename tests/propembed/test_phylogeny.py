import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from q2_propembed.algorithms import phylogeny
from q2_propembed.algorithms.upgma import average_linkage
from q2_propembed.analyses.phylogeny import TreeComparison
from tests.propembed import interpreting
from tests.propembed.interpreting import embedding, run


def clades(newick, tips):
    tree = skbio.TreeNode.read([newick])
    return phylogeny.clades_of_tree(tree, {tip: row for row, tip in enumerate(tips)})


def random_newick(tips, rng):
    """With nodes of one to three children."""
    nodes = [f"{tip}:{rng.random():.3f}" for tip in tips]
    while len(nodes) > 1:
        rng.shuffle(nodes)
        size = rng.integers(1, 4)
        nodes = [*nodes[size:], f"({','.join(nodes[:size])}):{rng.random():.3f}"]
    return nodes[0] + ";"


def compare(vectors, ids, newick, tmp_path, **options):
    (tmp_path / "tree.nwk").write_text(newick)
    tree = qiime2.Artifact.import_data("Phylogeny[Rooted]", str(tmp_path / "tree.nwk"))
    inputs = {"embedding": embedding(vectors, list(ids)), "phylogeny": tree, "permutations": 99}
    return run("compare_phylogeny", **inputs, **options).view(TreeComparison)


def test_heights_are_half_the_merge_distance():
    tree = phylogeny.property_tree(np.array([[0.0], [2], [10]]))
    assert tree.lengths.tolist() == [1, 1, 4.5, 3.5]


def test_worked_example_of_both_distances():
    one = phylogeny.Splits(clades("(((a:1,b:1):1,c:2):1,(d:2,e:2):1);", "abcde"))
    other = phylogeny.Splits(clades("(((a:1,c:2):1,b:2):3,(d:1,e:2):1);", "abcde"))
    assert one.distances_from(other, np.arange(5))[:2] == (2, pytest.approx(2.828427))


def test_root_units_and_extra_tips_do_not_matter():
    one = phylogeny.Splits(clades("((a:1,b:2):3,(c:1,d:1):1);", "abcd"))
    other = phylogeny.Splits(clades("(a:10,(b:20,(x:9,(c:10,d:10):15):25):0);", "abcd"))
    symmetric, raw, scaled = one.distances_from(other, np.arange(4))
    assert (symmetric, scaled) == (0, pytest.approx(0))
    assert raw == pytest.approx(9 * np.sqrt(1 + 4 + 16 + 1 + 1))


def test_linkage_is_scipys():
    vectors = np.random.default_rng(0).normal(size=(700, 4))
    _, merged_at = average_linkage(vectors, n_jobs=2)
    assert np.sort(merged_at) == pytest.approx(linkage(vectors, "average")[:, 2])


def test_linkage_ends_when_all_distances_tie():
    tree = phylogeny.property_tree(np.ones((9, 2)))
    assert sorted(tree.tips) == list(range(9))
    assert not tree.lengths.any()


@given(st.integers(0, 10_000), st.integers(5, 25))
def test_mantel_is_the_correlation_of_the_two_matrices(seed, n):
    rng = np.random.default_rng(seed)
    tips = [f"t{number}" for number in range(n)]
    newick = random_newick([*tips, "extra", "other"], rng)
    vectors, labels = rng.normal(1, 1, (n, 3)), rng.permutation(n)
    paths = skbio.TreeNode.read([newick]).tip_tip_distances().filter(tips).condensed_form()
    expected = np.corrcoef(paths, pdist(vectors[labels], "cosine"))[0, 1]
    found = phylogeny.Mantel(vectors, clades(newick, tips)).r_when(labels)
    assert found == pytest.approx(expected, abs=1e-9)


def test_reference_figures(shared):
    tree = interpreting.corpus_file("Phylogeny[Rooted]", "tree.nwk")
    inputs = {"embedding": interpreting.stanford_embedding(), "phylogeny": tree}
    result = run("compare_phylogeny", permutations=199, **inputs).view(TreeComparison)
    splits, score = result.measures.loc["symmetric_distance"], result.measures.loc["branch_score"]
    assert (splits["value"], result.n_splits, splits["p_value"]) == (4498, 4514, 0.005)
    assert score["value"] == pytest.approx(63.655, abs=5e-4)
    assert 63.633 < score["null_mean"] < 63.695
    assert score["p_value"] == result.measures.loc["scaled_branch_score", "p_value"] > 0.05


def test_shuffled_tips_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(1)
    vectors = rng.normal(size=(30, 4))
    tree = phylogeny.property_tree(vectors + rng.normal(0, 0.1, vectors.shape))
    assert (phylogeny.compare_trees(vectors, tree, 39, 0).p_values == 0.025).all()
    tests = [phylogeny.compare_trees(rng.permutation(vectors), tree, 39, s) for s in range(300)]
    mantel, splits, score, _ = np.mean([test.p_values <= 0.05 for test in tests], axis=0)
    assert 0.02 < mantel < 0.08
    assert 0.02 < score < 0.08
    assert splits < 0.06  # Whole numbers tie, which makes this test cautious.


def test_order_threads_and_underscores_change_nothing(tmp_path):
    rng = np.random.default_rng(2)
    ids = [f"ASV_{number}" for number in range(30)]
    vectors, newick = rng.normal(size=(31, 3)), random_newick(ids, rng)
    plain = compare(vectors, [*ids, "z"], newick, tmp_path, max_tips=20)
    other = compare(vectors[::-1], ["z", *ids[::-1]], newick, tmp_path, max_tips=20, n_jobs=2)
    pd.testing.assert_frame_equal(plain.null, other.null, check_exact=True)
    assert plain.record.left_out[0].ids == ("z",)
    assert "20 of their 30 shared tips" in plain.record.cautions[0]


@pytest.mark.parametrize(
    ("newick", "message"),
    [
        ("((a,b),(c,d));", "no usable branch lengths"),
        ("((a:1,b:1):1,(c:1,x:1):1);", "shares 3 features with the phylogeny"),
        ("((a:1,b:1):1,(c:1,d:1,a:1):1);", "several tips for 1 feature.*: 'a'"),
    ],
)
def test_unusable_trees_name_the_cause(tmp_path, newick, message):
    with pytest.raises(ValueError, match=message):
        compare(np.eye(4), "abcd", newick, tmp_path)
