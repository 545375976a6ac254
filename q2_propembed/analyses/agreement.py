"""The properties that point to the same class in several cohorts."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_patterns.runtime.messages import counted, listed, some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record
from q2_propembed.algorithms.association_tests import agreed, agreement_test
from q2_propembed.analyses.associations import VERDICT, AssociationScores
from q2_propembed.analyses.embedding import require_one_embedding
from q2_propembed.analyses.pathways import PathwayCorrelations


@dataclass(frozen=True)
class AgreementNotes:
    rule: str  # What counted as agreeing, in words.


@stored
@dataclass(frozen=True)
class CohortAgreement:
    properties: pd.DataFrame  # By property, in the embedding's order.
    cohort_scores: pd.DataFrame  # Properties x cohorts.
    null_maxima: np.ndarray
    pathways: pd.DataFrame | None
    leaders: pd.DataFrame
    positive_class: str
    other_class: str
    fingerprint: str
    record: Record
    drivers: pd.DataFrame | None = None
    classes: Record | None = None  # Those of all the cohorts, with the first one's reference.

    def __post_init__(self) -> None:
        require_columns(self.properties, "properties", *VERDICT)
        require_columns(self.leaders, "leaders", "property", "end", "feature")
        if self.pathways is not None:
            require_columns(self.pathways, "pathways", "pathway", "tied_to", "n_properties")


def agreement_of(
    cohorts: dict[str, AssociationScores],
    correlations: PathwayCorrelations | None,
    min_score: float,
    max_p: float,
    min_properties: int,
) -> CohortAgreement:
    _require_separate_cohorts(cohorts)
    first = next(iter(cohorts.values()))
    require_one_embedding(r.fingerprint for r in (*cohorts.values(), correlations) if r is not None)
    signs = {name: _sign(cohort, first) for name, cohort in cohorts.items()}
    scores, z = (
        pd.DataFrame({name: signs[name] * c.properties[key] + 0 for name, c in cohorts.items()})
        for key in ("score", "z")
    )
    nulls = [signs[name] * cohort.null_z for name, cohort in cohorts.items()]
    p_values, null_maxima = agreement_test(z.to_numpy().T, nulls)
    record = _record(cohorts)
    p_values = p_values.clip(min=record.least_p)
    contrast = _contrast(cohorts, signs)
    properties = _verdicts(scores, z, p_values, contrast, min_score, max_p)
    pathways = None
    if correlations is not None:
        pathways = _tied_pathways(properties, correlations, contrast, min_properties)
    size = f" and a size of at least {min_score:g}" if min_score else ""
    test = f", and p ≤ {max_p:g} in a rank test" if max_p < 1 else ""
    rule = f"scores of one sign{size} in every cohort{test}"
    record = record.noting(
        {"agreement": rule, "embedding fingerprint": first.fingerprint},
        parameters=AgreementNotes(rule),
    )
    return CohortAgreement(
        properties,
        scores,
        null_maxima,
        pathways,
        first.leaders,
        *contrast,
        first.fingerprint,
        record,
        _shared_drivers(cohorts, signs, contrast),
        _pooled_classes([cohort.record for cohort in cohorts.values()]),
    )


def _require_separate_cohorts(cohorts: dict[str, AssociationScores]) -> None:
    if len(cohorts) < 2:
        raise ValueError("Agreement needs the `associations` of at least two cohorts.")
    for (name, one), (other_name, other) in itertools.combinations(cohorts.items(), 2):
        if shared := len(set(one.sample_digests) & set(other.sample_digests)):
            raise ValueError(
                f"{name!r} and {other_name!r} have {counted(shared, 'sample')} in common, so they "
                "would agree even on noise. Give each cohort once, and each sample in one cohort."
            )


def _sign(cohort: AssociationScores, first: AssociationScores) -> int:
    """-1 if the cohort sets its classes against each other the other way round."""
    if cohort.positive_class == first.positive_class or cohort.other_class == first.other_class:
        return 1
    if cohort.positive_class == first.other_class or cohort.other_class == first.positive_class:
        return -1
    raise ValueError(
        "The cohorts' directions cannot be matched. Spell the shared class alike in the metadata "
        "of both, and fit them again. One cohort compares "
        f"{some_of([first.positive_class, first.other_class])} and another "
        f"{some_of([cohort.positive_class, cohort.other_class])}."
    )


def _contrast(cohorts: dict[str, AssociationScores], signs: dict[str, int]) -> tuple[str, str]:
    """Each side by all its names, such as 'CD or UC' against 'control'."""
    pairs = [(c.positive_class, c.other_class)[:: signs[name]] for name, c in cohorts.items()]
    positive, other = (dict.fromkeys(side) for side in zip(*pairs, strict=True))
    if both := [name for name in positive if name in other]:
        raise ValueError(
            "The cohorts do not share a contrast. Combine only cohorts that set their classes "
            f"against the same one. These put {some_of(both)} on both sides."
        )
    return " or ".join(positive), " or ".join(other)


def _pooled_classes(records: list[Record]) -> Record:
    sizes = sum((Counter(record.class_sizes) for record in records), Counter[str]())
    first = records[0]
    return Record(
        column=first.column, class_sizes=dict(sizes), reference_class=first.reference_class
    )


def _side_of(signs: np.ndarray, positive: str, other: str) -> np.ndarray:
    return np.array(["", positive, other], dtype=object)[np.sign(signs).astype(int)]


def _shared_drivers(
    cohorts: dict[str, AssociationScores], signs: dict[str, int], contrast: tuple[str, str]
) -> pd.DataFrame | None:
    """The features that drive a property the same way in every cohort, by their least part."""
    tables = []
    for name, cohort in cohorts.items():
        if cohort.drivers is None:
            return None
        toward = np.where(cohort.drivers["higher_in"] == cohort.positive_class, 1, -1) * signs[name]
        tables.append(cohort.drivers.assign(higher_in=_side_of(toward, *contrast)))
    parts = pd.concat(tables).groupby(["property", "feature", "higher_in"])["contribution"]
    least = parts.min()[parts.size() == len(cohorts)]
    return least.sort_values(ascending=False, kind="stable").reset_index()


def _verdicts(
    scores: pd.DataFrame,
    z: pd.DataFrame,
    p_values: np.ndarray,
    contrast: tuple[str, str],
    min_score: float,
    max_p: float,
) -> pd.DataFrame:
    score, agreed_z = agreed(scores.to_numpy().T), agreed(z.to_numpy().T)
    # A difference against the forests' direction is no support for it.
    supported = np.where(score * agreed_z > 0, p_values, 1) <= max_p
    significant = supported & (score != 0) & (np.abs(score) >= min_score)
    columns = {
        "score": score,
        "higher_in": _side_of(np.where(significant, score, agreed_z), *contrast),
        "z": agreed_z,
        "p_value": p_values,
        "significant": significant,
    }
    return pd.DataFrame(columns, index=scores.index)


def _tied_pathways(
    properties: pd.DataFrame,
    correlations: PathwayCorrelations,
    contrast: tuple[str, str],
    min_properties: int,
) -> pd.DataFrame:
    """Pathways by how many agreed properties tie them to a class, and how many to the other."""
    scores = properties.loc[properties["significant"], "score"]
    pairs = correlations.links.significant
    pairs = pairs[pairs["property"].isin(scores.index)]
    toward = _side_of(pairs["r"].to_numpy() * scores[pairs["property"]].to_numpy(), *contrast)
    totals = pairs["pathway"].value_counts()
    rows = [
        (pathway, tied_to, len(names), totals[pathway] - len(names), ", ".join(names))
        for (pathway, tied_to), names in pairs.assign(to=toward).groupby(["pathway", "to"]).property
        if len(names) >= min_properties
    ]
    columns = ["pathway", "tied_to", "n_properties", "n_opposed", "properties"]
    table = pd.DataFrame(rows, columns=columns).astype({"n_properties": int, "n_opposed": int})
    return table.sort_values("n_properties", ascending=False, kind="stable", ignore_index=True)


def _record(cohorts: dict[str, AssociationScores]) -> Record:
    """One line for each cohort, and every caution of theirs."""
    records = [cohort.record for cohort in cohorts.values()]
    record = Record(
        least_p=max(own.least_p for own in records),
        descriptive=any(own.descriptive for own in records),
    )
    for name, cohort in cohorts.items():
        own = cohort.record
        sizes = ", ".join(f"{label} ({size:,})" for label, size in own.class_sizes.items())
        if own.n_subjects is None:
            sizes += "; no subjects given, so every sample was taken as independent"
        else:
            sizes += f"; {counted(own.n_subjects, 'subject')}"
        if own.confounders:
            sizes += f"; allowing for {listed(table.column for table in own.confounders)}"
        cautions = list(own.cautions)
        if own.depth is not None and own.depth.confounded:
            cautions.append("Read depth alone tells the classes apart, and was not matched.")
        record = record.noting(
            {f"cohort {name}": sizes},
            cautions=[f"{name}: {caution}" for caution in cautions],
            left_out=[replace(g, reason=f"{g.reason} ({name})") for g in own.left_out],
        )
    return record
