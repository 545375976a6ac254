"""The inputs of the reference networks, and small networks made to order."""

import biom
import numpy as np
import pandas as pd
import qiime2

from q2_nonlinear.algorithms.pc_corr import SignedNetwork
from q2_nonlinear.analyses.networks import PCCorr, network_fields
from q2_patterns.study import Record
from tests.support import build, data

NORMALIZATION_OF = {
    "none": "none",
    "DRS": "relative",
    "DCS": "feature-sum",
    "LOG": "log",
    "SQRT": "sqrt",
    "ZSCORE": "zscore",
    "PARETO": "pareto",
}


def run(action, **arguments):
    return build.actions("nonlinear")[action](**arguments)[0]


def moving_pictures_by_genus():
    """Samples x lineages of six ranks."""
    taxonomy = data.taxonomy_artifact("moving-pictures").view(pd.Series)
    genera = taxonomy.map(
        lambda text: ";".join((text.replace(" ", "").split(";") + ["__"] * 6)[:6])
    )
    return data.frame("moving-pictures").T.groupby(genera).sum().T


def reference_study(case):
    """The arguments `table` and `metadata` of a case of pc-corr-cases.tsv."""
    if case.startswith("amir4"):
        frame, column = data.frame("gastric-fluid-amir4"), data.column("gastric-fluid-amir4", "ppi")
    elif case.startswith("mucosa"):
        column = data.column("gastric-mucosa-paroni-sterbini", "group")
        frame = data.frame("gastric-mucosa-paroni-sterbini").drop(columns="F153")
        frame = frame.loc[column.to_series().loc[lambda group: group != "PPI"].index]
    else:
        column = data.column("moving-pictures", "body-site")
        samples = data.metadata("moving-pictures").get_ids(
            f"subject='{case[3:12]}' AND [body-site] IN ('gut', 'tongue')"
        )
        frame = moving_pictures_by_genus().loc[sorted(samples)]
    table = biom.Table(frame.to_numpy().T, list(frame.columns), list(frame.index))
    return {"table": build.table_artifact(table), "metadata": column}


def made_network(loadings, edges=(), tested=(), poles=("case", "control")):
    """`loadings` by id, `edges` as (id, id, weight), and further features that were tested."""
    ids = pd.Index(sorted({*loadings, *tested}), name="id", dtype=object)
    ends = np.array([ids.get_indexer(edge[:2]) for edge in edges], dtype=int).reshape(-1, 2)
    signed = SignedNetwork(
        np.array([loadings.get(feature, 0.0) for feature in ids]),
        ends,
        np.array([edge[2] for edge in edges], dtype=float),
    )
    return PCCorr(
        **network_fields(signed, ids.to_numpy(), poles),
        title="A network",
        summary="It was made to order.",
        record=Record(),
        tested=pd.DataFrame({"abundance": np.linspace(0.1, 0.01, len(ids))}, index=ids),
        sources=(repr(loadings),),
    )


def network_artifact(*arguments, **options):
    return qiime2.Artifact.import_data("PCCorrNetwork", made_network(*arguments, **options))
