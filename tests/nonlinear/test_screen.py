"""`screen-metadata`: the subjects, the columns' roles, the samples to check, and the command."""

import html
import re
import subprocess

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.spatial.distance import pdist, squareform

from q2_nonlinear.actions.screen import _plot_screen, _screen_columns
from tests.support import build

PEOPLE, VISITS, FEATURES = 40, 3, 80
PERSON, VISIT = np.divmod(np.arange(PEOPLE * VISITS), VISITS)
IDS = pd.Index([f"s{row:04}" for row in range(PERSON.size)], name="id")
SICK = PERSON % 2
# Four in five of the sick are from the north.
NORTH = SICK ^ (PERSON // 2 % 5 == 0)


def counts(household=0.0):
    """The site moves the microbes, and so does sickness."""
    rng = np.random.default_rng(1)

    def effect(codes):
        return rng.normal(size=(codes.max() + 1, FEATURES))[codes]

    logs = effect(PERSON) + 0.5 * effect(SICK) + 0.6 * effect(NORTH) + 0.4 * effect(np.arange(120))
    shares = np.exp(logs + household * effect(PERSON // 2) - np.linspace(0, 4, FEATURES))
    return rng.poisson(5000 * shares / shares.sum(axis=1, keepdims=True))


def metadata(**more):
    columns = {
        "who": [f"P{person}" for person in PERSON],
        "health": np.array(["well", "sick"])[SICK],
        "region": np.array(["south", "north"])[NORTH],
        "luck": np.random.default_rng(2).normal(size=PEOPLE)[PERSON],
    }
    return pd.DataFrame(columns | more, IDS)


def screened(values, columns, **options):
    return _screen_columns(build.table(values, columns.index), qiime2.Metadata(columns), **options)


def page_of(screen, folder):
    _plot_screen(str(folder), screen)
    return (folder / "index.html").read_text()


def test_each_column_gets_its_role_and_none_stops_the_run():
    nearly = np.array(["S", "N"])[NORTH ^ (np.arange(PERSON.size) == 7)]
    awkward = {
        "nearly the region": nearly,
        "initials": [f"x{person}" for person in PERSON],
        "sick again": SICK * 1.0,
        "constant": "stool",
        "tiny": np.cos(PERSON) * 1e-200,
        "empty": np.nan,
        "barcode": [f"b{row}" for row in range(PERSON.size)],
        "mostly blank": np.where(PERSON < 5, PERSON, np.nan),
        "age": np.where(PERSON == 3, 999, 30.0 + PERSON),
        "day": (np.datetime64("2021-03-01") + PERSON * 37 % 101 + VISIT).astype(str),
    }
    screen = screened(counts(), metadata(**awkward))
    found = screen.columns
    assert found["role"][["who", "health", "luck", "day"]].tolist() == [
        "subject", "matters", "no evidence", "no evidence",
    ]  # fmt: skip
    assert sorted(found["role"][["region", "nearly the region"]]) == ["matters", "restates"]
    aside = found[found["role"] == "set aside"]
    assert set(aside.index) == set(awkward) - {"nearly the region", "day", "tiny"}
    assert aside["related_to"][["initials", "sick again"]].tolist() == ["who", "health"]
    assert "999" in aside["note"]["age"] and "only 5 subjects" in aside["note"]["mostly blank"]


def test_r2_is_permanovas_and_a_meaningless_column_of_subjects_has_none_beyond_chance():
    rng, values = np.random.default_rng(3), counts()
    nulls = {
        f"null {n}": np.array(list("abcd"))[rng.permutation(PEOPLE)[PERSON] % 4] for n in range(60)
    }
    found = screened(values, metadata(**nulls)).columns
    squares = squareform(pdist(values / values.sum(axis=1, keepdims=True), "braycurtis")) ** 2
    within = sum(squares[c == SICK][:, c == SICK].sum() / (c == SICK).sum() for c in (0, 1))
    assert found["r2"]["health"] == pytest.approx(1 - within / (squares.sum() / 120), rel=1e-9)
    null = found.loc[list(nulls)]
    assert null["r2"].mean() > 0.06 and abs(null["r2_beyond_chance"].mean()) < 0.005
    assert (null["p_value"] <= 0.05).mean() <= 0.1


def test_a_confounder_is_named_and_its_file_holds_nothing_else():
    subtype = np.array(["well", "mild", "well", "severe"])[PERSON % 4]
    screen = screened(counts(), metadata(subtype=subtype), outcome="health")
    assert screen.columns["role"][["health", "region", "subtype", "luck"]].tolist() == [
        "outcome", "confounder", "restates", "no evidence",
    ]  # fmt: skip
    assert list(screen.next_step.confounders) == ["region"]


@pytest.mark.parametrize("heading", ["household", "c7"])
def test_a_level_above_the_subjects_is_found_and_given_to_explore(heading):
    columns = metadata(**{heading: [f"H{home}" for home in PERSON // 2]})
    screen = screened(counts(household=0.8), columns, outcome="health")
    assert [level.column for level in screen.levels] == ["who", heading]
    assert screen.next_step.subject_column == heading
    assert len(screened(counts(), columns).levels) == 1


def test_nobody_is_named_where_nobody_repeats_and_nothing_found_is_no_error(tmp_path):
    once = VISIT == 0
    screen = screened(counts()[once], metadata().loc[once, ["who", "luck"]])
    assert screen.levels == () and screen.found.empty and screen.next_step is None
    assert "Nothing was found that joins samples" in page_of(screen, tmp_path)


def test_subjects_may_be_numbers_under_a_heading_that_says_nothing():
    codes = np.random.default_rng(5).permutation(60)[PERSON] + 107.0
    screen = screened(counts(), metadata(who=codes, age=20.0 + PERSON // 2))
    assert [level.column for level in screen.levels] == ["who"]


def test_a_file_with_nothing_to_test_still_gives_a_page(tmp_path):
    screen = screened(counts(), metadata(constant="stool")[["constant"]])
    assert "No column could be tested" in page_of(screen, tmp_path)


def test_failed_libraries_controls_duplicates_and_depth_are_told():
    values, rng = counts(), np.random.default_rng(4)
    values[SICK == 1] = np.random.default_rng(0).poisson(3 * values[SICK == 1])
    values[0], values[1] = 0, rng.binomial(values[1], 0.01)
    values[9], values[21] = values[30], rng.binomial(values[60], 0.5)
    values[60] -= values[21]
    kind = np.where(np.arange(PERSON.size) == 50, "Mock community", "stool")
    arm = np.array(["mock", "infected"])[PERSON // 20]
    screen = screened(values, metadata(kind=kind, arm=arm))
    assert sorted(zip(screen.problems["id"], screen.problems["problem"], strict=True)) == [
        ("s0000", "failed library"),
        ("s0001", "failed library"),
        ("s0030", "duplicate"),
        ("s0050", "blank or mock community"),
        ("s0060", "duplicate"),
    ]
    assert screen.followed_by_depth.index[0] in ("health", "region")
    assert "luck" not in screen.followed_by_depth.index


@pytest.mark.parametrize(
    ("outcome", "message"),
    [("Health", "'Health' is not. The columns are"), ("constant", "It has only one value")],
)
def test_an_outcome_that_cannot_be_used_is_refused(outcome, message):
    with pytest.raises(ValueError, match=message):
        screened(counts(), metadata(constant="stool"), outcome=outcome)


def test_the_printed_command_runs_when_pasted_whatever_the_columns_are_called(tmp_path):
    """Only the ids name the subjects here, so both files are needed."""
    outcome, region = '-it\'s $(touch x); "β" `id`', "=<b>where?"
    ids = pd.Index([f"-P{p}.{v}" for p, v in zip(PERSON, VISIT, strict=True)], name="id")
    columns = metadata(region=np.array(["-", "=1+1"])[NORTH]).drop(columns="who").set_axis(ids)
    columns = columns.rename(columns={"health": outcome, "region": region})
    columns.loc[ids[5], outcome] = np.nan
    page = page_of(screened(counts(), columns, outcome=outcome), tmp_path)
    folder = tmp_path / "downloads"
    build.table_artifact(counts(), ids).save(str(folder / "table.qza"))
    qiime2.Metadata(columns).save(str(folder / "metadata.tsv"))

    saved = qiime2.Metadata.load(str(folder / "confounders.tsv")).to_dataframe()
    assert list(saved) == [f"'{region}"] and set(saved.iloc[:, 0]) == {"'-", "'=1+1"}
    command = html.unescape(re.search(r'<pre class="command">(.*?)</pre>', page, re.DOTALL)[1])
    quickly = " --p-permutations 19 --p-methods pca"
    pytest.importorskip("q2cli", reason="this environment has no `qiime` command")
    shell = ["bash", "-c", command + quickly]
    done = subprocess.run(shell, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (folder / "explored/visualization.qzv").exists() and not (folder / "x").exists()


@pytest.mark.parametrize(
    ("dataset", "levels"),
    [
        ("mice-parkinsons", ["mouse_id", "cage_id"]),
        ("soils-atacama", ["site-name"]),
        ("infants-he", ["Subject"]),
        ("gastrectomy-erawijantari", []),
    ],
)
def test_the_subjects_of_real_studies(shared, dataset, levels):
    screen = _screen_columns(shared.table(dataset), shared.metadata(dataset))
    assert [level.column for level in screen.levels] == levels


def test_a_column_of_few_cages_is_tested_between_the_cages(shared):
    screen = _screen_columns(shared.table("mice-parkinsons"), shared.metadata("mice-parkinsons"))
    assert screen.columns.loc["donor", ["p_value", "least_p_value"]].tolist() == [0.1, 0.1]


def test_a_large_study_is_tested_on_a_draw_of_whole_subjects(monkeypatch):
    monkeypatch.setattr("q2_nonlinear.analyses.screening.MOST_SAMPLES", 90)
    screen = screened(counts(), metadata())
    assert screen.record.n_samples == 90 and screen.levels[0].n_groups == PEOPLE
    assert "region" in screen.found.index


def test_a_table_of_logs_is_measured_by_euclidean_distance():
    table = biom.Table(np.log2(counts() + 0.5).T, [f"f{n}" for n in range(FEATURES)], list(IDS))
    screen = _screen_columns(table, qiime2.Metadata(metadata()), table_kind="log2")
    assert screen.record.parameters["distance"] == "Euclidean" and "region" in screen.found.index
