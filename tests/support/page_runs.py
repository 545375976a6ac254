"""Makes every page, from small draws of real studies, and keeps its blocks for tests to read."""

import functools
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest import mock

import biom
import numpy as np
import pandas as pd
import qiime2

from q2_patterns.report import finding as shell
from q2_patterns.report.blocks import every_block
from tests.support import data
from tests.support.examples import ACTIONS, example_call

VISUALIZERS = [name for name, action in ACTIONS.items() if action.type == "visualizer"]
# Each action takes those that it has. They shorten a run, and change nothing that pages promise.
QUICK = {"permutations": 199, "folds": 3, "n_trees": 50, "draws": 100, "random_subsets": 5}


@dataclass(frozen=True)
class Page:
    name: str
    findings: tuple
    plugin: str
    # Whether its action was given a taxonomy, and did not hand it to the page.
    lacks_lineages: bool = False

    @functools.cached_property
    def sections(self):
        return shell.sections_of(self.findings, self.plugin)

    @property
    def records(self):
        records = ((finding.record, finding.classes) for finding in self.findings)
        return [record for pair in records for record in pair if record is not None]

    def blocks(self, kind, section=None):
        chosen = [part for part in self.sections if section in (None, part.title)]
        return [block for block in every_block(chosen) if isinstance(block, kind)]


@dataclass(frozen=True)
class RealStudy:
    """`columns` maps the actions' parameters to a column of the metadata, or to a list of them."""

    dataset: str
    columns: dict
    actions: tuple
    rows: str = "index == index"
    most_samples: int = 100
    most_features: int = 80
    settings: dict = field(default_factory=dict)
    # Further inputs, each as its type and its path among the data sets.
    files: dict = field(default_factory=dict)
    has_metabolome: bool = False

    def arguments(self):
        frame = data.metadata(self.dataset).to_dataframe().query(self.rows)
        frame = frame[np.hstack(list(self.columns.values()))].dropna()
        frame = frame.sample(min(len(frame), self.most_samples), random_state=0)
        given = self.settings | {
            "table": self._commonest(data.frame(self.dataset).loc[frame.index])
        }
        for parameter, names in self.columns.items():
            if isinstance(names, list):
                given[parameter] = qiime2.Metadata(frame[names])
            else:
                given[parameter] = qiime2.Metadata(frame).get_column(names)
        for name, (kind, path) in self.files.items():
            given[name] = qiime2.Artifact.import_data(kind, str(data.DATA / path))
        if self.has_metabolome:
            path = data.DATA / self.dataset / "metabolites.tsv"
            given["other_table"] = self._commonest(
                pd.read_csv(path, sep="\t", index_col=0).loc[frame.index]
            )
        if data.lineages(self.dataset) is not None:
            given["taxonomy"] = data.taxonomy_artifact(self.dataset)
        return given

    def _commonest(self, values):
        """A table of the largest features of samples x features."""
        values = values[values.sum().nlargest(self.most_features).index]
        table = biom.Table(values.to_numpy().T, list(values.columns), list(values.index))
        return qiime2.Artifact.import_data("FeatureTable[Frequency]", table)


INTERACTIONS = {"interactions": ("MicrobeMetaboliteInteractions", "njc19/interactions.tsv")}
PATHWAYS = {
    "pathways": ("MetabolitePathwaySets", "pathways-wikipathways/pathways.gmt"),
    "metabolite_edges": ("MetabolitePathwayEdges", "pathways-wikipathways/edges.tsv"),
}
STUDIES = {
    "two classes": RealStudy(
        "ibd-otu-multistudy",
        {"metadata": "ibd", "subjects": "subject"},
        ("nonlinear.explore", "rulemine.mine_rules", "propembed.classify_samples"),
        rows="study == 'mucosalibd'",
    ),
    "three classes": RealStudy(
        "moving-pictures",
        {"metadata": "body-site", "confounders": ["subject"]},
        ("nonlinear.explore", "rulemine.kruskal_wallis", "rulemine.mcfs", "rulemine.scorecard"),
        rows="`body-site` != 'left palm'",
    ),
    "a number": RealStudy(
        "soils-88",
        {"metadata": "ph"},
        ("nonlinear.explore", "propembed.regress_samples", "rulemine.cforest"),
    ),
    "time": RealStudy(
        "infants-ecam",
        {"metadata": "delivery", "subjects": "studyid", "time": "month"},
        ("nonlinear.explore",),
        rows="month in (1, 3, 6, 9)",
        most_samples=150,
    ),
    "several studies": RealStudy(
        "crc-species-multistudy",
        {"metadata": "crc", "studies": "study"},
        ("nonlinear.associate", "propembed.classify_samples"),
        rows="study in ('FengQ_2015', 'ZellerG_2014', 'VogtmannE_2016')",
        most_samples=150,
    ),
    "three classes, studies and a modifier": RealStudy(
        "ibd-otu-multistudy",
        {"metadata": "diagnosis", "subjects": "subject", "modifier": "sample_type"}
        | {"studies": "study"},
        ("nonlinear.associate",),
        most_samples=250,
    ),
    "no labels, and subjects that are not named": RealStudy(
        "skin-hmp-386",
        {"variables": ["region", "center"]},
        ("rulemine.kpca_cforest",),
        most_samples=386,
        most_features=1000,
        settings={"permutations": 0, "resamples": 5},
    ),
    "two tables": RealStudy(
        "gastrectomy-erawijantari",
        {"confounders": ["Gender"]},
        ("nonlinear.relate_tables", "rulemine.association_rules", "rulemine.kpca_cforest"),
        files=INTERACTIONS,
        has_metabolome=True,
        settings={"permutations": 3, "resamples": 5},
    ),
    "a whole metadata file": RealStudy(
        "mice-parkinsons",
        {"metadata": ["mouse_id", "cage_id", "genotype", "donor", "days_post_transplant"]},
        ("nonlinear.screen_metadata",),
    ),
    "metabolites and pathways": RealStudy(
        "gastrectomy-erawijantari",
        {"metadata": "group"},
        ("nonlinear.pc_corr", "nonlinear.link_metabolites", "nonlinear.enrich_pathways"),
        files=INTERACTIONS | PATHWAYS,
    ),
}


@contextmanager
def _kept_pages(name, has_taxonomy):
    """Gives a list that gains a `Page` for each report, of which no files are then made."""
    pages, lay_out = [], shell.sections_of

    def keep(findings, plugin):
        pages.append(Page(name, tuple(findings), plugin))
        return lay_out(findings, plugin)

    def write_nothing(folder, title, sections, record, taxonomy):
        pages[-1] = replace(pages[-1], lacks_lineages=has_taxonomy and taxonomy is None)
        Path(folder, "index.html").touch()

    with mock.patch.multiple(shell, sections_of=keep, write_page=write_nothing):
        yield pages


def run_with_pages(name, arguments):
    """Calls an action with those of the arguments that it takes."""
    signature = ACTIONS[name].signature
    taken = {key: arguments[key] for key in signature.signature_order if key in arguments}
    with _kept_pages(name, taken.get("taxonomy") is not None) as pages:
        return ACTIONS[name](**taken), pages


def _inputs_among(results, visualizer):
    """The results by the visualizer's inputs, or None unless they hold all that it needs."""
    inputs = {}
    for name, spec in ACTIONS[visualizer].signature.inputs.items():
        fitting = [result for result in results if result.type <= spec.qiime_type]
        if fitting:
            inputs[name] = fitting[0]
        elif not spec.has_default():
            return None
    return inputs or None


@functools.cache
def real_pages(study):
    """The pages of a study's actions, and of every visualizer that can show their results."""
    given, pages, artifacts = STUDIES[study].arguments(), [], []
    for action in STUDIES[study].actions:
        # An action may build on the network of the one before it.
        given |= _inputs_among(artifacts, "nonlinear.plot_network") or {}
        results, own = run_with_pages(action, QUICK | given)
        pages += own
        artifacts = [result for result in results if isinstance(result, qiime2.Artifact)]
        for visualizer in VISUALIZERS:
            if inputs := _inputs_among(artifacts, visualizer):
                pages += run_with_pages(visualizer, inputs | {"taxonomy": given.get("taxonomy")})[1]
    return pages


def example_page(visualizer):
    """For pages of embeddings, pathways and the like, which no design changes."""
    return run_with_pages(visualizer, example_call(visualizer).arguments)[1][0]
