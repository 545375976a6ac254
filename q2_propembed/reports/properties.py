"""The findings that show embedded samples, and how well their features matched."""

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Figure, Finding, Section, Stat, Table, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.naming import gap_note
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.matching import Matches
from q2_propembed.analyses.properties import Properties

SAMPLE_MEANINGS = {
    "matched_reads": "The share of the sample's reads that are in matched features.",
    "matched_features": "The share of the sample's features that matched.",
}
FEATURE_MEANINGS = {
    "matches": "How many known features tie as its best match and share its reads; 0 if none.",
    "identity": "Matching columns over all columns of the overlap. Blank if not by sequence.",
    "first_match": "The id of the first of those known features.",
    "share_of_reads": "The feature's mean share of a sample's reads.",
}


def properties_finding(properties: Properties, colorings: pd.DataFrame | None) -> Finding:
    samples = properties.samples
    scatter = scatter_widget(
        "properties",
        "Samples on two properties",
        samples,
        colorings,
        caption="The full table, under Columns, has every property. For a map of all of them at "
        "once, ordinate the output of `property-distances`.",
    )
    return Finding(
        answer=(
            f"Each of {counted(len(samples), 'sample')} is described by "
            f"{counted(samples.shape[1], 'property', 'properties')}."
        ),
        record=properties.record.noting(
            {"embedding fingerprint": properties.embedding_fingerprint}
        ),
        lead=[scatter],
        methods=(
            "Each sample's properties were the sums of its features' embedding vectors, weighted "
            "by transformed abundance [@tataru2020]."
        ),
    )


def matches_finding(matches: Matches, taxonomy: pd.Series | None) -> Finding:
    reads, n_features = matches.samples["matched_reads"], len(matches.features)
    matched = f"{matches.matched_features:,} of {counted(n_features, 'feature')}"
    held = f"{text.percent(matches.median_reads)} of the reads in the median sample"
    by_sequence = matches.features["identity"].notna().any()
    way = (
        "by aligning their sequences with VSEARCH [@rognes2016]" if by_sequence else "by their ids"
    )
    table = _features_table(matches, taxonomy)
    return Finding(
        answer=f"{matched} matched, and they hold {held}.",
        record=matches.record,
        stats=[
            Stat("Matched reads", text.percent(matches.median_reads), "in the median sample"),
            Stat("Worst sample", text.percent(reads.min()), str(reads.idxmin())),
            Stat("Matched features", text.percent(matches.matched_features / n_features), "of all"),
        ],
        lead=[_reads_figure(matches)],
        sections=[Section("Features", [table, *gap_note(matches.features.index, taxonomy)])],
        methods=f"In all, {matched} were matched {way}. They held {held}.",
    )


def _reads_figure(matches: Matches) -> Figure:
    trace = {"type": "histogram", "x": matches.samples["matched_reads"].clip(upper=1 - 1e-9)}
    trace |= {"xbins": {"start": 0, "end": 1, "size": 0.02}, "marker": {"color": plots.BLUE}}
    layout = {
        "xaxis": plots.axis("matched share of the sample's reads", range=[0, 1], tickformat=".0%"),
        "yaxis": plots.axis("samples"),
        "height": 300,
    }
    return Figure(
        name="matched-reads",
        title="Matched reads by sample",
        caption="The reads of features without a match play no part in any later step.",
        plot=Plot([trace], layout),
        data=matches.samples,
        meanings=SAMPLE_MEANINGS,
    )


def _features_table(matches: Matches, taxonomy: pd.Series | None) -> Table:
    features = matches.features.sort_values("share_of_reads", ascending=False, kind="stable")
    features = features.sort_values("matches", key=lambda ties: ties > 0, kind="stable")
    return Table(
        name="matched-features",
        title="Each feature's match",
        caption="Unmatched features come first, the most abundant on top.",
        data=features.assign(name=feature_names(features.index, taxonomy)),
        shown=["name", "share_of_reads", "matches", "identity"],
        formats={"share_of_reads": text.percent},
        hover={"name": "id"},
        meanings=FEATURE_MEANINGS,
    )
