"""Studies for the further questions of `associate`, in which only some samples have the effect."""

from collections.abc import Callable
from dataclasses import replace

import biom
import numpy as np
import pandas as pd

from benchmarks.calibration.generator.factors import Factors, stream
from benchmarks.calibration.generator.studies import DrawnStudy, draw_study

STUDIES = ("Aarhus", "Bergen", "Cork")


def _affected_in(seed: int, name: str, labels_of: Callable, affected: Callable) -> DrawnStudy:
    """With a further column, and the planted effect only where that column is `affected`."""
    plain, planted = draw_study(seed), draw_study(seed, planted=True)
    labels = labels_of(plain.metadata)
    null, changed = (study.table.to_dataframe(dense=True) for study in (plain, planted))
    is_affected = np.asarray(affected(labels))
    values = pd.concat([null.loc[:, ~is_affected], changed.loc[:, is_affected]], axis=1).fillna(0)
    table = biom.Table(values.to_numpy(), list(values.index), list(values.columns))
    return replace(plain, table=table, metadata=plain.metadata.assign(**{name: labels}))


def _dealt(seed: int, names: tuple[str, ...]) -> Callable[[pd.DataFrame], pd.Series]:
    """Whole subjects are dealt out in the order of their outcomes, so that each name gets all."""

    def labels_of(metadata: pd.DataFrame) -> pd.Series:
        subjects = metadata.drop_duplicates("subject")
        subjects = subjects.sample(frac=1, random_state=stream(seed, "dealing"))
        in_order = subjects.sort_values("outcome", kind="stable")["subject"]
        return metadata["subject"].map(pd.Series(np.resize(names, in_order.size), in_order))

    return labels_of


def with_a_modifier(seed: int, planted: bool) -> DrawnStudy:
    """The null has the same effect in both sexes."""
    affected = ["female"] if planted else ["female", "male"]
    sexes = _dealt(seed, ("female", "male"))
    return _affected_in(seed, "modifier", sexes, lambda sex: sex.isin(affected))


def with_studies(seed: int, planted: bool) -> DrawnStudy:
    """The null has a real effect in one study of three."""
    affected = STUDIES if planted else STUDIES[:1]
    return _affected_in(seed, "studies", _dealt(seed, STUDIES), lambda study: study.isin(affected))


def over_time(seed: int, planted: bool) -> DrawnStudy:
    """A planted effect is absent at each subject's first visit."""

    def days(metadata: pd.DataFrame) -> pd.Series:
        return 7.0 * metadata.groupby("subject").cumcount()

    return _affected_in(seed, "time", days, lambda day: (day > 0) & planted)


def is_followed(factors: Factors) -> bool:
    repeated = factors.repeats in ("even", "uneven") and factors.subjects == "given"
    return repeated and factors.course != "crossover"


def lineages_of(feature_ids: list[str]) -> pd.Series:
    """Neighbours in the table share a genus, a family and an order."""
    lineages = [
        f"k__Bacteria; o__Order{n // 36}; f__Family{n // 12}; g__Genus{n // 3}"
        for n in range(len(feature_ids))
    ]
    return pd.Series(lineages, feature_ids)
