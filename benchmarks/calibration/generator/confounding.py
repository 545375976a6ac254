"""Confounders, which move both the outcome and the microbes. All are named to the action."""

from dataclasses import dataclass

import numpy as np

from benchmarks.calibration.generator.factors import Factors

UNITS_IN_A_BATCH = 6


@dataclass(frozen=True)
class Confounding:
    # Each is subjects x visits.
    columns: dict[str, np.ndarray]
    on_outcome: np.ndarray
    # Natural logs of fold changes, subjects x visits x features.
    on_microbes: np.ndarray


def draw_confounding(
    factors: Factors, shape: tuple[int, ...], rng: np.random.Generator
) -> Confounding:
    subjects, visits, features = shape
    # A run or a date can differ between a subject's samples only if the outcome can follow it.
    by_sample = factors.confounders in ("codes", "dates") and factors.course != "constant"
    units = subjects * visits if by_sample else subjects
    columns, on_outcome, causes = _CONFOUNDERS[factors.confounders](units, rng)
    on_microbes = causes @ rng.normal(0, 0.8, (causes.shape[1], features))
    unit_of = np.arange(subjects * visits).reshape(subjects, visits) // (1 if by_sample else visits)
    return Confounding(
        {name: values[unit_of] for name, values in columns.items()},
        on_outcome[unit_of],
        on_microbes[unit_of],
    )


# Each gives its columns, its push on the outcome, and the causes to which features respond.
Drawn = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]


def _none(units: int, rng: np.random.Generator) -> Drawn:
    return {}, np.zeros(units), np.zeros((units, 0))


def _text(units: int, rng: np.random.Generator) -> Drawn:
    count = rng.integers(2, 4)
    site = rng.permutation(units) % count
    names = np.array(["Leeds", "Oslo", "Porto"])
    return {"site": names[site]}, np.linspace(-0.7, 0.7, count)[site], np.eye(count)[site]


def _codes(units: int, rng: np.random.Generator) -> Drawn:
    count = max(3, units // UNITS_IN_A_BATCH)
    batch = rng.permutation(units) % count
    push = rng.permutation(np.linspace(-1.1, 1.1, count))[batch]
    return {"batch": batch + 1.0}, push, np.column_stack([push, 0.7 * np.eye(count)[batch]])


def _dates(units: int, rng: np.random.Generator) -> Drawn:
    day = rng.integers(730, size=units)
    trend = (day - 365) / 210
    dates = (np.datetime64("2021-03-01") + day).astype(str)
    return {"collected": dates}, 0.8 * trend, trend[:, None]


def _age(units: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """In years, and in standard deviations."""
    years = rng.integers(18, 81, units).astype(float)
    return years, (years - 49) / 18


def _numbers(units: int, rng: np.random.Generator) -> Drawn:
    years, age = _age(units, rng)
    curve = age + rng.uniform(0, 0.6) * (age**2 - 1)
    fibre = rng.lognormal(3, 0.5, units).round(1)
    intake = (np.log(fibre) - 3) / 0.5
    causes = np.column_stack([0.8 * curve, 0.5 * intake])
    return {"age": years, "fibre": fibre}, 0.7 * curve + 0.4 * intake, causes


def _interacting(units: int, rng: np.random.Generator) -> Drawn:
    """Age works one way in one country, and less or the other way in the other."""
    (years, age), abroad = _age(units, rng), rng.permutation(units) % 2
    slope = np.where(abroad, rng.uniform(-1, 0), 1)
    columns = {"age": years, "country": np.array(["Finland", "Malawi"])[abroad]}
    return columns, 0.8 * slope * age + 0.5 * abroad, np.column_stack([slope * age, abroad])


_CONFOUNDERS = {
    "none": _none,
    "text": _text,
    "codes": _codes,
    "dates": _dates,
    "numbers": _numbers,
    "interacting": _interacting,
}
