"""What was done to a table before it was analysed."""

from dataclasses import dataclass

from q2_patterns.study import Record

NORMALIZED = {
    "relative": "converted to proportions",
    "log-relative": "converted to log proportions",
    "log": "log-transformed",
    "feature-sum": "divided by each feature's total",
    "pqn": "normalised by probabilistic quotients",
}


@dataclass(frozen=True)
class Preparation:
    """What opening the table, and any kernel PCA, noted in the record."""

    normalization: str = "none"
    # In artifacts of 0.2.0. Later ones record thinning as a decision, which words itself.
    common_depth: int | None = None
    autoscale: bool = False


def preparation_methods(record: Record) -> str:
    given, steps = record.typed(Preparation), []
    if given.common_depth is not None:
        steps.append(f"subsampled without replacement to {given.common_depth:,} reads")
    if given.normalization in NORMALIZED:
        steps.append(NORMALIZED[given.normalization])
    sentences = [f"Abundances were {' and '.join(steps)}."] if steps else []
    if given.autoscale:
        sentences.append("Each feature was scaled to unit variance.")
    return " ".join(sentences)
