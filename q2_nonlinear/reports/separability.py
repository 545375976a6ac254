"""What a page says of how well one ordination, or the best of a scan, shows an outcome."""

import pandas as pd

from q2_nonlinear.analyses.maps import SampleMap
from q2_nonlinear.analyses.scan import ScanParameters
from q2_nonlinear.analyses.scorer import ScoreParameters
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import ordination_scores as scores
from q2_nonlinear.reports.measures import is_averaged, measure_of
from q2_nonlinear.reports.ordination import Colorings, map_widget, normalized_values
from q2_patterns.report import Block, Details, Finding, Row, Stat, Text, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.runtime.messages import counted, listed

TWO_AXES = (
    "A few axes hold only part of a table, so an ordination misses many real differences. To test "
    "the whole community, run `associate`."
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
    first, *others = maps(result, variables)
    trust = [Text(" ".join(_trust(result)))]
    if not beside_a_test:
        trust.append(Text(TWO_AXES))
    lead = [first]
    if others:
        title = "The best ordinations" if _leads_with_familiar(result) else "Other ordinations"
        lead.append(Details(title, [Row(others)]))
    return Finding(
        title="Ordinations",
        answer=" ".join(filter(None, (_answer(result), _against_familiar(result)))),
        record=result.record,
        stats=_stats(result),
        lead=lead,
        trust=trust,
        details=scores.sections(result),
        methods=_methods(result),
    )


def maps(result: Separability, variables: Colorings) -> list[Block]:
    """Bray-Curtis PCoA leads, unless the best ordination is clearly better."""
    outcome = result.classes["class"].rename(result.record.column)

    def widget(name: str, title: str, shown: SampleMap) -> Block:
        clause = measure_of(result).clause(_score_of(result, shown))
        caption = f"On {_axes(result)}{allowing_for(result.record)}, {clause}."
        colorings = [outcome, result.variables, *variables]
        return map_widget(name, title, shown, colorings, result.record, caption)

    if not result.scanned:
        return [widget("ordination", "Samples", result.maps[0])]
    widgets: dict[str, Block] = {}
    for shown, kind in zip(result.maps, _leaders(result)["kind"], strict=True):
        title = f"Best {kind} ordination" if widgets else "Best ordination"
        widgets[shown.name] = widget(f"best-{kind}-ordination", f"{title}: {shown.name}", shown)
    if (familiar := result.familiar) is None:
        return list(widgets.values())
    if familiar.name not in widgets:
        widgets[familiar.name] = widget("bray-curtis-pcoa", familiar.name, familiar)
    first = familiar.name if _leads_with_familiar(result) else result.best["ordination"]
    return [widgets.pop(first), *widgets.values()]


def _leads_with_familiar(result: Separability) -> bool:
    """In place of the best ordination."""
    familiar = result.familiar
    is_another = familiar is not None and familiar.name != result.best["ordination"]
    return is_another and not result.beats_familiar


def _score_of(result: Separability, shown: SampleMap) -> float:
    return result.ranking.set_index("ordination")["psi"][shown.name]


def _answer(result: Separability) -> str:
    record, best, measure = result.record, result.best, measure_of(result)
    p_value = text.p_value(best["p_value"]) + allowing_for(record)
    figures = f"{measure.clause(best['psi'])}, where chance gives {_chance(result)}"
    if hardly_tells(record) and not result.beats_chance:
        which = (
            f"the best ordination, {best['ordination']}" if result.scanned else "this ordination"
        )
        return f"In {which}, {figures} ({p_value}). {cannot_tell(record)}"
    if not result.scanned:
        verdict = "better than chance" if result.beats_chance else "no better than chance could"
        return f"The ordination {measure.shows} {verdict} ({p_value}). There, {figures}."
    count = len(result.ranking)
    tried = f"the {count:,} ordinations tried" if count > 1 else "those tried"
    if result.beats_chance:
        return (
            f"Of {tried}, {best['ordination']} {measure.shows} best, and better than chance "
            f"({p_value}). There, {figures}."
        )
    return (
        f"No ordination {measure.shows} better than chance could ({p_value}). In the best of "
        f"{tried}, {best['ordination']}, {figures}."
    )


def _against_familiar(result: Separability) -> str:
    if result.familiar is None or result.familiar.name == result.best["ordination"]:
        return ""
    own = measure_of(result).value(_score_of(result, result.familiar))
    if result.beats_familiar:
        return f"The best is clearly better than Bray-Curtis PCoA ({own})."
    return f"The familiar Bray-Curtis PCoA ({own}) is not clearly worse, so it is drawn first."


def _stats(result: Separability) -> list[Stat]:
    measure = measure_of(result)
    if not result.scanned:
        return [
            Stat(measure.name, measure.value(result.best["psi"]), f"on {_axes(result)}"),
            Stat("Chance", _chance(result), "the mean on shuffled labels"),
        ]
    leaders = [
        Stat(f"Best {row['kind']} {measure.name}", measure.value(row["psi"]), row["ordination"])
        for _, row in _leaders(result).iterrows()
    ]
    return [*leaders, Stat("Chance", _chance(result), "the best of them all on shuffled labels")]


def _trust(result: Separability) -> list[str]:
    record, sentences = result.record, []
    if result.scanned:
        sentences.append(
            "The best ordination's p-value allows for the search, but does not show that it is "
            "better than the others."
        )
    else:
        sentences.append(
            "The p-value holds for an ordination that was chosen before looking at the labels. If "
            "you tried several, run `compare-ordinations`."
        )
    if record.n_features is None:
        unchecked = "neither read depth nor repeated subjects could"
        if record.n_subjects is not None:
            unchecked = "read depth could not"
        sentences.append(f"No table was given, so {unchecked} be checked.")
    if record.typed(ScoreParameters).depth_is_confounder:
        given = "distances" if result.scanned else "ordination"
        sentences.append(
            f"The given {given} could not be thinned, so read depth was taken as a confounder."
        )
    if result.unadjusted is not None:
        plain = result.unadjusted[result.unadjusted["measure"] == result.measure].iloc[0]
        # Its score is not given, since it can be of subjects' means where the other is of samples.
        sentences.append(
            "The confounders were regressed out before scoring, but not out of the pictures. "
            f"Without allowing for them, {'the best' if result.scanned else 'the'} ordination has "
            f"{text.p_value(plain['p_value'])}."
        )
    return sentences


def _methods(result: Separability) -> str:
    score = measure_of(result).method(_axes(result))
    if result.record.confounders:
        score += ", with the confounders regressed out"
    if is_averaged(result):
        score += ", after averaging the samples that share a subject and a label"
    permutations = result.record.validation
    if not result.scanned:
        return f"The ordination was scored by {score}. It was tested against {permutations}."
    tried = result.record.typed(ScanParameters)
    methods = listed(_METHODS[method] for method in tried.methods)
    return (
        f"We compared {counted(len(result.ranking), 'ordination')} by {methods}, of "
        f"{listed(map(normalized_values, tried.normalizations))}. Each was "
        f"scored by {score}. The best score was tested against the best of all the ordinations in "
        f"{permutations}, which allows for the selection."
    )


def _chance(result: Separability) -> str:
    return measure_of(result).value(result.null[result.measure].mean())


def _axes(result: Separability) -> str:
    return {1: "the first axis", 2: "the first two axes"}.get(
        result.dimensions, f"the first {result.dimensions} axes"
    )


def _leaders(result: Separability) -> pd.DataFrame:
    return result.ranking.drop_duplicates("kind")
