import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio

from q2_patterns.report.colors import REFERENCE, study_colors
from q2_propembed.algorithms import feature_map
from q2_propembed.analyses.associations import AssociationScores
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding
from tests.propembed.interpreting import embedding, profile, run
from tests.support import build
from tests.support.build import AWKWARD_TEXT

# Old releases of biom-format read only ASCII ids.
IDS = [*(text.replace("β", "b") for text in AWKWARD_TEXT), *(f"f{number}" for number in range(20))]
CLASSES = ["<b>01</b>", "NA"]


@pytest.fixture(scope="module")
def inputs():
    """The awkward features lead the first property, and are commoner in the first class."""
    rng = np.random.default_rng(0)
    vectors, presence = rng.normal(0, 0.3, (30, 4)), rng.random((30, 10)) < 0.5
    presence[:, 6] = np.arange(30) < 10
    vectors[:10, 0] += 2
    vocabulary = embedding(vectors, IDS)
    tables = []
    for _ in range(2):
        means = rng.gamma(2, 10, (40, 30))
        means[::2, :10] *= 4
        tables.append(build.table_artifact(rng.poisson(means), None, IDS))
    classes = build.column(CLASSES * 20)
    tree = skbio.TreeNode()
    for part in (IDS[:10], IDS[10:]):
        tree.append(skbio.TreeNode(length=1, children=[skbio.TreeNode(tip, 0.1) for tip in part]))
    return {
        "embedding": vocabulary,
        "classifiers": [
            run("fit_classifier", table=t, metadata=classes, embedding=vocabulary, n_trees=10)
            for t in tables
        ],
        "pathways": profile(presence, IDS, AWKWARD_TEXT),
        "phylogeny": qiime2.Artifact.import_data("Phylogeny[Rooted]", tree),
        "table": tables[0],
    }


def test_the_whole_report_keeps_names_as_text(inputs, open_page):
    page = open_page(run("interpret", names=["<i>x", "=1"], permutations=199, **inputs))
    assert page.locator("h2").all_inner_texts() == [
        "Answer",
        "Top properties",
        "How far to trust it",
        "How your data were read",
        "Details",
        "Methods",
    ]
    answer = page.locator(".answer").inner_text()
    assert f"property_1, is higher in {CLASSES[0]}, whose samples have more " in answer
    assert f"{AWKWARD_TEXT[6]}, r = 0.9" in page.locator(".card").first.inner_text()
    folded = page.locator("summary").all_text_contents()
    assert {"Properties and classes in <i>x", "Properties and classes in =1"} <= set(folded)
    listed = pd.read_csv(
        page.folder / "downloads/nearest.tsv", sep="\t", dtype=str, na_filter=False
    )
    assert {"0012", "10317.1000", "NA", "'=1+1"} <= set(listed["feature"])


@pytest.mark.parametrize(
    ("given", "present"),
    [
        ("embedding", []),
        ("classifiers", ["Properties that differ"]),
        ("embedding pathways", ["Properties by pathways"]),
    ],
)
def test_it_runs_what_its_inputs_allow(inputs, given, present, tmp_path):
    chosen = {name: inputs[name] for name in given.split()}
    if "classifiers" in chosen:
        chosen["classifiers"] = chosen["classifiers"][:1]
    run("interpret", permutations=19, **chosen).export_data(tmp_path)
    page = (tmp_path / "index.html").read_text()
    optional = [
        "Properties that differ",
        "Properties by pathways",
        "Properties that agree",
        "Synonyms",
    ]
    assert [title for title in optional if title in page] == present
    assert "High end" in page and "of subjects" not in page


@pytest.mark.parametrize("given", ["", "table pathways"])
def test_a_classifier_without_an_embedding_is_interpreted_by_its_features(inputs, given, tmp_path):
    cohort = {"table": inputs["table"], "metadata": build.column(["a", "b"] * 20)}
    classifier, more = run("fit_classifier", **cohort), {n: inputs[n] for n in given.split()}
    run("interpret", classifiers=[classifier], permutations=19, **more).export_data(tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert "Of the features that it rests on most" in page
    assert ("Properties by pathways" in page) == bool(given)
    if not given:
        with pytest.raises(ValueError, match="Give `table` and `metadata` too"):
            run("score_associations", classifier=classifier)
        scores = run("score_associations", classifier=classifier, resamples=4, **cohort)
        assert scores.view(pd.DataFrame)["p_value"].min() < 0.01


@pytest.fixture(scope="module")
def default_study(inputs):
    """A study with the whole design, and its classifier at the defaults."""
    rows = np.arange(40)
    old = build.column(np.where(rows % 20 < 8, "yes", "no"), name="old")
    study = {
        "table": inputs["table"],
        "metadata": build.column(["ill", "well"] * 20, name="state of health"),
        "subjects": build.column(rows % 20, name="host"),
        "studies": build.column(np.where(rows % 4 < 2, "north", "south"), name="centre"),
        "confounders": qiime2.Metadata(old.to_dataframe()),
    }
    return study, run("fit_classifier", reference_class="ill", **study)


@pytest.mark.parametrize("more", ["", "embedding pathways phylogeny"])
def test_with_its_study_a_default_classifier_has_its_properties_tested(
    inputs, default_study, more, open_page
):
    study, classifier = default_study
    assert classifier.view(Classifier).embedding is None
    given = study | {name: inputs[name] for name in more.split()}
    page = open_page(run("interpret", classifiers=[classifier], permutations=19, **given))
    answer, text = page.locator(".answer").inner_text(), page.inner_text("main")
    assert re.search(r"\d differs? between well and ill, allowing for old.* samples have", answer)
    assert "Top contributors" in text and "The samples come from 20 subjects (column host)" in text
    assert "of subjects' means" in text
    assert ("Of 4 properties" in answer) == ("Mantel r with the phylogeny" in text) == bool(more)
    assert dict(page.evaluate("PAGE.classes.colors"))["ill"] == REFERENCE


def test_score_associations_trains_the_embedding_that_interpret_does(default_study):
    study, classifier = default_study
    scores = run("score_associations", classifier=classifier, permutations=19, **study)
    trained = run("train_embedding", table=study["table"]).view(Embedding)
    assert scores.view(AssociationScores).fingerprint == trained.fingerprint


def test_without_its_study_the_page_gives_the_command_that_tests_them(default_study, open_page):
    page = open_page(run("interpret", classifiers=[default_study[1]]))
    words = shlex.split(page.locator(".command").inner_text().replace("\\\n", ""))
    options = dict(zip(words[3::2], words[4::2], strict=True))
    columns = {option: name for option, name in options.items() if option.endswith("-column")}
    assert columns == {
        "--m-metadata-column": "state of health",
        "--m-subjects-column": "host",
        "--m-studies-column": "centre",
    }
    assert {"--i-classifiers", "--i-table", "--m-confounders-file"} <= set(options)


@pytest.mark.parametrize("forgotten", ["table", "metadata", "subjects", "studies", "confounders"])
def test_a_part_of_the_classifiers_study_cannot_be_forgotten(default_study, forgotten):
    study, classifier = default_study
    with pytest.raises(ValueError, match=f"^Give .*`{forgotten}`"):
        run("interpret", classifiers=[classifier], **study | {forgotten: None})


def drawn_colors(page):
    """By the name in a legend, the colours that it has anywhere on the page."""
    drawn = page.evaluate(
        """[...document.querySelectorAll(".js-plotly-plot")].flatMap((plot) => plot.data)
        .filter((trace) => trace.name && trace.marker)
        .map((trace) => [trace.name, trace.marker.color])"""
    )
    return {name: {color for other, color in drawn if other == name} for name, _ in drawn}


def test_cohorts_are_drawn_in_the_colours_of_their_studies(inputs, open_page):
    record = inputs["classifiers"][0].view(Classifier).record
    drawn = drawn_colors(open_page(run("interpret", classifiers=inputs["classifiers"])))
    for name, color in study_colors(record).items():
        assert drawn[html.escape(name)] == {color}
    scores = [run("score_associations", classifier=one) for one in inputs["classifiers"]]
    agreement = run("combine_associations", associations=scores)
    page = open_page(run("plot_agreement", agreement=agreement))
    assert dict(page.evaluate("PAGE.classes.colors")) == study_colors(record)


def test_a_class_against_the_rest_keeps_its_colour_and_lends_it_to_nobody(inputs, open_page):
    cohort = {"table": inputs["table"], "metadata": build.column(["a", "b", "a", "c"] * 10)}
    classifier = run("fit_classifier", embedding=inputs["embedding"], positive_class="a", **cohort)
    page = open_page(run("interpret", classifiers=[classifier]))
    assert "between a and the other classes" in page.locator(".answer").inner_text()
    drawn, colors = drawn_colors(page), study_colors(classifier.view(Classifier).record)
    assert drawn["a"] == {colors["a"]}
    assert not drawn["not a"] & set(colors.values())


def test_each_cohort_says_once_what_was_left_out_of_it_and_how_it_was_read(inputs, tmp_path):
    classes = build.column(CLASSES * 19)
    fewer = {"table": inputs["table"], "metadata": classes, "missing_samples": "ignore"}
    first = run("fit_classifier", embedding=inputs["embedding"], **fewer)
    run("interpret", classifiers=[first, inputs["classifiers"][1]]).export_data(tmp_path)
    page = (tmp_path / "index.html").read_text()
    assert page.count("Left out: 2 samples") == 1
    assert re.findall(r"cohort (\d): The reference class", page, re.IGNORECASE) == ["1", "2"]


def test_inputs_that_do_not_belong_together_are_refused(inputs):
    other = embedding(np.eye(30), IDS)
    neighbors = run("find_neighbors", embedding=other)
    with pytest.raises(ValueError, match="different embeddings"):
        run("interpret", embedding=other, classifiers=inputs["classifiers"])
    with pytest.raises(ValueError, match="different embeddings"):
        run("plot_interpretation", embedding=inputs["embedding"], neighbors=neighbors)
    with pytest.raises(ValueError, match="different embeddings"):
        run("score_associations", classifier=inputs["classifiers"][0], embedding=other)
    with pytest.raises(ValueError, match="nothing to interpret"):
        run("interpret", pathways=inputs["pathways"])
    with pytest.raises(ValueError, match="describe `pathways`"):
        run("interpret", embedding=other, genomes=build.column(["a", "b"]))


def test_maps_keep_groups_apart_and_draw_a_seeded_sample(monkeypatch):
    monkeypatch.setattr(feature_map, "PCOA_FEATURES", 40)
    groups = np.arange(60) % 3
    vectors = np.eye(5)[groups] + np.random.default_rng(1).normal(0, 0.1, (60, 5))
    maps = feature_map.feature_maps(vectors)
    assert [drawn.rows.size for drawn in maps] == [40, 60]
    for drawn, again in zip(maps, feature_map.feature_maps(vectors, n_jobs=2), strict=True):
        assert np.array_equal(drawn.coordinates, again.coordinates)
        distances = np.linalg.norm(drawn.coordinates[:, None] - drawn.coordinates, axis=2)
        assert np.array_equal(groups[drawn.rows][distances.argsort()[:, 1]], groups[drawn.rows])
