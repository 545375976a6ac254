"""The report of `explore`."""

import pandas as pd

from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import clusters as clustering
from q2_nonlinear.reports import pc_corr, separability
from q2_patterns import __version__
from q2_patterns.report import Answer, Section, Stats, Text
from q2_patterns.report.run import cautions, methods_section, record_section


def page(
    scores: Separability, clusters: Clustering, network: PCCorr, taxonomy: pd.Series | None
) -> list[Section]:
    records = scores.record, clusters.record, network.record
    opening = [
        Answer(separability.answer(scores)),
        Stats(separability.stats(scores)),
        Text(clustering.answer(clusters)),
        Text(pc_corr.answer(network)),
        *cautions(*records),
    ]
    paragraph = (
        f"{separability.methods(scores)} {clustering.methods(clusters)} {pc_corr.methods(network)} "
        f"All analyses used q2-patterns {__version__} in QIIME 2."
    )
    cited = [*separability.citations(scores), *clustering.citations(clusters), "ciucci2017"]
    return [
        Section("Answer", opening),
        *separability.sections(scores),
        *_headed(Stats(clustering.stats(clusters)), clustering.sections(clusters)),
        *_headed(Stats(pc_corr.stats(network)), pc_corr.sections(network, taxonomy)),
        record_section(*records),
        methods_section(paragraph, "q2_nonlinear", list(dict.fromkeys(cited))),
    ]


def _headed(stats: Stats, sections: list[Section]) -> list[Section]:
    first, *rest = sections
    return [Section(first.title, [stats, *first.blocks]), *rest]
