"""What a page says of how well one ordination, or the best of a scan, shows an outcome."""

import pandas as pd

from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import ordination_scores as scores
from q2_nonlinear.reports.ordination import Colorings, map_widget, normalized_values
from q2_patterns.report import Block, Finding, Row, Stat, Text, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.runtime.messages import counted, listed

TWO_AXES = (
    "A few axes hold only part of a table, so an ordination misses many real differences. To test "
    "the whole community, run associate."
)
_METHODS = {
    "pca": "principal component analysis (PCA)",
    "pcoa": "principal coordinates analysis (PCoA)",
    "mce": "minimum curvilinear embedding (MCE) [@cannistraci2013]",
    "sammon": "Sammon's mapping [@sammon1969]",
    "isomap": "Isomap [@tenenbaum2000]",
    "tsne": "t-SNE",
}


def finding(
    result: Separability, variables: Colorings = (), beside_a_test: bool = False
) -> Finding:
    """The samples can also be coloured by any further `variables`."""
    widgets = maps(result, variables)
    return Finding(
        title="Ordinations",
        answer=_answer(result),
        record=result.record,
        stats=_stats(result),
        lead=[Row(widgets) if len(widgets) > 1 else widgets[0]],
        trust=[Text(" ".join(_trust(result))), *([] if beside_a_test else [Text(TWO_AXES)])],
        details=scores.sections(result),
        methods=_methods(result),
    )


def maps(result: Separability, variables: Colorings) -> list[Block]:
    """The best ordination, and then the best of the other kind."""
    outcome = result.classes["class"].rename(result.record.column)
    how = ", for the subjects' means" * _averaged(result) + allowing_for(result.record)
    widgets: list[Block] = []
    for shown, (_, row) in zip(result.maps, _leaders(result).iterrows(), strict=True):
        best = f"Best {row['kind']}" if widgets else "Best"
        widgets.append(
            map_widget(
                f"best-{row['kind']}-ordination" if result.scanned else "ordination",
                f"{best} ordination: {shown.name}" if result.scanned else "Samples",
                shown,
                [outcome, result.variables, *variables],
                result.record,
                f"On {_axes(result)}{how}, {_score(result, row['psi'])}.",
            )
        )
    return widgets


def _answer(result: Separability) -> str:
    record, best = result.record, result.best
    shows = (
        f"follows {record.column}" if result.numeric else f"separates the {record.column} groups"
    )
    p_value = text.p_value(best["p_value"]) + allowing_for(record)
    figures = f"{_score(result, best['psi'])}, where chance gives {_chance(result)}"
    if hardly_tells(record) and not result.beats_chance:
        which = (
            f"In the best ordination, {best['ordination']},"
            if result.scanned
            else "In this ordination,"
        )
        return f"{which} {figures} ({p_value}). {cannot_tell(record)}"
    if not result.scanned:
        verdict = "better than chance" if result.beats_chance else "no better than chance could"
        return f"The ordination {shows} {verdict} ({p_value}). There, {figures}."
    tried = (
        f"the {len(result.ranking):,} ordinations tried"
        if len(result.ranking) > 1
        else "those tried"
    )
    if result.beats_chance:
        return (
            f"Of {tried}, {best['ordination']} {shows} best, and better than chance ({p_value}). "
            f"There, {figures}."
        )
    return (
        f"No ordination {shows} better than chance could ({p_value}). In the best of {tried}, "
        f"{best['ordination']}, {figures}."
    )


def _score(result: Separability, score: float) -> str:
    """R² is spelled out, since the same page may give PERMANOVA's, which is of the whole table."""
    if result.numeric:
        return f"position explains {text.percent(score)} of the variation in {result.record.column}"
    return f"{scores.index(result)} is {scores.value(result, score)}"


def _stats(result: Separability) -> list[Stat]:
    shown = [
        Stat(
            f"Best {row['kind']} {scores.index(result)}"
            if result.scanned
            else scores.index(result),
            scores.value(result, row["psi"]),
            row["ordination"] if result.scanned else f"on {_axes(result)}",
        )
        for _, row in _leaders(result).iterrows()
    ]
    how = "the best of them all" if result.scanned else "the mean"
    return [*shown, Stat("Chance", _chance(result), f"{how} on shuffled labels")]


def _trust(result: Separability) -> list[str]:
    record = result.record
    sentences = []
    if result.scanned:
        sentences.append(
            "The best ordination's p-value allows for the search, but does not show that it is "
            "better than the others."
        )
    else:
        sentences.append(
            "The p-value holds for an ordination that was chosen before looking at the labels. If "
            "you tried several, run compare-ordinations."
        )
    if record.n_features is None:
        sentences.append(
            "No table was given, so neither read depth nor repeated subjects could be checked."
        )
    if str(record.parameters.get("depth_is_confounder")) == "True":
        given = "distances" if result.scanned else "ordination"
        sentences.append(
            f"The given {given} could not be thinned, so read depth was taken as a confounder."
        )
    if result.unadjusted is not None:
        plain = result.unadjusted[result.unadjusted["measure"] == result.measure].iloc[0]
        sentences.append(
            "The confounders were regressed out before scoring, but not out of the pictures. "
            f"Without allowing for them, {'the best' if result.scanned else 'the'} "
            f"{scores.index(result)} is {scores.value(result, plain['psi'])} "
            f"({text.p_value(plain['p_value'])})."
        )
    return sentences


def _methods(result: Separability) -> str:
    record = result.record
    if result.numeric:
        score = (
            f"the share of the variance in the ranks of {record.column} that {_axes(result)} "
            "explained (R²)"
        )
    else:
        score = (
            f"the projection separability index ({scores.index(result)}) of the {record.column} "
            f"groups on {_axes(result)}, with median centroids [@duran2021]"
        )
    if _averaged(result):
        score += ", after averaging the samples that share a subject and a label"
    permutations = f"{counted(len(result.null), 'permutation')} of the labels"
    if not result.scanned:
        return f"The ordination was scored by {score}. It was tested against {permutations}."
    methods = listed(_METHODS[method] for method in record.parameters["methods"].split())
    return (
        f"We compared {counted(len(result.ranking), 'ordination')} by {methods}, of "
        f"{listed(map(normalized_values, record.parameters['normalizations'].split()))}. Each was "
        f"scored by {score}. The best score was tested against the best of all the ordinations in "
        f"{permutations}, which allows for the selection."
    )


def _averaged(result: Separability) -> bool:
    return str(result.record.parameters.get("averaged")) == "True"


def _chance(result: Separability) -> str:
    return scores.value(result, result.null[result.measure].mean())


def _axes(result: Separability) -> str:
    return {1: "the first axis", 2: "the first two axes"}.get(
        result.dimensions, f"the first {result.dimensions} axes"
    )


def _leaders(result: Separability) -> pd.DataFrame:
    return result.ranking.drop_duplicates("kind")
