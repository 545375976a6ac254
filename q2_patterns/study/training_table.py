"""What a model keeps of its training table, to refuse a table that it would misread."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.kinds import ValueKind
from q2_patterns.data.normalization import NORMALIZATIONS, normalize, sample_totals
from q2_patterns.design.privacy import pooled_means
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.study.study import Study

_SERIAL = re.compile(
    r"(asv|[ez]?sv|z?otu|denovo|seq(uence)?|sq|uniq|cluster|bin|mag|new\.(cleanup\.)?referenceotu)"
    r"[ _.-]?\d+(;.*)?",
    re.IGNORECASE,
)
# Open-reference tables number only their rare features, which then matter little.
MOST_READS_WITH_SERIAL_IDS = 0.1
MOST_READS_MISSING = 0.5
# A few samples lack most features by chance, and QIIME 2 drops those from their table.
FEW_SAMPLES, MOST_READS_MISSING_IN_FEW = 10, 0.95
# How far beyond the training samples' totals a typical sample's may lie.
SCALE_FACTOR = 5
DIGESTED_FEATURES = 8


def serial_ids(feature_ids: Sequence[str] | np.ndarray) -> np.ndarray:
    """Which ids only number the features of one run, as ASV1 and Otu0001 do.

    Parameters
    ----------
    feature_ids
        All those of a table.

    Returns
    -------
    np.ndarray
        Of booleans.
    """
    # Bare numbers that are spread thinly are a reference's, such as Greengenes' or NCBI's.
    is_low = [name.isdecimal() and int(name) <= 3 * len(feature_ids) for name in feature_ids]
    is_named = np.array([bool(_SERIAL.fullmatch(name)) for name in feature_ids], dtype=bool)
    return is_named | (np.array(is_low, dtype=bool) & (2 * sum(is_low) > len(feature_ids)))


@stored
@dataclass(frozen=True)
class TrainingTable:
    """It holds no sample's values. The defaults are for a model that knows only its features."""

    feature_ids: np.ndarray
    read_shares: np.ndarray  # Each feature's mean share of a sample; rare ones share one mean.
    value_kind: str | None = None  # A value of `ValueKind`.
    usual_totals: tuple[float, ...] = ()  # Near the 5th and 95th percentiles.
    digests: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_finite("description of the training table", self.read_shares)

    @classmethod
    def of(cls, study: Study) -> "TrainingTable":
        """Describes a training table, with the shares of rare features pooled.

        Parameters
        ----------
        study
            The training samples.

        Returns
        -------
        TrainingTable
        """
        totals = np.quantile(_totals(study), [0.05, 0.95])
        return cls(
            study.feature_ids,
            pooled_means(normalize("relative", abs(study.counts)), study.design),
            study.value_kind.value,
            tuple(float(f"{total:.2g}") for total in totals),
            tuple(sorted(set(sample_digests(study)))),
        )

    def check(
        self,
        study: Study,
        normalization: str,
        *,
        same_feature_ids: bool = False,
        missing_features: str = "error",
        takes_sequences: bool = False,
        found_by_sequence: np.ndarray | None = None,
    ) -> None:
        """Stops if a model of this table would give wrong answers for a study.

        Parameters
        ----------
        study, normalization
            The new samples, and the model's normalisation.
        same_feature_ids, missing_features
            The actions' parameters.
        takes_sequences
            Whether giving sequences would be a cure.
        found_by_sequence
            Which of `feature_ids` have a match in the study, if they were matched by sequence.
        """
        self.require_same_units(study, normalization)
        found = found_by_sequence
        if found is None:
            found = pd.Index(self.feature_ids).isin(study.feature_ids)
            if not same_feature_ids:
                self.require_same_run(study, takes_sequences)
        if missing_features == "error":
            self.require_most_reads(study, found)

    def holds_samples_of(self, study: Study) -> bool:
        """Whether most samples of one table are in the other, which shows that ids agree.

        Parameters
        ----------
        study
            The new samples.

        Returns
        -------
        bool
        """
        digests = set(sample_digests(study))
        shared = len(digests.intersection(self.digests))
        return 2 * shared > min(len(digests), len(self.digests))

    def require_same_run(self, study: Study, takes_sequences: bool = False) -> None:
        """Stops if serial ids may name other sequences in the study.

        Parameters
        ----------
        study
            The new samples.
        takes_sequences
            Whether giving sequences would be a cure.
        """
        at_risk = serial_ids(self.feature_ids) & pd.Index(self.feature_ids).isin(study.feature_ids)
        if self._share(at_risk) <= MOST_READS_WITH_SERIAL_IDS or self.holds_samples_of(study):
            return
        sequences = (
            "give `sequences` with both tables"
            if takes_sequences
            else ("name the features of both tables by their sequences or by the sequences' hashes")
        )
        raise ValueError(
            "These ids only number the features of one run. If this table and the training table "
            "are parts of one table, set `same_feature_ids` (--p-same-feature-ids). Otherwise "
            f"{sequences}, and train again: in another run, ids such as "
            f"{some_of(self.feature_ids[at_risk][:3])} name other sequences."
        )

    def require_same_units(self, study: Study, normalization: str) -> None:
        """Stops if the study is in units that the model would misread.

        Parameters
        ----------
        study, normalization
            The new samples, and the model's normalisation.
        """
        if self.value_kind is None:
            return
        trained, given = ValueKind(self.value_kind), study.value_kind
        total = float(np.median(_totals(study)))
        low, high = self.usual_totals
        if NORMALIZATIONS[normalization].depth_free:
            if given.are_abundances or given == trained:
                return
        elif _may_be_alike(trained, given) and low / SCALE_FACTOR <= total <= high * SCALE_FACTOR:
            return
        raise ValueError(
            "Give a table in the training table's units. "
            f"The model was trained on {trained.value} that sum to between {low:,g} and {high:,g} "
            f"in most samples, with the normalisation {normalization!r}. This table holds "
            f"{given.value} that sum to about {total:,.3g}, which it would misread. Abundances in "
            "any units suit a model that was trained with the normalisation 'relative'."
        )

    def require_most_reads(self, study: Study, found: np.ndarray) -> None:
        """Stops if the study lacks the features that held most of the training reads.

        Parameters
        ----------
        study
            The new samples.
        found
            Which of `feature_ids` it holds.
        """
        is_few = study.sample_ids.size < FEW_SAMPLES
        missing = self._share(~found)
        limit = MOST_READS_MISSING_IN_FEW if is_few else MOST_READS_MISSING
        if missing <= limit or self.holds_samples_of(study):
            return
        largest = np.argsort(-self.read_shares[~found], kind="stable")
        raise ValueError(
            f"None of these samples has {counted((~found).sum(), 'feature')} that held "
            f"{missing:.0%} of the training reads. Give the whole table, processed like the "
            "training table and from the same kind of sample. If those features were looked for "
            "and not found, set `missing_features` to 'absent' (--p-missing-features absent). "
            f"They are {some_of(self.feature_ids[~found][largest])}."
        )

    def _share(self, features: np.ndarray) -> float:
        return float(self.read_shares[features].sum() / (self.read_shares.sum() or 1))


def _may_be_alike(trained: ValueKind, given: ValueKind) -> bool:
    """Amounts can pass for any other abundances, so only their totals can tell."""
    are_abundances = trained.are_abundances and given.are_abundances
    return trained == given or (are_abundances and ValueKind.AMOUNTS in (trained, given))


def _totals(study: Study) -> np.ndarray:
    return sample_totals(abs((study.unthinned or study).counts))


def sample_digests(study: Study) -> list[str]:
    """Of each sample's largest features, so that rescaling, renaming and filtering leave it.

    Parameters
    ----------
    study
        Any samples.

    Returns
    -------
    list of str
        One for each sample.
    """
    study, digests = study.unthinned or study, []
    for start, end in zip(study.counts.indptr, study.counts.indptr[1:], strict=False):
        values, columns = np.abs(study.counts.data[start:end]), study.counts.indices[start:end]
        top = values >= np.sort(values)[-DIGESTED_FEATURES:].min(initial=np.inf)
        ratios = (values[top] / values.max(initial=0)).astype(np.float16).astype(np.float64)
        digests.append(fingerprint(study.feature_ids[columns[top]], ratios)[:16])
    return digests
