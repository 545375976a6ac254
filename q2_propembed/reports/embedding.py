"""The sections that show an embedding."""

import pandas as pd

from q2_patterns.report import Answer, Download, Figure, Section, Stat, Stats, plots, text
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.embedding import Embedding


def embedding_sections(embedding: Embedding, maps: Section) -> list[Section]:
    return [
        _answer_section(embedding),
        maps,
        *([_loss_section(embedding)] if embedding.losses else []),
        record_section(embedding.record.noting({"fingerprint": embedding.fingerprint})),
    ]


def _answer_section(embedding: Embedding) -> Section:
    features, properties = embedding.vectors.shape
    samples = embedding.record.n_samples
    origin = "imported" if samples is None else f"learned from {counted(samples, 'sample')}"
    matching = "by id only" if embedding.sequences is None else "by sequence or by id"
    answer = Answer(
        f"{counted(properties, 'property', 'properties')} for each of "
        f"{counted(features, 'feature')}, {origin}. Other tables can be matched to it {matching}. "
        "Its properties have nothing to do with those of any other embedding."
    )
    stats = [Stat("Features", f"{features:,}"), Stat("Properties", f"{properties:,}")]
    if embedding.losses:
        sweeps = f"after {counted(len(embedding.losses), 'sweep')}"
        stats.append(Stat("Loss", text.number(embedding.losses[-1]), sweeps))
    vectors = Download("embedding.tsv", "Every feature's properties (TSV)", embedding.frame)
    return Section("Answer", [answer, Stats(stats), *cautions(embedding.record), vectors])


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
