"""Diversity within samples, under the same subjects and confounders as every other test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from q2_nonlinear.algorithms.fold_changes import Estimates, differences
from q2_nonlinear.analyses.contrasts import Contrast
from q2_patterns.data.decisions import Decision
from q2_patterns.data.normalization import normalize, sample_totals
from q2_patterns.design.significance import benjamini_hochberg
from q2_patterns.inference.feature_tests import linear_tests
from q2_patterns.study import Study

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Shuffling

SHANNON, RICHNESS = "Shannon's index", "number of features"


@dataclass(frozen=True)
class Diversity:
    # By id, a column for each measure that varies. Samples short of the common depth are blank.
    samples: pd.DataFrame
    thinnings: tuple[Decision, ...]

    @classmethod
    def of(cls, study: Study) -> "Diversity":
        thinning = study.at_one_depth("diversity")
        counts = (study.unthinned or study).counts if thinning is None else thinning.reads
        terms = sparse.csr_matrix(normalize("relative", counts), copy=True)
        # In bits, as QIIME 2 gives it.
        terms.data = special.entr(terms.data) / np.log(2)
        measures = {SHANNON: sample_totals(terms), RICHNESS: counts.getnnz(axis=1).astype(float)}
        samples = pd.DataFrame(measures, study.index)
        if thinning is not None:
            samples.loc[thinning.depths < thinning.depths.max()] = np.nan
        samples = samples.loc[:, samples.max() - samples.min() > 1e-9]
        return cls(samples, () if thinning is None else (thinning.decision,))

    def tests(self, contrasts: list[Contrast], shuffling: "Shuffling") -> list[dict[str, Any]]:
        """A row for each measure and contrast, with q-values over a measure's contrasts."""
        if self.samples.empty:
            return []
        deep = self.samples.notna().all(axis="columns").to_numpy()
        parts = [part for contrast in contrasts if (part := contrast.among(deep))]
        rows = pd.DataFrame([row for part in parts for row in self._rows(part, shuffling)])
        if len(contrasts) > 1 and parts:
            by_measure = rows.groupby("measure")["p_value"]
            rows["q_value"] = by_measure.transform(lambda p: benjamini_hochberg(p.to_numpy()))
            rows["test"] += " in " + rows["contrast"]
        return rows.to_dict("records")

    def _rows(self, contrast: Contrast, shuffling: "Shuffling") -> list[dict[str, Any]]:
        values = sparse.csr_matrix(self.samples.to_numpy()[contrast.rows])
        draws, comparison = shuffling.of(contrast.design), contrast.comparison()
        sizes = differences(values, comparison) if comparison else Estimates.blank(values.shape[1])
        lower, upper = sizes.interval()
        measures = self.samples.columns
        table = pd.DataFrame({"test": measures, "measure": measures, "contrast": contrast.name})
        table = table.assign(effect=sizes.effects, lower=lower, upper=upper, kind="diversity")
        p_values = linear_tests(values, draws).p_values
        return table.assign(p_value=p_values, can_tell=draws.can_tell).to_dict("records")
