import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
from markupsafe import Markup
from skbio import OrdinationResults

from q2_rulemine.analyses.association_rules import Associations
from tests.support import build

QUICK = {"n_trees": 50, "resamples": 5, "normalization": "none", "n_features": 4}


def run(values, **arguments):
    pipeline = build.actions("rulemine")["kpca_cforest"]
    return pipeline(build.table_artifact(values), **QUICK | arguments)


def words_of(folder):
    return Markup((folder / "index.html").read_text(encoding="utf-8")).striptags()


def metabolites_and_diet(size=100):
    """Fibre raises the first six of twenty metabolites; the other foods do nothing."""
    rng = np.random.default_rng(0)
    diet, values = rng.normal(size=(size, 3)), rng.normal(10, 1, (size, 20))
    values[:, :6] += 3 * diet[:, :1]
    return values, build.table_artifact(diet, feature_ids=["fibre", "salt", "tea"])


def test_it_finds_the_groups_their_features_and_the_food_behind_them(tmp_path):
    values, diet = metabolites_and_diet()
    pcoa, clusters, importance, rules, page = run(values, other_table=diet)
    page.export_data(str(tmp_path))
    answer = "of the other table, 1 goes with the groups (q ≤ 0.05): fibre is higher in G"
    assert answer in words_of(tmp_path)
    driven = {f"f{column:04}" for column in range(6)}
    assert set(clusters.view(pd.Series)) == {"G+", "G-"}
    assert set(importance.view(pd.DataFrame).index[:4]) <= driven
    named = rules.view(pd.DataFrame)["antecedent"].str.split(":").str[0]
    assert "fibre" in set(named) <= {"fibre", *driven} and named.nunique() == 5

    (alone,) = build.actions("rulemine")["kpca"](build.table_artifact(values), normalization="none")
    assert pcoa.view(OrdinationResults).samples.equals(alone.view(OrdinationResults).samples)


def test_the_answer_names_the_columns_and_tells_of_each_input(tmp_path):
    values, diet = metabolites_and_diet()
    variables = build.metadata(age=np.arange(100.0), sex=np.array(["f", "m"] * 50))
    run(values, other_table=diet, variables=variables).visualization.export_data(str(tmp_path))
    assert (
        "None of the 2 metadata columns (age and sex) is found to go with the groups (q ≤ 0.05). "
        "Of the 3 features of the other table, 1 goes"
    ) in words_of(tmp_path)


def test_a_joined_table_shapes_the_groups_and_is_ranked():
    values, diet = metabolites_and_diet()
    found = run(values, other_table=diet, join_other_table=True)
    assert found.importance.view(pd.DataFrame).loc["fibre", "importance"] > 0


def test_without_a_second_block_rules_link_the_top_features_to_the_others():
    found = run(metabolites_and_diet()[0]).rules.view(Associations)
    assert len(found.focus) == 4 and len(found.rules.table) > 10


def test_the_top_features_of_pure_noise_have_no_rules():
    found = run(np.random.default_rng(0).random((120, 40)), n_features=12).rules.view(Associations)
    assert found.n_passing > 100 and found.rules.table.empty


def test_tiny_groups_stay_in_the_clusters_and_out_of_the_forest(tmp_path):
    # Two large groups, and one sample apart from the second of them.
    values = np.random.default_rng(0).normal(10, 0.01, (61, 6))
    values[30:, :5] += 5
    values[60, 5] += 50
    values[:60, 5] = 10
    subjects = build.column(np.arange(1, 61), [f"s{row:04}" for row in range(1, 61)])
    found = run(
        values, sigma=1e-4, number_of_dimensions=2, subjects=subjects, missing_samples="ignore"
    )
    assert sorted(found.clusters.view(pd.Series).value_counts()) == [1, 29, 30]
    found.visualization.export_data(str(tmp_path))
    left_out = pd.read_csv(tmp_path / "downloads" / "left-out.tsv", sep="\t")
    assert left_out.query("kind == 'sample'")[["id", "reason"]].to_numpy().tolist() == [
        ["s0000", "not found in the metadata"],
        ["s0060", "in tiny groups (from the forest and the tests)"],
    ]


def test_fewer_than_two_large_groups_is_an_error_that_names_the_fix():
    with pytest.raises(ValueError, match="left 0 groups of `min_group_size`"):
        run(metabolites_and_diet()[0], min_group_size=90)


def test_a_second_table_that_lacks_samples_stops_the_run_before_kernel_pca():
    values, diet = metabolites_and_diet()
    short = diet.view(biom.Table).filter(["s0000"], invert=True)
    other = qiime2.Artifact.import_data("FeatureTable[Frequency]", short)
    with pytest.raises(ValueError, match="1 sample not found in the other table"):
        run(values, other_table=other, min_group_size=90)


def test_the_page_gives_the_result_with_and_without_a_confounder(tmp_path):
    batch = np.arange(100) % 2
    values = metabolites_and_diet()[0] + 9 * batch[:, None]
    found = run(values, confounders=build.metadata(batch=np.array(["a", "b"])[batch]))
    assert pd.crosstab(found.clusters.view(pd.Series), batch).to_numpy().min() > 15
    found.visualization.export_data(str(tmp_path))
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "no distinct groups, allowing for batch" in page
    assert "Without allowing for the confounders, it finds distinct groups" in page
