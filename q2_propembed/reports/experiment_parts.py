"""What the pages of a learning curve and of robustness share."""

from q2_patterns.report import Block, Text, plots, text
from q2_patterns.runtime.messages import listed

COMPARED = (
    "a GloVe embedding [@pennington2014; @tataru2020], on normalised abundances and on their "
    "principal components"
)
COLORS = plots.class_colors(["counts", "embedding", "PCA"])


def without_confounders(aurocs: dict[str, float]) -> list[Block]:
    scores = [f"{text.score(value)} for {name}" for name, value in aurocs.items()]
    if not scores:
        return []
    return [Text(f"Without allowing for the confounders, the AUROC is {listed(scores)}.")]
