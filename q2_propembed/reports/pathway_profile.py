"""The page of imported pathways."""

import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.report import Finding, Stat, Table
from q2_patterns.runtime.messages import counted
from q2_propembed.reports.interpretation_parts import MEANINGS, pathway_labels


def profile_finding(presence: pd.DataFrame, names: MetadataColumn | None) -> Finding:
    n_features, n_pathways = presence.shape
    holders = presence.sum().astype(int).sort_values(ascending=False, kind="stable")
    testable = int(holders.between(1, n_features - 1).sum())
    table = Table(
        name="pathways",
        title="Features with each pathway",
        data=pd.DataFrame({"name": pathway_labels(holders.index, names), "features": holders})
        .rename_axis("pathway")
        .reset_index(),
        shown=["name", "features"],
        headers={"name": "pathway"},
        meanings=MEANINGS | {"features": "How many features have a count above zero."},
    )
    return Finding(
        answer=f"The profile has {counted(n_pathways, 'pathway')} for "
        f"{counted(n_features, 'feature')}.",
        stats=[
            Stat("Pathways that can be tested", f"{testable:,}", "in some features, but not all"),
            Stat("Distinct profiles", f"{len(presence.drop_duplicates()):,}", "sets of pathways"),
        ],
        lead=[table],
    )
