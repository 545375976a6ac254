"""The finding of a PC-corr network: what it holds, and the evidence for its component."""

import pandas as pd

from q2_nonlinear.analyses.networks import OF_SAMPLES, ComponentScan, PCCorr
from q2_nonlinear.reports import signed_networks
from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.report import Block, Figure, Finding, Row, Section, Stat, Table, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.runtime.messages import counted

COUNT_TICKS = [step * 10**power for power in range(7) for step in (1, 3)]
MEASURES = {"auc": "AUROC", "spearman": "Spearman's correlation"}
SPELLED_OUT = {"auc": "area under the ROC curve", "spearman": "Spearman correlation"}
SCAN_MEANINGS = {
    "normalization": "How the values were transformed.",
    "centered": "Whether features were centred before the PCA.",
    "component": "The principal component.",
    "explained": "Its share of the total sum of squares.",
    "auc": "The area under the ROC curve of its scores, as a mean over pairs of classes.",
    "aupr": "The area under their precision-recall curve, likewise.",
    "mann_whitney_p": "The paper's p-value, likewise. It ignores the scan and the subjects.",
    "spearman": "Spearman's correlation of its scores with the outcome.",
    "pearson": "Pearson's correlation, in the same direction.",
    OF_SAMPLES: "The same measure for the samples. The tested one is for the subjects' means.",
    "own_p_value": "By shuffles, for this component alone. Valid only if it was fixed in advance.",
    "p_value": "By shuffles, corrected for choosing among all these rows.",
    "chosen": "Whether the network is built on it.",
}


def finding(network: PCCorr, taxonomy: pd.Series | None) -> Finding:
    scan = network.scan
    assert scan is not None
    may_follow = scan.verdict == "follows" or hardly_tells(network.record)
    named = signed_networks.heaviest_named(network, taxonomy) if may_follow else ""
    figures = [signed_networks.loading_figure(network, taxonomy), _scores(network, scan)]
    return Finding(
        title="The network of features",
        answer=" ".join(filter(None, (_verdict(network, scan), named, network.summary))),
        record=network.record,
        stats=[*signed_networks.stats(network), *_stats(scan)],
        numbers=_numbers(scan),
        lead=signed_networks.drawing(network, taxonomy),
        sections=[Section("The network's component", [Row(figures)])],
        trust=[signed_networks.HOW_TO_READ] if len(network.nodes) else [],
        details=[Section("The choice of component and cut-off", _choice(network, scan))],
        methods=_methods(network, scan),
    )


def _verdict(network: PCCorr, scan: ComponentScan) -> str:
    chosen, record = scan.chosen, network.record
    component = f"Principal component {chosen['component']}"
    score = f"{MEASURES[scan.measure]} {text.score(chosen[scan.measure])}"
    if OF_SAMPLES in chosen:
        score += f" for the subjects' means, and {text.score(chosen[OF_SAMPLES])} for the samples"
    if scan.verdict != "follows" and hardly_tells(record):
        return f"Against {record.column}, {component.lower()} has {score}. {cannot_tell(record)}"
    evidence = (
        f"{record.column}{allowing_for(record)} ({score}; {text.p_value(chosen['p_value'])}, "
        f"corrected for a choice among {counted(len(scan.rows), 'component')})"
    )
    if scan.verdict == "follows":
        return f"{component} follows {evidence}."
    return f"{component} does not clearly follow {evidence}, so its network may have another cause."


def _stats(scan: ComponentScan) -> list[Stat]:
    chosen, measure = scan.chosen, MEASURES[scan.measure]
    chance = f"the best by chance averages {text.score(scan.null_maxima.mean())}"
    label = f"{measure} of subjects' means" if OF_SAMPLES in chosen else measure
    stats = [Stat(label, text.score(chosen[scan.measure]), chance)]
    if unadjusted := scan.unadjusted:
        # Its score is not given, since it can be of subjects' means where the other is of samples.
        p_value = text.p_value(unadjusted.p_value)
        stats.append(Stat("Without the confounders", p_value, "for the best component"))
    return stats


def _numbers(scan: ComponentScan) -> dict[str, float]:
    measure = MEASURES[scan.measure]
    numbers = {f"Mean {measure} of the best component, by chance": scan.null_maxima.mean()}
    if unadjusted := scan.unadjusted:
        numbers["p-value of the best component, without the confounders"] = unadjusted.p_value
    return numbers


def _methods(network: PCCorr, scan: ComponentScan) -> str:
    chosen = scan.chosen
    adjusted = ", from which the confounders had been regressed out" if scan.unadjusted else ""
    averaged = ", for the subjects' mean scores," if OF_SAMPLES in chosen else ""
    return (
        f"A PC-corr network [@ciucci2017] was built at a cut-off of {scan.cutoffs['cutoff'][0]:g} "
        f"on component {chosen['component']} of "
        f"{'a centred' if chosen['centered'] else 'an uncentred'} principal component analysis of "
        f"the values, taken as {NORMALIZATIONS[chosen['normalization']].description}{adjusted}. "
        f"The component's {SPELLED_OUT[scan.measure]}{averaged} was tested against the best of "
        f"{counted(len(scan.rows), 'component')} in each of {network.record.validation}."
    )


def _cutoff_figure(scan: ComponentScan) -> Figure:
    sizes = scan.cutoffs.melt("cutoff", ["nodes", "edges"]).query("value > 0")
    plot = plots.curves(
        sizes,
        "cutoff",
        "value",
        "cut-off",
        "count",
        by="variable",
        mode="lines+markers",
        legend="count of",
    )
    return Figure(
        name="cut-offs",
        title="The network shrinks as the cut-off rises",
        caption=f"The last edge goes at {scan.largest_weight:.3f}.",
        data=scan.cutoffs,
        meanings={
            "cutoff": "The cut-off.",
            "nodes": "The features that keep an edge.",
            "edges": "The edges that exceed it.",
            "frustrated": "Those of the edges that are frustrated.",
        },
        plot=plots.with_layout(
            plot, yaxis={"type": "log", "tickvals": COUNT_TICKS, "tickformat": ","}
        ),
    )


def _scores(network: PCCorr, scan: ComponentScan) -> Figure:
    chosen, samples, colors = scan.chosen, scan.samples, signed_networks.colors_of(network)
    axis = f"component {chosen['component']} ({text.percent(chosen['explained'])})"
    if scan.measure == "auc":
        plot = plots.boxes(
            samples["score"], samples["outcome"], axis, colors=colors, hover=samples.index
        )
    else:
        points = {"mode": "markers", "x": samples["outcome"], "y": samples["score"]}
        points |= {"text": samples.index, "marker": {"color": plots.BLUE, "opacity": 0.7}}
        axes = {"xaxis": plots.axis(str(network.record.column)), "yaxis": plots.axis(axis)}
        plot = Plot([points], {**axes, "height": 280})
    return Figure(
        name="component-scores",
        title="Samples along the component",
        caption="The confounders were regressed out first." if scan.unadjusted else "",
        data=samples,
        meanings={"score": "The sample's score.", "outcome": "Its class or number."},
        plot=plot,
    )


def _choice(network: PCCorr, scan: ComponentScan) -> list[Block]:
    chosen, measure = scan.chosen, MEASURES[scan.measure]
    null = Figure(
        name="component-null",
        title="The best component of shuffled labels",
        caption=f"The best of {len(scan.rows):,}, in each of {network.record.validation}.",
        data=pd.DataFrame({"best": scan.null_maxima}),
        meanings={"best": f"The highest {measure} of any scanned component in one shuffle."},
        plot=plots.null_histogram(scan.null_maxima, chosen[scan.measure], measure),
    )
    rows = scan.rows.sort_values(scan.measure, ascending=False, kind="stable")
    table = Table(
        name="components",
        title="Components scanned",
        caption="Quote the p value, which alone allows for the choice among the components.",
        data=rows,
        headers={"auc": "AUROC", "aupr": "AUPR", "mann_whitney_p": "Mann-Whitney p"},
        formats={"explained": text.percent},
        meanings=SCAN_MEANINGS,
    )
    return [Row([null, _cutoff_figure(scan)] if len(network.nodes) else [null]), table]
