"""`relate-tables`, its statistics and its page."""

from dataclasses import replace
from math import comb

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import stats

from benchmarks.calibration import table_pairs
from q2_nonlinear.actions.relations import _find_relations, _plot_relations
from q2_nonlinear.algorithms.pair_tests import correlate_pairs, design_effects
from q2_nonlinear.algorithms.ranked_tables import RankedTables, ranks_of, ranks_where_known
from q2_nonlinear.analyses import related_pairs, two_tables
from q2_nonlinear.analyses.known_links import known_links
from q2_nonlinear.examples.relations import MAKERS
from q2_patterns.design.design import Design
from tests.support import build
from tests.support.examples import example_call
from tests.support.pages import download


def ranked(x, y, design):
    return RankedTables.of(ranks_of(x), ranks_where_known(y), design)


def relate(x, y, **options):
    """Both tables as they are."""
    options |= {"normalization": "none", "independent_samples": True}
    return _find_relations(build.table(x), build.table(y), **options)


def found(results):
    tests, pairs, predictability = results
    return tests.are_related, pairs.n_found > 0, not predictability.predicted.empty


def test_independent_samples_give_spearmans_correlation_where_each_column_is_known():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 3))
    y = x[:, :2] + rng.normal(size=(60, 2))
    y[:20, 1] = np.nan
    plain, _ = correlate_pairs(ranked(x, y, Design.of(60)))
    expected = stats.spearmanr(x[:, 0], y[:, 0])
    assert plain.r[0, 0] == pytest.approx(expected[0])
    assert expected[1] * (1 - 1e-4) <= plain.p_values[0, 0] < 1e-4
    among_known = stats.pearsonr(stats.rankdata(x[:, 1])[20:], stats.rankdata(y[20:, 1]))
    assert plain.r[1, 1] == pytest.approx(among_known[0])


def test_the_design_effect_is_the_scatter_of_the_subjects_sums():
    rng = np.random.default_rng(1)
    subjects = rng.permutation(np.repeat(np.arange(8), [1, 2, 3, 5, 12, 13, 20, 4]))
    tables = ranked(*rng.normal(size=(2, 60, 3)), Design.of(60, subjects))
    x, y, freedom = tables.x, tables.y, tables.frame.degrees_of_freedom
    r = x.T @ y / freedom
    own = [subjects == subject for subject in range(8)]
    scatter = sum((x[s].T @ y[s] - r * (x[s] ** 2).sum(axis=0)[:, None]) ** 2 for s in own)
    expected = scatter / (tables.frame.free_share * freedom * (1 - r**2))
    leverages = sum(((x[s] ** 2).sum(axis=0) / freedom) ** 2 for s in own)
    expected /= (1 - leverages[:, None]) ** 2
    assert design_effects(x, y, r, tables.frame) == pytest.approx(expected)


def test_the_pairs_of_a_real_study_and_the_few_beyond_the_community(shared):
    _, pairs, predictability = _find_relations(**table_pairs.real("adenomas-kim").arguments())
    assert 10_800 < pairs.n_found < 11_500 and 33 < pairs.n_beyond < 50
    assert predictability.features["r"].mean() > 0.31
    first = pairs.beyond.head(2)
    assert set(first["other_feature"]) == {"arginine", "methylsuccinate"}


def test_only_the_cause_holds_beyond_a_gradient_that_many_features_follow():
    rng = np.random.default_rng(2)
    x = rng.normal(size=(150, 1)) + rng.normal(size=(150, 40))
    tests, pairs, predictability = relate(
        x, np.c_[x[:, 7], np.zeros(150)] + rng.normal(size=(150, 2))
    )
    assert pairs.n_found > 30
    assert pairs.beyond[["feature", "other_feature"]].values.tolist() == [["f0007", "f0000"]]
    assert list(predictability.predicted.index) == ["f0000"] and tests.gradient_r > 0.5
    assert set(pairs.graph()) >= {"f0000", "f0000 (other table)"}


def test_unrelated_tables_are_not_linked_by_subjects_or_by_a_time_that_groups_follow_apart():
    subjects, days = np.divmod(np.arange(120), 4)
    course = np.where(subjects % 2, 1, -1) * (days - 1.5) ** 2 + days
    design = build.metadata(
        subject=[f"p{n}" for n in subjects], day=days, arm=np.where(subjects % 2, "a", "b")
    )
    allowed = {"subjects": design.get_column("subject"), "time": design.get_column("day")}
    allowed |= {"confounders": design, "confounder_columns": ["arm"]}

    def draw(seed):
        rng = np.random.default_rng(seed)
        own = 2 * rng.normal(size=(2, 30, 20))[:, subjects] + rng.normal(size=(2, 120, 20))
        return own + course[:, None] * rng.normal(size=(2, 1, 20))

    false = np.array([found(relate(*draw(seed), **allowed)) for seed in range(30)])
    assert false.sum(axis=0).max() <= 4
    ignoring = relate(*draw(0), subjects=allowed["subjects"], ignore_time=True)
    assert all(found(ignoring)) and ignoring[0].record.decisions[-1].reading == "not allowed for"


def test_links_among_repeated_samples_are_not_reported_until_time_is_settled():
    subjects, days = np.divmod(np.arange(120), 4)
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 120, 20)) + days[:, None] * rng.normal(size=(2, 1, 20))
    names = [f"p{n}" for n in subjects]
    design = build.metadata(subject=names, study_day=days, drug=rng.choice(["on", "off"], 120))
    given = {"subjects": design.get_column("subject"), "confounders": design}
    with pytest.raises(ValueError, match="Give `time`.*`ignore_time`"):
        relate(x, y, **given, confounder_columns=["drug"])
    assert not any(found(relate(x, y, **given, confounder_columns=["study_day"])))
    stages = build.metadata(stage=[f"stage {day}" for day in days])
    marked = {"confounders": stages, "confounder_columns": ["stage:time"]}
    assert all(found(relate(x, x + y, **given | marked)))

    # Time cannot have made a link that is not there, nor one with what never changes.
    given["confounder_columns"] = ["drug"]
    assert not any(found(relate(x, rng.normal(size=(120, 20)), **given)))
    traits = rng.normal(size=(30, 20))[subjects]
    assert all(found(relate(x + 2 * traits, traits, **given)))
    once_but_two = build.column([f"p{max(n, 2)}" for n in range(120)], name="subject")
    assert all(found(relate(x, y, subjects=once_but_two)))


def test_without_an_overall_link_a_pair_must_be_clearer():
    def results(strength):
        rng = np.random.default_rng(3)
        x, y = rng.normal(size=(2, 100, 30))
        y[:, 0] += strength * x[:, 0]
        tests, pairs, _ = relate(x, y)
        assert not tests.are_related
        return pairs.n_found, pairs.pairs["p_value"].min() * pairs.n_tested

    n_found, plain_q_value = results(0.66)
    assert 0.01 < plain_q_value < 0.05 and n_found == 0
    n_found, plain_q_value = results(0.7)
    assert plain_q_value < 0.01 and n_found == 1


def test_features_that_few_samples_hold_do_not_match_by_chance():
    def sparse_table(rng):
        return rng.lognormal(size=(24, 150)) * (rng.random((24, 150)) < 0.2)

    rngs = map(np.random.default_rng, range(20))
    assert sum(relate(sparse_table(rng), sparse_table(rng))[1].n_found > 0 for rng in rngs) <= 3


def test_features_that_only_one_group_has_are_judged_by_that_groups_samples():
    is_infant = np.arange(120) < 30
    x, y = np.random.default_rng(0).lognormal(size=(2, 120, 1)) * is_infant[:, None]
    y *= x**0.8
    design = Design.of(120, categories=[is_infant])
    alone, among_all = (
        correlate_pairs(tables)[0].p_values[0, 0]
        for tables in (ranked(x[:30], y[:30], Design.of(30)), ranked(x, y, design))
    )
    assert alone <= among_all < 0.01


@pytest.mark.parametrize(("n_carriers", "is_graded"), [(10, False), (5, False), (10, True)])
def test_a_perfect_match_is_no_rarer_than_the_shuffles_that_give_it(n_carriers, is_graded):
    present = (np.arange(20.0) >= 20 - n_carriers)[:, None] * 1.0
    other = np.arange(20.0)[:, None] if is_graded else present
    exact = (2 if n_carriers == 10 else 1) / comb(20, n_carriers)
    plain, _ = correlate_pairs(ranked(present, other, Design.of(20)))
    assert exact / 2 < plain.p_values[0, 0] < 5 * exact


def test_two_tables_of_counts_are_not_linked_by_their_depth():
    def draw(seed):
        rng = np.random.default_rng(seed)
        depths = 60 * 10 ** rng.uniform(0, 2, (80, 1))
        return [build.table(rng.poisson(depths * rng.dirichlet([0.5] * 150))) for _ in range(2)]

    assert np.sum([found(_find_relations(*draw(seed))) for seed in range(10)], axis=0).max() <= 2
    kept = _find_relations(*draw(0), depth="keep")
    assert found(kept)[0] and "read depth" in kept[0].record.cautions[0]


def test_a_blank_is_no_zero_in_a_table_or_in_metadata():
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(80, 10)), rng.lognormal(size=(80, 4))
    y[x[:, 0] < 0, :3] = np.nan
    assert relate(x, np.nan_to_num(y))[1].n_found == 3
    _, as_table, predictability = relate(x, y)
    columns = pd.DataFrame(y).add_prefix("f000").astype(object).where(~np.isnan(y), "not collected")
    variables = build.metadata(**columns.astype(str).assign(f0003=y[:, 3]))
    as_columns = _find_relations(build.table(x), variables=variables, normalization="none")[1]
    assert as_table.n_found == 0
    assert predictability.features["samples"]["f0000"] == (x[:, 0] >= 0).sum()
    pd.testing.assert_frame_equal(as_columns.pairs, as_table.pairs)


def test_groups_are_variables_and_other_columns_are_left_out_with_their_reason():
    x = np.random.default_rng(5).normal(size=(40, 5))
    metadata = build.metadata(
        diet=np.where(x[:, 1] > 0, "vegan", "mixed"),
        barcode=[f"AC{n}" for n in range(40)],
        age=[999, 999, *range(20, 58)],
        site=["x", "y"] * 20,
    )
    options = {"variables": metadata, "confounders": metadata, "confounder_columns": ["site"]}
    tests, pairs, _ = _find_relations(build.table(x), normalization="none", **options)
    assert pairs.found[["feature", "other_feature"]].values.tolist() == [["f0001", "diet: vegan"]]
    assert {name for group in tests.record.left_out for name in group.ids} == {
        "barcode",
        "age",
        "site",
    }
    with pytest.raises(ValueError, match="'age' holds 999"):
        _find_relations(build.table(x), normalization="none", variable_columns=["age"], **options)


def test_only_counts_and_shares_are_divided_by_their_totals():
    rng = np.random.default_rng(6)
    depths = rng.integers(2000, 20_000, (50, 1))
    table = build.table(rng.poisson(depths * rng.dirichlet([1] * 40)))
    amounts = 1000 * rng.lognormal(size=(50, 40)) * (rng.random((50, 40)) < 0.8)

    def reading(other, **options):
        decisions = _find_relations(table, build.table(other), **options)[0].record.decisions
        return next(one.reading for one in decisions if one.about == "The other table")

    assert reading(amounts).endswith("ranked as given")
    assert "shares" in reading(amounts * depths / 1e6)
    assert "shares" in reading(amounts, other_table_kind="profile")
    assert "shares" in reading(rng.poisson(amounts / 50))


def test_samples_that_only_one_table_holds_are_listed_but_respelled_ids_stop():
    x = np.random.default_rng(7).normal(size=(30, 4))
    ids = [f"{number}-a" for number in range(100, 130)]
    table = build.table(x[:25], ids[:25])
    record = _find_relations(table, build.table(x[3:], ids[3:]), normalization="none")[0].record
    assert record.n_samples == 22
    assert [len(group.ids) for group in record.left_out if group.noun == "sample"] == [3, 5]
    as_r_writes = [f"X{name.replace('-', '.')}" for name in ids]
    with pytest.raises(ValueError, match="Spell the sample ids exactly alike"):
        _find_relations(table, build.table(x, as_r_writes), normalization="none")


def test_says_what_is_wrong(monkeypatch):
    x = np.random.default_rng(8).normal(size=(20, 4))
    with pytest.raises(ValueError, match="either `other_table` or `variables`"):
        _find_relations(build.table(x))
    with pytest.raises(ValueError, match="takes 6 subjects.*There are 5"):
        relate(x, x, subjects=build.column(list("abcde") * 4, name="subject"))
    with pytest.raises(ValueError, match="No feature of the other table can be tested"):
        relate(x, -np.eye(20)[:, :3])
    monkeypatch.setattr(two_tables, "MOST_PAIRS", 15)
    with pytest.raises(ValueError, match="too many pairs.* 4 and 4 common features"):
        relate(x, x)


def test_only_the_clearest_of_very_many_pairs_are_kept_and_the_page_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(related_pairs, "MOST_KEPT", 150)
    rng = np.random.default_rng(9)
    results = relate(*2 * rng.normal(size=(80, 1)) + rng.normal(size=(2, 80, 30)))
    assert (results[1].n_found, len(results[1].pairs)) == (900, 150)
    _plot_relations(str(tmp_path), *results)
    assert "The clearest 150 of the 900 pairs" in (tmp_path / "index.html").read_text()
    stranger = replace(results[0], record=replace(results[0].record, fingerprint="another"))
    with pytest.raises(ValueError, match="results of one run"):
        _plot_relations(str(tmp_path), stranger, *results[1:])


def test_compounds_are_known_however_a_laboratory_names_them():
    compounds = ["Butyrate", "Propanoate", "L-Lactate", "L-Alanine", "Cholic acid", "Urea"]
    interactions = pd.DataFrame({"metabolite": compounds, "negative": [False] * 5 + [True]}).assign(
        organism="Alpha una", kind="microbe", genus="Alpha", activity="production"
    )
    known = ["C00246_Butyrate", "butyric acid (4:0)", "propionate*", "lactate", "cholate"]
    names = [*known, "D-alanine", "isobutyrate", "urea"]
    links = known_links(["g__Alpha_A", "g__Beta"], names, interactions, None)
    assert links.activities.to_dict() == {("g__Alpha_A", name): "production" for name in known}


def test_a_click_on_a_cell_shows_its_samples_and_the_short_list_saves_as_a_graph(open_page):
    outputs = example_call("nonlinear.relate_tables").outputs
    assert outputs["predictability"].view(qiime2.Metadata).ids[0] in MAKERS
    page = open_page(outputs["visualization"])
    heatmap, scatter = (
        page.locator(f"figure:has(h3:has-text('{title}'))") for title in ("clearest", "behind a")
    )
    cell = heatmap.locator(".bars .point path").last
    cell.hover(force=True)
    cell.click(force=True)
    row, column = (heatmap.locator(f".{axis}tick text").last.text_content() for axis in "yx")
    header = download(page, scatter.locator("button.tsv"))[1].splitlines()[0].split("\t")
    assert [name.split(",")[0] for name in header] == ["id", row, column]
    graph = nx.read_graphml(page.folder / "downloads/pairs-beyond.graphml")
    assert graph["F06"]["Butyrate"]["activity"] == "production"
