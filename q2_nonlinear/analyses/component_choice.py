"""Scans the components of a study, and chooses the one that a PC-corr network is built on."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms import component_scan
from q2_nonlinear.algorithms.component_scan import Poles
from q2_nonlinear.analyses.networks import OF_SAMPLES
from q2_patterns.data.normalization import Matrix, varying
from q2_patterns.design.shuffles import Shuffles
from q2_patterns.design.significance import TIE
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Study


@dataclass(frozen=True)
class ComponentSettings:
    normalizations: Sequence[str] = ("log-relative",)
    centerings: Sequence[bool] = (True,)
    component: int | str = "auto"
    n_components: int = 5


class ClassTarget:
    """What a component should follow: classes, in the order in which they count as positive."""

    measure = "auc"

    def __init__(self, study: Study) -> None:
        self.labels, self.shown = study.classes.codes.astype(np.uint8), study.classes.values
        self._order = study.design.classes.positive_order

    def measures(self, scores: np.ndarray) -> dict:
        """The paper's figures for one component, as plain means over pairs of classes."""
        from q2_nonlinear.algorithms.psi import mean_measures

        auc, aupr, _, p_value = mean_measures(scores, self.labels, self._order)
        return {"auc": auc, "aupr": aupr, "mann_whitney_p": p_value}

    def poles(self, scores: np.ndarray) -> tuple[Poles, tuple[str, str]]:
        poles = component_scan.class_poles(scores, self.labels, self._order)
        return poles, (self.shown[poles.high][0], self.shown[poles.low][0])


class NumberTarget:
    """What a component should follow: a numeric outcome."""

    measure = "spearman"

    def __init__(self, study: Study) -> None:
        self.labels = self.shown = study.design.labels
        self._column = study.record.column

    def measures(self, scores: np.ndarray) -> dict:
        return component_scan.numeric_measures(scores, self.labels)

    def poles(self, scores: np.ndarray) -> tuple[Poles, tuple[str, str]]:
        names = f"high {self._column}", f"low {self._column}"
        return component_scan.numeric_poles(scores, self.labels), names


ComponentTarget: TypeAlias = ClassTarget | NumberTarget


@dataclass(frozen=True)
class ComponentChoice:
    rows: pd.DataFrame  # As `ComponentScan.rows`.
    null_maxima: np.ndarray
    shuffles: Shuffles
    loadings: np.ndarray
    scores: np.ndarray

    @property
    def chosen(self) -> pd.Series:
        return self.rows[self.rows["chosen"]].iloc[0]


def tested_values(study: Study, normalization: str) -> tuple[Matrix, np.ndarray]:
    """The normalised values, free of the confounders, of the features that vary; and those."""
    values = study.normalized(normalization)
    varies = varying(values)
    if study.design.adjusted:
        # Otherwise the leading components, and the edges, would be those of a site or of age.
        values, confounders = dense(values, copies=4), study.design.confounders
        left, means = confounders.residuals(values), values.mean(axis=0)
        varies &= left.std(axis=0) > 1e-9 * values.std(axis=0)
        values = left + means
    if not varies.any():
        raise ValueError(
            f"No feature varies after the normalisation {normalization!r}: the samples differ "
            "only in their totals. Give a table with samples that differ."
        )
    return (values if varies.all() else values[:, varies]), varies


def choose_component(
    study: Study,
    outcome: ComponentTarget,
    scan: ComponentSettings,
    permutations: int,
    random_state: int,
    n_jobs: int | str,
) -> ComponentChoice:
    """The best of the scanned components, or of those with the number `component`."""
    design, component = study.design, scan.component
    tested = design.take(design.frame.samples)
    shuffles = tested.shuffles(permutations, seeded(random_state, "shuffles"))
    count = scan.n_components if isinstance(component, str) else max(component, scan.n_components)
    described, loadings, scores = [], [], []
    for normalization, centered in itertools.product(scan.normalizations, scan.centerings):
        found = leading_components(tested_values(study, normalization)[0], centered, count, n_jobs)
        described += [(normalization, centered, *pair) for pair in enumerate(found.explained, 1)]
        loadings += list(found.loadings.T)
        scores += list(found.scores.T)
    rows = pd.DataFrame(described, columns=["normalization", "centered", "component", "explained"])
    allowed = (rows["component"] == component).to_numpy() | (component == "auto")
    if not allowed.any():
        raise ValueError(
            f"`component` is {component}, and this table has only "
            f"{counted(rows['component'].max(), 'component')}. Choose one of those, or 'auto'."
        )

    settled = component_scan.settle_ties(np.column_stack(scores))
    test = component_scan.compare_with_shuffles(
        np.round(design.frame.gather @ settled, 10),
        tested.labels,
        shuffles,
        n_jobs,
        design.adjusted,
    )
    best = int(np.argmax(allowed & (test.competing >= test.competing[allowed].max() - TIE)))
    measures = pd.DataFrame([outcome.measures(column) for column in settled.T])
    if design.frame.size < design.even_rows.size:
        measures[OF_SAMPLES] = measures[outcome.measure]
    measures[outcome.measure] = test.statistics
    rows = rows.join(measures).assign(
        own_p_value=test.own_p_values, p_value=test.corrected_p_values, chosen=rows.index == best
    )
    null_maxima = test.centers[best] + test.spreads[best] * test.null_maxima
    return ComponentChoice(rows, null_maxima, shuffles, loadings[best], scores[best])
