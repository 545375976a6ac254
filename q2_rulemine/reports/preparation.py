"""What was done to a table before it was analysed."""

from q2_patterns.report import Block, Text
from q2_patterns.study import Record

NORMALIZED = {
    "relative": "converted to proportions",
    "log-relative": "converted to log proportions",
    "log": "log-transformed",
    "feature-sum": "divided by each feature's total",
    "pqn": "normalised by probabilistic quotients",
}


def depth_note(record: Record) -> list[Block]:
    if "common_depth" not in record.parameters:
        return []
    return [
        Text(
            "Deeper samples detected more features, so samples were thinned to "
            f"{int(record.parameters['common_depth']):,} reads."
        )
    ]


def preparation_methods(record: Record) -> str:
    given, steps = record.parameters, []
    if "common_depth" in given:
        steps.append(f"subsampled without replacement to {int(given['common_depth']):,} reads")
    if given.get("normalization") in NORMALIZED:
        steps.append(NORMALIZED[given["normalization"]])
    sentences = [f"Abundances were {' and '.join(steps)}."] if steps else []
    if str(given.get("autoscale")) == "True":
        sentences.append("Each feature was scaled to unit variance.")
    return " ".join(sentences)
