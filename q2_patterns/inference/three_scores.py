"""Three views of a feature: its ranks, its presence, and its ranks where it is present.

In a table of mostly zeros, ranks say little more than presence does, and miss a feature that is as
common as ever but four times as abundant. The sum of the three squared scores sees both. Their
maximum finds more planted changes, but more of its real findings turn round in other samples.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from q2_patterns.design.frame import Frame


class ThreeScores:
    """The scores of every feature against what a frame tests.

    Parameters
    ----------
    ranks
        Samples x features, from `mid_ranks`. Zero means absent, unless the feature has negative
        values too.
    frame
        The subjects and confounders to allow for.
    """

    def __init__(self, ranks: sparse.csr_matrix, frame: Frame) -> None:
        self._frame, features, count = frame, ranks.indices, ranks.shape[1]
        can_be_absent = np.bincount(features, ranks.data < 0, count) == 0
        carriers = np.maximum(np.bincount(features, minlength=count), 1)
        # A feature's ranks are its presence times this mean, plus its ranks among carriers.
        self._means = can_be_absent * np.bincount(features, ranks.data, count) / carriers
        self._presence, self._among = (
            sparse.csr_matrix((data, features, ranks.indptr), ranks.shape)
            for data in (1.0 * can_be_absent[features], ranks.data - self._means[features])
        )
        variances = np.array([frame.variances(v) for v in (ranks, self._presence, self._among)])
        self._scales = 1 / np.sqrt(np.where(variances > 0, variances, np.inf))

    def joined(self) -> sparse.csr_matrix:
        """Samples x features: one column whose score is the sum of the feature's three."""
        of_ranks, of_presence, of_among = self._scales
        presence = self._presence @ sparse.diags(of_ranks * self._means + of_presence)
        return presence + self._among @ sparse.diags(of_ranks + of_among)

    def slopes(self) -> np.ndarray:
        """Features x tested columns. The sign is the feature's direction, on every page."""
        return self._frame.slopes(self.joined()).round(9)

    def statistics(
        self, features: np.ndarray, weights: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Prepares the sum of the squared scores, for `pooled_tests`.

        Parameters
        ----------
        features
            The columns to test.
        weights
            One for each of those. They multiply the statistics.

        Returns
        -------
        Callable
            From contrasts (draws x rows x columns) to statistics (draws x features).
        """
        means = self._means[features, None]
        both = sparse.hstack([self._presence[:, features], self._among[:, features]], "csr")
        products = self._frame.products(both)
        scales = (weights * self._scales[:, features] ** 2)[:, :, None]

        def summed(contrasts: np.ndarray) -> np.ndarray:
            count, _, n_columns = contrasts.shape
            presence, among = np.split(products(contrasts), 2)
            squares = scales[0] * (means * presence + among) ** 2
            squares += scales[1] * presence**2
            squares += scales[2] * among**2
            return squares.reshape(features.size, count, n_columns).sum(axis=2).T

        return summed
