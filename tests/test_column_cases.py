"""The cases of ../shared/cases that hang on how a column, a row or an id is read."""

import pandas as pd
import pytest
import qiime2

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report.naming import gap_note
from tests.support import build
from tests.support.examples import ACTIONS
from tests.test_cases import CASES, frame, groups, metadata, run, table

pytestmark = pytest.mark.usefixtures("shared")


def associate(path, outcome, **parameters):
    """The overall p-value, and the features' q-values."""
    tests, effects = ACTIONS["nonlinear.associate"](
        table(path), outcome, permutations=199, **parameters
    )
    return tests.view(pd.DataFrame)["p_value"].iloc[0], effects.view(pd.DataFrame)["q_value"]


@pytest.mark.parametrize(
    ("case", "suffix", "typed", "clean", "differs"),
    [
        ("numbered-batches", "", "batch", "batch_name", False),
        ("numbered-batches", "_pairs", "pair", "pair_name", True),
        ("dates-as-confounder", "", "collection_date", "day", True),
    ],
)
def test_a_confounder_gives_the_verdict_of_its_clean_twin(case, suffix, typed, clean, differs):
    columns = metadata(f"{case}/metadata{suffix}.tsv")
    outcome = columns.get_column("group")
    # Under a name that tells nothing, the values alone must show what it is.
    given = qiime2.Metadata(columns.to_dataframe().rename(columns={typed: "x"}))
    one, other = (
        build.open_samples(given.ids, outcome, confounders=given, confounder_columns=[name])
        .confounders[name]
        for name in ("x", clean)
    )  # fmt: skip
    assert one.dtype == other.dtype and (pd.factorize(one)[0] == pd.factorize(other)[0]).all()
    p_value, _ = associate(
        f"{case}/table{suffix}.tsv", outcome, confounders=given, confounder_columns=["x"]
    )
    assert p_value <= 0.02 if differs else p_value > 0.2


def test_dates_serve_as_the_time():
    ids = [f"s{row:04}" for row in range(48)]
    days = [row % 4 * 7 + row // 4 for row in range(48)]
    dates = (pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")).strftime("%d %b %Y")
    counts = build.table_artifact(frame("dates-as-confounder/table.tsv").T[:48], ids)
    by_date, by_day = (
        run(
            "nonlinear.associate",
            counts,
            build.column(["ab"[row // 4 % 2] for row in range(48)]),
            subjects=build.column([f"p{row // 4}" for row in range(48)], name="subject"),
            time=build.column(times, name="when"),
            permutations=99,
        ).view(pd.DataFrame)
        for times in (dates, days)
    )
    pd.testing.assert_frame_equal(by_date, by_day)


@pytest.mark.parametrize("action", ["nonlinear.associate", "propembed.regress_samples"])
def test_an_age_of_999_stops_the_run(action):
    ages = metadata("code-999/metadata.tsv").get_column("age")
    with pytest.raises(ValueError, match="'age' holds 999, which looks like a code"):
        ACTIONS[action](table=table("code-999/table.tsv"), metadata=ages)


def test_emus_bookkeeping_makes_no_taxon_differ():
    whole, taxa = (
        run("rulemine.kruskal_wallis", table(f"emu-rows/{name}.tsv"), groups("emu-rows"))
        for name in ("table", "table_taxa")
    )
    pd.testing.assert_frame_equal(whole.view(pd.DataFrame), taxa.view(pd.DataFrame))
    assert whole.view(pd.DataFrame)["q_value"].min() > 0.05


def test_ids_that_r_changed_still_find_their_genus():
    taxonomy = frame("r-x-prefix/taxonomy.tsv")["Taxon"]
    ids = frame("r-x-prefix/table.tsv").index
    assert feature_names(ids, taxonomy).iloc[0].startswith("Bacteroides")
    assert "R puts an X" in gap_note(ids, taxonomy)[0].text
    network = run("nonlinear.pc_corr", table("r-x-prefix/table.tsv"), groups("r-x-prefix"))
    linked = run(
        "nonlinear.link_metabolites",
        network,
        qiime2.Artifact.import_data(
            "MicrobeMetaboliteInteractions", str(CASES / "r-x-prefix/interactions.tsv")
        ),
        taxonomy=qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy.to_frame()),
    )
    assert ids[0] in linked.view(pd.DataFrame).to_string()


def test_a_whole_file_as_confounders_leaves_out_the_outcome_and_the_subjects():
    whole = build.metadata(
        delivery=["cesarean", "vaginal"] * 8,
        infant=[f"i{row % 8}" for row in range(16)],
        sex=["f", "f", "m", "m"] * 4,
    )
    samples = build.open_samples(
        whole.ids, whole.get_column("delivery"), whole.get_column("infant"), confounders=whole
    )
    assert list(samples.confounders) == ["sex"]
