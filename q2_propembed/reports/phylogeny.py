"""The finding on properties and phylogeny."""

from q2_patterns.report import Finding, Row, Section, Stat, Table, text
from q2_propembed.analyses.phylogeny import TreeComparison, TreeNotes
from q2_propembed.reports.interpretation_parts import null_figure

SLIGHT = 0.2
READINGS = {
    "mantel_r": (
        "Mantel r",
        "How closely the features' distances in their properties follow those on the phylogeny. "
        "Higher is more alike.",
    ),
    "symmetric_distance": (
        "symmetric distance",
        "The branches that the phylogeny and a tree of the properties do not share. Lower is more "
        "alike.",
    ),
    "scaled_branch_score": (
        "scaled branch score",
        "How far those two trees differ in branch lengths, each scaled to a total of 1. Lower is "
        "more alike.",
    ),
}


def phylogeny_finding(comparison: TreeComparison) -> Finding:
    mantel, splits, score = (comparison.measures.loc[measure] for measure in READINGS)
    figures = f"Mantel r = {text.score(mantel['value'])}, {text.p_value(mantel['p_value'])}"
    answer = f"Related features cannot be shown to have more similar properties ({figures})."
    if comparison.follows_phylogeny:
        degree = ", though only slightly" if mantel["value"] < SLIGHT else ""
        answer = f"Related features have more similar properties than others{degree} ({figures})."
    stats = [
        Stat(
            "Mantel r with the phylogeny",
            text.score(mantel["value"]),
            text.p_value(mantel["p_value"]),
        ),
        Stat(
            "Symmetric distance",
            f"{text.number(splits['value'])} of {comparison.n_splits:,}",
            f"branches are not shared; {text.p_value(splits['p_value'])}",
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
        headers={"null_mean": "mean when shuffled"},
        meanings={
            "measure": "What was compared.",
            "value": "Its value for the real phylogeny.",
            "null_mean": "Its mean over shuffles of the tip labels.",
            "p_value": "The share of shuffles that agree at least as well.",
        },
    )
    return Finding(
        title="Phylogeny",
        answer=answer,
        record=comparison.record,
        stats=stats,
        lead=[Row(histograms, narrow=True)],
        details=[Section("The measures of likeness to the phylogeny", [table])],
        methods=(
            "An average-linkage tree of the features' properties was compared with the phylogeny "
            "by the symmetric distance [@robinson1981] and the branch score [@kuhner1994], and "
            "cosine distances were compared with tip-to-tip distances by a Mantel test, each "
            f"against {comparison.record.typed(TreeNotes).shuffles}."
        ),
    )
