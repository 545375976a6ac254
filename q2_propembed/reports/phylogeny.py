"""The section on properties and phylogeny."""

from q2_patterns.report import Row, Section, Stat, Table, text
from q2_patterns.stats.significance import SIGNIFICANT
from q2_propembed.analyses.phylogeny import TreeComparison
from q2_propembed.reports.findings import Finding, null_figure

READINGS = {
    "mantel_r": ("Mantel r", "Cosine against tip-to-tip distance. Higher is more alike."),
    "symmetric_distance": ("symmetric distance", "Splits in one tree only. Lower is more alike."),
    "scaled_branch_score": (
        "scaled branch score",
        "Differences in branch length, with both trees of length 1. Lower is more alike.",
    ),
}


def phylogeny_finding(comparison: TreeComparison) -> Finding:
    mantel, splits, score = (comparison.measures.loc[measure] for measure in READINGS)
    figures = f"Mantel r = {text.score(mantel['value'])}, {text.p_value(mantel['p_value'])}"
    answer = f"Related features are no closer in property space than chance has them ({figures})."
    if mantel["p_value"] <= SIGNIFICANT:
        degree = ", though only slightly" if mantel["value"] < 0.2 else ""
        answer = f"Related features are closer in property space{degree} ({figures})."
    stats = [
        Stat(
            "Mantel r with the phylogeny",
            text.score(mantel["value"]),
            text.p_value(mantel["p_value"]),
        ),
        Stat(
            "Symmetric distance",
            f"{text.number(splits['value'])} of {comparison.n_splits:,}",
            text.p_value(splits["p_value"]),
        ),
        Stat("Scaled branch score", text.number(score["value"]), text.p_value(score["p_value"])),
    ]
    histograms = [
        null_figure(
            f"{measure}-null".replace("_", "-"),
            label[0].upper() + label[1:],
            comparison.null[measure].to_numpy(),
            comparison.measures.loc[measure, "value"],
            label,
            reading,
        )
        for measure, (label, reading) in READINGS.items()
    ]
    table = Table(
        name="tree-measures",
        title="Against shuffled tip labels",
        caption=(
            "The unscaled branch score mostly reflects the tree with the larger units. Scaling "
            "does not change its p-value."
        ),
        data=comparison.measures.rename(index=lambda measure: measure.replace("_", " ")),
        meanings={
            "measure": "What was compared.",
            "value": "Its value for the real phylogeny.",
            "null_mean": "Its mean over shuffles of the tip labels.",
            "p_value": "The share of shuffles that agree at least as well.",
        },
    )
    methods = (
        "An average-linkage tree of the features' properties was compared with the phylogeny by "
        "the symmetric distance (Robinson & Foulds 1981) and the branch score (Kuhner & "
        "Felsenstein 1994), and cosine with tip-to-tip distances by a Mantel test, each "
        f"against {comparison.record.settings['tree test']}."
    )
    sections = [Section("Phylogeny", [Row(histograms, narrow=True), table])]
    citations = ["robinson1981", "kuhner1994"]
    return Finding(answer, stats, sections, comparison.record, methods, citations)
