"""The pipeline `interpret`."""

from typing import Any

from qiime2.plugin import Str, Visualization

from q2_patterns.plugin.parameters import Argument, Column, Count, Table, names_for, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import awaited
from q2_propembed.actions import associations as association_actions
from q2_propembed.actions import neighbors as neighbor_actions
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.classifier_associations import design_columns
from q2_propembed.analyses.embedding import Embedding, require_one_embedding
from q2_propembed.examples import interpretation as examples


def interpret(  # type: ignore[no-untyped-def]
    ctx,
    embedding=None,
    classifiers=None,
    pathways=None,
    phylogeny=None,
    table=None,
    taxonomy=None,
    names=None,
    positive_class=None,
    genomes=None,
    strata=None,
    pathway_names=None,
    min_prevalence=10,
    missing_samples="error",
    permutations="auto",
    random_state=0,
    n_jobs=1,
    same_feature_ids=False,
    table_kind="auto",
    metadata=None,
    sequences=None,
    subjects=None,
    studies=None,
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    reference_class=None,
    read_depths=None,
):
    def run(action: str, **arguments: Any) -> Any:
        (result,) = ctx.get_action("propembed", action)(**arguments)
        return result

    classifiers = list(classifiers or [])
    if embedding is None and not classifiers:
        raise ValueError("There is nothing to interpret. Give an `embedding`, or `classifiers`.")
    fitted = [classifier.view(Classifier) for classifier in classifiers]
    names_for(names, len(classifiers), "cohort")
    if pathways is None and (genomes, strata, pathway_names) != (None, None, None):
        raise ValueError("`genomes`, `strata` and `pathway_names` describe `pathways`: give those.")
    design = {
        "metadata": metadata,
        "subjects": subjects,
        "studies": studies,
        "confounders": confounders,
        "confounder_columns": confounder_columns,
        "reference_class": reference_class,
        "read_depths": read_depths,
    }
    if any(value is not None for value in design.values()):
        _require_whole_study(fitted, table, design)

    seeded = {"random_state": random_state, "n_jobs": n_jobs}
    reading = {"table": table, "missing_samples": missing_samples, "table_kind": table_kind}
    embedding = _one_embedding(ctx, embedding, fitted)
    is_trained_here = embedding is None and table is not None
    if is_trained_here:
        vocabulary = {"sequences": sequences, "min_prevalence": min_prevalence}
        embedding = run("train_embedding", **vocabulary, **reading, **seeded)
    reading["same_feature_ids"] = same_feature_ids

    labels = {"taxonomy": taxonomy, "names": names, "pathway_names": pathway_names}
    samples = {}
    if metadata is not None:
        samples = design | reading | {"depth": depth, "independent_samples": independent_samples}
        samples |= {"embedding": embedding, "sequences": sequences}
        # A study's table need not have the ids of an embedding that was trained elsewhere.
        reading["table"] = table if is_trained_here else None
    elif any(classifier.embedding is None for classifier in fitted):
        # With no samples to score, the page shows the features that each classifier rests on.
        labels |= {"classifiers": classifiers}
        classifiers, fitted = [], []
    if embedding is None:
        return run("plot_interpretation", **labels)

    positives = [positive_class or classifier.positive_class for classifier in fitted]
    scores = [
        run("score_associations", classifier=one, positive_class=positive, n_jobs=n_jobs, **samples)
        for one, positive in zip(classifiers, positives, strict=True)
    ]
    test, counts = seeded | {"permutations": permutations}, reading | {"embedding": embedding}
    parts = {
        "neighbors": run("find_neighbors", **counts, min_prevalence=min_prevalence, n_jobs=n_jobs)
    }
    if pathways is not None:
        groups = {"genomes": genomes, "strata": strata}
        parts["correlations"] = run(
            "correlate_pathways", pathways=pathways, **counts, **groups, **test
        )
    if phylogeny is not None:
        tree = {"phylogeny": phylogeny, **(seeded if permutations == "auto" else test)}
        parts["comparison"] = run("compare_phylogeny", embedding=embedding, **tree)
    if scores:
        parts["associations"] = awaited(scores)
    if len(scores) > 1:
        tied = {key: parts.get(key) for key in ("associations", "correlations")}
        parts["agreement"] = run("combine_associations", names=names, **tied)
    return run("plot_interpretation", embedding=embedding, **parts, **labels, **seeded)


def _require_whole_study(classifiers: list[Classifier], table: Any, design: dict[str, Any]) -> None:
    """A test that forgot the classifier's subjects or confounders would find too much."""
    if len(classifiers) != 1 or table is None or design["metadata"] is None:
        raise ValueError(
            "Give one classifier with both its `table` and its `metadata`, or leave the metadata "
            "and the design out. For several cohorts, fit each with the same `embedding`."
        )
    for parameter, columns in design_columns(classifiers[0]).items():
        if design[parameter] is None:
            raise ValueError(
                f"Give `{parameter}` too, or the test of the properties would ignore what the "
                f"classifier allowed for: {', '.join(columns)}."
            )


def _one_embedding(ctx: Any, embedding: Any, classifiers: list[Classifier]) -> Any:
    """The given one or the classifiers' own, if there is any, checked before any slow step."""
    carried = [c.embedding for c in classifiers if c.embedding is not None]
    given = [embedding.view(Embedding)] if embedding is not None and carried else []
    require_one_embedding(one.fingerprint for one in (*given, *carried))
    if embedding is None and carried:
        return ctx.make_artifact("FeatureData[PropertyEmbedding]", carried[0])
    return embedding


ARGUMENTS = INPUTS | {
    "table": Argument(
        Table,
        "With `metadata`, the table that the classifier was fitted on. Without, one with the "
        "embedding's feature ids, which gives correlated pairs, synonyms, and PCA loadings to test "
        "beside the properties. If there is no embedding, one is trained on it.",
    ),
    "metadata": Argument(
        Column,
        "The classifier's column of classes, if it was fitted without an embedding. Give its "
        "`table` too, and any `subjects`, `studies` and `confounders` that it had.",
    ),
    "permutations": Argument(
        Count | one_of(["auto"]),
        "The number of shuffles of pathways and of tips. 'auto' is 1,000 of tips, and as many of "
        "pathways as it takes to see which pairs pass, up to 10,000. Labels are shuffled as in "
        "`score-associations` at its defaults.",
    ),
    "positive_class": Argument(
        Str, "The class to set against the rest; by default each classifier's positive class."
    ),
    "sequences": association_actions.ARGUMENTS["sequences"],
    "studies": association_actions.ARGUMENTS["studies"],
    "min_prevalence": neighbor_actions.ARGUMENTS["min_prevalence"],
}


def register(registry: Registry) -> None:
    registry.pipeline(
        interpret,
        name="Say what an embedding's properties mean",
        description=(
            "Runs whichever of `score-associations`, `combine-associations`, `correlate-pathways`, "
            "`compare-phylogeny` and `find-neighbors` the inputs allow, and joins them in one "
            "report. Its tables can be downloaded; for an artifact, run that step on its own."
        ),
        arguments=ARGUMENTS,
        outputs={"visualization": Argument(Visualization, "The report.")},
        citations=["tataru2020"],
        examples=[examples.interpret_a_classifier, examples.interpret_with_pathways_and_tree],
    )
