"""The ways in which studies differ. Each is drawn on its own."""

import zlib
from dataclasses import dataclass

import numpy as np

KINDS = (
    "counts",
    "denoised",
    "bracken",
    "estimated",
    "rpk",
    "percentages",
    "profile",
    "intensities",
)
SAMPLES = {"small": 40, "medium": 80, "large": 120}
# Data sets, each with its column of subjects.
CROSS_SECTIONS = {
    "ibd-agp": None,
    "ibd-contijoch": None,
    "adenomas-kim": None,
    "crc-species-multistudy": None,
    "gut-ibs-pozuelo": "subject",
    "ibd-otu-multistudy": "subject",
}
TIME_SERIES = {
    "ibd-halfvarson": "subject",
    "infants-ecam": "host_subject_id",
    "diet-johnson2019": "subject",
}


@dataclass(frozen=True)
class Factors:
    kind: str
    outcome: str
    size: str
    balance: str
    repeats: str
    subjects: str
    course: str
    confounders: str
    depth: str
    source: str


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers that do not change when another purpose uses more or fewer."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def draw_factors(seed: int) -> Factors:
    """A factor that means nothing beside the others has its plain value."""

    def one_of(factor: str, *values: str) -> str:
        return values[stream(seed, factor).integers(len(values))]

    outcome = one_of("outcome", "two-classes", "three-classes", "number")
    repeats = one_of("repeats", "none", "even", "uneven", "families")
    subjects, course = "none", "constant"
    if repeats != "none":
        subjects = one_of("subjects", "given", "given", "forgotten")
        course = one_of("course", "constant", "remeasured", "drifting", "crossover")
    sources = TIME_SERIES if repeats in ("even", "uneven") else CROSS_SECTIONS
    return Factors(
        kind=one_of("kind", *KINDS),
        outcome=outcome,
        size=one_of("size", *SAMPLES),
        balance="even" if course == "crossover" else one_of("balance", "even", "skewed"),
        repeats=repeats,
        subjects=subjects,
        course=course,
        confounders=one_of(
            "confounders", "none", "text", "codes", "dates", "numbers", "interacting"
        ),
        depth=one_of("depth", "equal", "shifted", "spread"),
        source=one_of("source", *sources),
    )
