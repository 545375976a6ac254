"""The finding that describes an embedding."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.report import (
    Download,
    Figure,
    Finding,
    Section,
    Stat,
    plots,
)
from q2_patterns.report.naming import gap_note
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.feature_map import LabelledMap
from q2_propembed.reports.feature_map import map_blocks


def embedding_finding(
    embedding: Embedding, maps: Sequence[LabelledMap], taxonomy: pd.Series | None
) -> Finding:
    n_features, n_properties = embedding.vectors.shape
    size = counted(n_properties, "property", "properties")
    size += f" for each of {counted(n_features, 'feature')}"
    samples = embedding.record.n_samples
    origin = "imported" if samples is None else f"learned from {counted(samples, 'sample')}"
    matching = "by id only" if embedding.sequences is None else "by sequence or by id"
    stats = [Stat("Features", f"{n_features:,}"), Stat("Properties", f"{n_properties:,}")]
    methods = f"An embedding of {size} was {origin}"
    if samples is not None:
        methods += " by fitting GloVe [@pennington2014] to the features' co-occurrence"
    drawn = map_blocks(maps, embedding, taxonomy)
    vectors = Download("embedding.tsv", "Every feature's properties (TSV)", embedding.frame)
    return Finding(
        title="Map of the features",
        answer=(
            f"The embedding has {size}, and was {origin}. Other tables can be matched to it "
            f"{matching}. Its properties have nothing to do with those of any other embedding."
        ),
        record=embedding.record.noting({"embedding fingerprint": embedding.fingerprint}),
        stats=stats,
        lead=[*drawn, *gap_note(embedding.feature_ids, taxonomy), vectors],
        details=[_loss_section(embedding)] if embedding.losses else [],
        methods={"The embedding": f"{methods} [@tataru2020]."},
    )


def _loss_section(embedding: Embedding) -> Section:
    data = pd.DataFrame({"sweep": range(1, len(embedding.losses) + 1), "loss": embedding.losses})
    plot = plots.curves(data, "sweep", "loss", "sweep", "loss", mode="lines+markers")
    figure = Figure(
        name="loss",
        title="Loss by sweep",
        caption="Training has settled where the curve is flat. A lower loss fits co-occurrence "
        "better, which need not mean better predictions.",
        plot=plots.with_layout(plot, yaxis={"rangemode": "tozero"}, height=320),
        data=data,
        meanings={
            "sweep": "One update of every feature's two vectors.",
            "loss": "GloVe's weighted squared error, averaged over the pairs that co-occur.",
        },
    )
    return Section("Training", [figure])
