"""What an instrument and its software make of true proportions, samples x features."""

import numpy as np

from benchmarks.calibration.generator.communities import proportions

USUAL_READS, FEWEST_READS = 15_000, 300
BRACKEN_FLOOR, MARKERS_NEEDED = 10, 4
# Shotgun runs are deeper, and their floors hide more.
DEEPER = {"bracken": 5, "profile": 3}


def draw_reads(depth: str, kind: str, side: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`side` runs from 0 to 1 with the outcome, and says how much each sample is affected."""
    spread = 0.4 + 0.8 * side if depth == "spread" else 0.4
    logs = spread * rng.normal(size=side.size)
    if depth == "shifted":
        logs -= np.log(rng.uniform(3, 10)) * side
    return np.maximum(USUAL_READS * np.exp(logs), FEWEST_READS).round() * DEEPER.get(kind, 1)


def measure(
    kind: str, truth: np.ndarray, reads: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    lengths = rng.lognormal(0, 0.5, truth.shape[1])
    if kind == "intensities":
        # There is no detection limit, and the reads stand for the sample's concentration.
        return ((truth + 2e-5) * rng.lognormal(0, 0.4, truth.shape) * 100 * reads[:, None]).round(2)
    by_length = kind in ("rpk", "profile")
    shares = proportions(truth * lengths) if by_length else truth
    counts = rng.poisson(reads[:, None] * shares).astype(float)
    if kind == "denoised":
        return counts * (counts > 1)
    if kind == "bracken":
        return counts * (counts >= BRACKEN_FLOOR)
    if kind == "estimated":
        # As in Emu, about half of the features share some of their reads with others.
        ambiguity = 0.15 * rng.integers(2, size=truth.shape[1])
        return (counts * rng.lognormal(0, ambiguity, truth.shape)).round(4)
    if kind == "rpk":
        return (counts / lengths).round(4)
    if kind == "percentages":
        return (100 * proportions(counts)).round(rng.integers(2, 5))
    if kind == "profile":
        # As in MetaPhlAn, a species needs several markers, and its coverage is a trimmed mean.
        coverage = counts * (counts >= MARKERS_NEEDED) / lengths
        return (100 * proportions(coverage * rng.lognormal(0, 0.2, truth.shape))).round(5)
    return counts
