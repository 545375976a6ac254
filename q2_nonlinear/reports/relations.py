"""The page of `relate-tables`: the overall test and its gradient, predictions and pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_nonlinear.analyses.related_pairs import RelatedPairs
from q2_nonlinear.analyses.relations import Predictability, RelationTests
from q2_nonlinear.reports import related_pairs
from q2_nonlinear.reports.two_tables import MEANINGS, TableWords
from q2_patterns.design.significance import SECOND_CHANCE, SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, Text, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.report.naming import gap_note
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.runtime.messages import listed

N_NAMED, N_RANKED, N_OFFERED = 3, 15, 200
# The flips' distribution is approximated, and that was checked no further than this.
LEAST_P_SHOWN = 0.001
WITHOUT_OVERALL_LINK = (
    " As the test was not significant, the q-values of the predictions, and those of the pairs, "
    f"were raised to at least {1 / SECOND_CHANCE:.0f} times their smallest."
)
PREDICTION_MEANINGS = MEANINGS | {
    "r": "The correlation of held-out predictions with the ranks, beyond the confounders.",
    "samples": "The samples in which it is known.",
    "predicted": "The held-out prediction, in standard deviations.",
    "observed": "The rank, less what the confounders predict, in standard deviations.",
}


def findings(
    tests: RelationTests,
    pairs: RelatedPairs,
    predictability: Predictability,
    taxonomy: pd.Series | None,
) -> list[Finding]:
    leaders = tests.leaders[tests.leaders["side"] == "table"]
    feature_ids = [*leaders["feature"], *pairs.pairs["feature"], *pairs.map.cells["feature"]]
    words = TableWords(tests.record, feature_ids, predictability.features.index, taxonomy)
    overall = _overall(tests, pairs, predictability, words)
    overall = replace(overall, trust=[*overall.trust, *gap_note(words.names.index, taxonomy)])
    return [
        overall,
        _predictions(predictability, words),
        related_pairs.finding(pairs, words, taxonomy),
    ]


def _p_value(value: float) -> str:
    return f"p < {LEAST_P_SHOWN}" if value < LEAST_P_SHOWN else text.p_value(value)


def _overall(
    tests: RelationTests, pairs: RelatedPairs, predictability: Predictability, words: TableWords
) -> Finding:
    record = tests.record
    evidence = f"{allowing_for(record)} ({_p_value(tests.overall['p_value'])})"
    if tests.are_related:
        answer = f"The community goes with {words.other}{evidence}."
    else:
        answer = f"There is no clear evidence that the community goes with {words.other}{evidence}."
        if pairs.n_found or len(predictability.predicted):
            answer += " That is for the two as wholes: some single features do stand out."
        elif hardly_tells(record):
            answer += f" {cannot_tell(record)}"
    n_predicted, n_others = len(predictability.predicted), len(predictability.features)
    stats = [
        Stat(
            "Shared gradient", f"r = {text.score(tests.gradient_r)}", f"in held-out {words.units}"
        ),
        Stat("Predicted", f"{n_predicted:,}", f"of {words.others(n_others)}"),
        Stat("Pairs that correlate", f"{pairs.n_found:,}", f"of {pairs.n_tested:,}"),
        Stat("Beyond the community", f"{pairs.n_beyond:,}", "of those pairs"),
    ]
    gradient = _gradient(tests, words)
    return Finding(
        title="The two tables as wholes",
        answer=answer,
        record=record,
        stats=stats,
        numbers={"Correlation along the shared gradient": tests.gradient_r},
        # Without evidence, the features that follow the gradient are only noise.
        lead=[Row([gradient, _leaders(tests, words)])] if tests.are_related else [gradient],
        trust=[Text(sentence) for sentence in _trust(tests, words)],
        details=[Section("The parts of the overall test", [_test_table(tests)])],
        methods=_methods(words) + ("" if tests.are_related else WITHOUT_OVERALL_LINK),
    )


def _gradient(tests: RelationTests, words: TableWords) -> Block:
    axes = ["score of the community", f"score of {words.other}"]
    caption = (
        f"Each point is a sample, scored by weights that other {words.units} gave"
        f"{allowing_for(tests.record)}. Unrelated tables would give a round cloud."
    )
    if tests.record.n_subjects not in (None, tests.record.n_samples):
        caption += " A subject's samples move together, so r weighs their common part less."
    return scatter_widget(
        "shared-gradient",
        "The gradient that the two share"
        if tests.are_related
        else "The closest to a shared gradient",
        tests.gradient.set_axis(axes, axis="columns"),
        tests.variables,
        densities=False,
        caption=caption,
    )


def _leaders(tests: RelationTests, words: TableWords) -> Figure:
    leaders = tests.leaders.sort_values(["side", "r"], ascending=False, ignore_index=True)
    is_own = leaders["side"] == "table"
    names = (
        leaders["feature"].map(words.names).where(is_own, leaders["feature"].map(words.other_names))
    )
    sides = np.where(is_own, "the community", words.other)
    colors = {"the community": plots.BLUE, words.other: plots.VERMILION}
    title = "correlation with the other side's held-out score"
    return Figure(
        name="gradient-features",
        title="The features that follow it most",
        data=leaders.assign(name=names),
        meanings={"side": "The table that holds the feature.", "r": f"Its {title}."},
        plot=plots.ranked_bars(names, leaders["r"], title, groups=sides, colors=colors, legend=""),
    )


def _trust(tests: RelationTests, words: TableWords) -> list[str]:
    record, sentences = tests.record, []
    if not record.confounders:
        sentences.append(
            "No confounders were given. A disease, a batch or age that changes both tables would "
            "link them here, so name such columns as `confounders`."
        )
    if record.n_subjects is None and not record.confounders:
        sentences.append("Every sample was taken as independent. If some are not, give `subjects`.")
    for p_value in tests.rows.loc[tests.rows["test"] == "without the confounders", "p_value"]:
        sentences.append(f"Without allowing for the confounders, the test has {_p_value(p_value)}.")
    if words.parameters.has_blanks:
        sentences.append(
            f"Each {words.noun} was tested in the samples where it is known. No blank was taken "
            "for a zero."
        )
    return sentences


def _test_table(tests: RelationTests) -> Table:
    return Table(
        name="tests",
        title="The overall test and its parts",
        caption="“Main gradients” asks whether samples that are alike in one table's few main "
        "gradients are alike in the other's. “All gradients” gives small ones the same weight.",
        data=tests.rows,
        formats={"p_value": lambda value: _p_value(value).removeprefix("p ").removeprefix("= ")},
        meanings=MEANINGS
        | {
            "test": "The overall test, which joins the next two, and any without the confounders.",
            "z": "How many standard deviations the agreement lies above chance.",
            "verdict": f"Whether the p-value is at most {SIGNIFICANT}.",
        },
    )


def _methods(words: TableWords) -> str:
    parameters = words.parameters
    own = "relative abundances" if parameters.normalization == "relative" else "values"
    other = "relative abundances" if parameters.other_are_shares else "values"
    return (
        f"The community's {own} and the {other} of {words.other} were ranked, leaving out "
        "features that varied in under a tenth of the samples or under five "
        f"{words.units}, and any confounders were regressed out. "
        "The two were tested by the agreement of their linear and whitened kernels across "
        f"pairs of different {words.units}. The p-value came from the exact mean, variance and "
        f"skewness under sign flips of the {words.units}. The shared gradient was the first axis "
        f"of a ridge canonical correlation, scored in {parameters.folds}-fold cross-validation."
    )


def _predictions(result: Predictability, words: TableWords) -> Finding:
    features = result.features.copy()
    features.insert(0, "name", words.other_names)
    table = Table(
        name="predictability",
        title=f"Every {words.noun}",
        data=features,
        hover={"name": "id"},
        formats={"r": text.score},
        meanings=PREDICTION_MEANINGS,
    )
    best = [
        name for name in result.held_out["other_feature"].unique() if name in result.predicted.index
    ]
    scatters = [_predicted_against_observed(result, name, words) for name in best]
    lead: list[Block] = [Row([_best_predicted(features, words), table])]
    return Finding(
        title="What the community predicts",
        answer=_prediction_answer(result, words),
        lead=[*lead, Row(scatters, narrow=True)] if scatters else lead,
        methods=(
            f"The ranks of each {words.noun} were predicted by kernel ridge regression on the "
            "Manhattan distances between the community's ranks, with nothing tuned, in "
            f"{words.parameters.folds}-fold cross-validation over {words.units}. The correlation "
            "of the held-out predictions with the ranks, beyond any confounders, was tested "
            "one-sided, and the false discovery rate was controlled [@benjamini1995]."
        ),
    )


def _prediction_answer(result: Predictability, words: TableWords) -> str:
    predicted, among = result.predicted, words.others(len(result.features))
    opening = f"In held-out {words.units}, the community"
    if predicted.empty:
        return f"{opening} predicts none of the {among} better than chance could."
    best = listed(
        f"{words.other_names[name]} (r = {text.score(r)})"
        for name, r in predicted["r"].head(N_NAMED).items()
    )
    joint = ", and best of all" if len(predicted) > N_NAMED else ":"
    return f"{opening} predicts {len(predicted):,} of the {among}{joint} {best}."


def _best_predicted(features: pd.DataFrame, words: TableWords) -> Figure:
    offered = features.head(N_OFFERED)
    plot = plots.ranked_bars(
        offered["name"],
        offered["r"],
        "correlation with held-out predictions",
        groups=np.where(offered["q_value"] <= SIGNIFICANT, "better than chance", "could be chance"),
        colors={"better than chance": plots.BLUE},
        hover=offered.index,
        legend="",
    )
    return Figure(
        name="best-predicted",
        title=f"The best predicted {words.nouns}",
        caption="The best of many look a little better here than they would in a new study.",
        data=features,
        meanings=PREDICTION_MEANINGS,
        plot=plots.with_rows_drawn(plot, np.arange(len(offered)) < N_RANKED),
    )


def _predicted_against_observed(result: Predictability, feature: str, words: TableWords) -> Figure:
    own = result.held_out[result.held_out["other_feature"] == feature].reset_index(drop=True)
    points = {"mode": "markers", "x": own["predicted"], "y": own["observed"], "text": own["id"]}
    points |= {"marker": {"color": plots.BLUE, "size": 5, "opacity": 0.7}}
    axes = {"xaxis": plots.axis("predicted (SD)"), "yaxis": plots.axis("measured rank (SD)")}
    return Figure(
        name="predicted-against-measured",
        title=f"{words.other_names[feature]}, r = {text.score(result.features['r'][feature])}",
        data=own,
        meanings=PREDICTION_MEANINGS,
        plot=Plot([points], {**axes, "height": 240}),
    )
