"""The findings of `explore`."""

import pandas as pd

from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import clusters as clustering
from q2_nonlinear.reports import pc_corr, separability
from q2_patterns.report import Finding


def findings(
    scores: Separability, clusters: Clustering, network: PCCorr, taxonomy: pd.Series | None
) -> list[Finding]:
    return [
        separability.finding(scores),
        clustering.finding(clusters),
        pc_corr.finding(network, taxonomy),
    ]
