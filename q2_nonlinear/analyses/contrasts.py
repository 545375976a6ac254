"""Each class against the reference, on values that are relative to the typical feature."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from scipy import sparse

from q2_nonlinear.algorithms import fold_changes
from q2_nonlinear.algorithms.fold_changes import Comparison
from q2_patterns.data.labels import natural_order
from q2_patterns.data.normalization import normalize
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg
from q2_patterns.inference.feature_tests import chi_square_tests
from q2_patterns.study import Study
from q2_patterns.study.thinning import Thinning

# The share of the samples from which a feature counts as common.
COMMON = 0.1
# With fewer common features none is typical, and changes are those of proportions.
FEWEST_FOR_A_TYPICAL = 5


class Scale(Enum):
    """What a table's values are to the tests of single features."""

    SHARES = "shares"
    AMOUNTS = "amounts"  # Their totals are real, so nothing is divided.
    TRANSFORMED = "transformed"  # They have differences, and no fold changes.

    @classmethod
    def of(cls, study: Study, normalization: str) -> "Scale":
        if study.kind.totals_are_real or study.kind.are_logs:
            return cls.AMOUNTS
        return cls.SHARES if normalization == "relative" else cls.TRANSFORMED

    def values(self, study: Study) -> sparse.csr_matrix:
        if self is Scale.SHARES:
            return sparse.csr_matrix(normalize("relative", study.counts))
        values = study.counts.copy()
        if study.kind.are_logs:
            values.data = np.exp2(values.data)
        return values


@dataclass(frozen=True)
class Contrast:
    """One class and the reference, alone; or all samples along a number."""

    name: str
    # Where a positive and a negative size are higher.
    poles: tuple[str, str]
    rows: np.ndarray  # Of the study.
    design: Design  # Of those rows. Its one tested column rises with `predictor`.
    predictor: np.ndarray  # Sizes are per unit of it.

    def among(self, kept: np.ndarray) -> "Contrast | None":
        """With the samples of the study that `kept` marks. None if those hold only one side."""
        own = np.flatnonzero(kept[self.rows])
        if np.unique(self.predictor[own]).size < 2:
            return None
        design, predictor = self.design.take(own), self.predictor[own]
        return replace(self, rows=self.rows[own], design=design, predictor=predictor)

    def comparison(self) -> Comparison | None:
        return Comparison.in_design(self.predictor, self.design)


def contrasts_of(study: Study) -> list[Contrast]:
    """In the natural order of the classes."""
    design = study.design
    if design.numeric:
        column, numbers = str(study.record.column), design.labels
        scores = (numbers - numbers.mean()) / numbers.std(ddof=1)
        poles = f"high {column}", f"low {column}"
        return [Contrast(column, poles, np.arange(design.size), design, scores)]
    reference = design.class_names[design.classes.reference]
    others = [name for name in natural_order(design.class_names) if name != reference]
    return [_against(name, reference, design) for name in others]


def _against(name: str, reference: str, design: Design) -> Contrast:
    code = design.class_names.index(name)
    rows = np.flatnonzero(np.isin(design.labels, (code, design.classes.reference)))
    in_class = (design.labels[rows] == code).astype(np.int64)
    pair = replace(design.take(rows), outcome=Classes((reference, name), in_class, (1, 0)))
    return Contrast(name, (name, reference), rows, pair, in_class.astype(float))


@dataclass(frozen=True)
class Thinned:
    """What the record needs of a `Thinning`, whose reads would only take up memory."""

    kept: float
    method: str

    @classmethod
    def of(cls, thinning: Thinning) -> "Thinned":
        return cls(thinning.kept, thinning.decision.method)


@dataclass(frozen=True)
class Scaled:
    """A contrast's samples x features, as they are tested, sized and drawn."""

    contrast: Contrast
    values: sparse.csr_matrix
    # As in "CD against control", if the study has other comparisons.
    label: str = ""
    # Any thinning to match the reads of its samples, and then those of the typical feature.
    for_depth: Thinned | None = None
    for_blooms: Thinned | None = None


def scaled_for(contrast: Contrast, study: Study, scale: Scale, label: str) -> Scaled:
    """Shares are scaled so that the typical feature is the same in every sample.

    A contrast of only some samples has its depths matched among those alone, so that a shallow
    third class costs it nothing.
    """
    rows, for_depth, for_blooms = contrast.rows, None, None
    if scale is not Scale.SHARES:
        return Scaled(contrast, scale.values(study)[rows])
    read_values = None if study.read_values is None else study.read_values[rows]
    own = replace(study, counts=study.counts[rows], read_values=read_values, design=contrast.design)
    if rows.size < study.design.size and (thinning := own.matched("the tests of single taxa")):
        own = replace(own, counts=thinning.reads, read_values=np.ones(rows.size))
        for_depth = Thinned.of(thinning)
    proportions = scale.values(own)
    sizes = _typical_sizes(proportions, contrast)
    # A bloom leaves fewer reads for all the rest, which then go unseen as in a shallower sample.
    purpose = "the tests of single taxa, with depth counted in reads of the typical feature"
    if thinning := own.matched(purpose, sizes=sizes):
        proportions, sizes, for_blooms = thinning.reads, thinning.depths, Thinned.of(thinning)
    values = sparse.csr_matrix(sparse.diags(1 / sizes) @ proportions)
    return Scaled(contrast, values.sorted_indices(), label, for_depth, for_blooms)


def _typical_sizes(proportions: sparse.csr_matrix, contrast: Contrast) -> np.ndarray:
    """How many times its usual proportion the typical feature has in each sample."""
    predictor = contrast.predictor
    common = proportions[:, proportions.getnnz(axis=0) >= COMMON * predictor.size]
    if common.shape[1] < FEWEST_FOR_A_TYPICAL:
        return np.ones(predictor.size)
    sizes, above = fold_changes.median_quotients(common), predictor > predictor.mean()
    # A sample's median still leans a little towards the features that do change.
    shared = (common[above].getnnz(axis=0) > 0) & (common[~above].getnnz(axis=0) > 0)
    enough = shared.sum() >= max(FEWEST_FOR_A_TYPICAL, shared.size / 2)
    scaled = sparse.csr_matrix(sparse.diags(1 / sizes) @ common)
    if enough and _any_changes(scaled, contrast.design) and (comparison := contrast.comparison()):
        changes = fold_changes.changes_of_means(scaled[:, shared], comparison)
        sizes *= 2 ** (changes.typical() * predictor)
    # The reference keeps its level, so that all contrasts can be drawn on one axis.
    return sizes / np.exp(np.log(sizes[~above]).mean())


def _any_changes(values: sparse.csr_matrix, design: Design) -> bool:
    """Whether some feature's ranks follow the outcome, by the chi-square tail.

    The correction for features that change reads the labels, and draws do not repeat it. Where
    nothing changes it is only noise, which would shift all features at once and pass for findings.
    """
    _, p_values = chi_square_tests(values, design)
    return bool(benjamini_hochberg(p_values).min() <= SIGNIFICANT)
