"""Real communities for a study's subjects: proportions, as subjects x visits x features."""

import functools

import numpy as np
import pandas as pd

from benchmarks.calibration.generator.factors import CROSS_SECTIONS, SAMPLES, TIME_SERIES, Factors
from tests.support import data

FEWEST_FEATURES, MOST_FEATURES = 150, 300
FEWEST_SUBJECTS = 14
TIME_COLUMNS = ("timepoint", "day_of_life", "study_day")


@functools.cache
def _people(dataset: str) -> list[np.ndarray]:
    """Each person's samples in order of time, with the commonest features first."""
    table, metadata = data.table(dataset), data.metadata(dataset).to_dataframe()
    counts = table.matrix_data.tocsr()
    commonest = np.argsort(-counts.getnnz(axis=1), kind="stable")[:MOST_FEATURES]
    values = pd.DataFrame(counts[commonest].toarray().T, table.ids())
    usable = values.index[(values.iloc[:, :FEWEST_FEATURES] > 0).sum(axis=1) >= 10]
    metadata = metadata[metadata.index.isin(usable)]
    if "mom_child" in metadata:
        metadata = metadata[metadata["mom_child"] == "C"]
    metadata = metadata.sort_values([name for name in TIME_COLUMNS if name in metadata])
    person = (CROSS_SECTIONS | TIME_SERIES)[dataset] or metadata.index
    return [values.loc[own.index].to_numpy() for _, own in metadata.groupby(person)]


def _some_visits(dataset: str, count: int, visits: int, rng: np.random.Generator) -> np.ndarray:
    """Of `count` people, or of all who came that often."""
    people = [samples for samples in _people(dataset) if len(samples) >= visits]
    chosen = [people[index] for index in rng.permutation(len(people))[:count]]
    return np.stack([own[np.sort(rng.permutation(len(own))[:visits])] for own in chosen])


def proportions(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=-1, keepdims=True)


def draw_communities(factors: Factors, rng: np.random.Generator) -> np.ndarray:
    """A family counts as a subject, and its members as the visits."""
    samples, features = SAMPLES[factors.size], rng.integers(FEWEST_FEATURES, MOST_FEATURES + 1)

    def real(count: int, visits: int) -> np.ndarray:
        return proportions(_some_visits(factors.source, count, visits, rng)[..., :features])

    if factors.repeats == "none":
        return real(samples, 1)
    if factors.repeats == "uneven":
        samples = samples * 3 // 2  # About a third of the visits will be missed.
    most = min(6, round(samples / FEWEST_SUBJECTS))
    visits = rng.integers(3, most + 1)
    count = max(FEWEST_SUBJECTS, samples // visits)
    if factors.repeats != "families":
        return real(count, visits)
    # No table has enough families. So relatives each take a share from one further person.
    people = real(count * (visits + 1), 1).reshape(count, visits + 1, -1)
    shared = rng.uniform(0.1, 0.4)
    return (1 - shared) * people[:, 1:] + shared * people[:, :1]
