"""A study, real or simulated at any size, on which every action can be run in turn."""

import dataclasses
from collections.abc import Iterator

import biom
import numpy as np
import pandas as pd
import qiime2
import qiime2.sdk
import skbio
from qiime2.sdk.util import is_collection_type
from scipy import sparse

from q2_patterns.runtime.work import blocks
from tests.support.examples import ACTIONS, example_call

N_GRADIENTS = 10
SAMPLES_PER_SUBJECT = 2
# Inputs that are optional, but usually given.
ALSO_GIVEN = {"taxonomy", "embedding", "correlations", "comparison", "neighbors"}
LATEST = {"rules", "scores", "network", "curve"}


def simulated_table(n_samples: int, n_features: int, cohort: int = 0) -> biom.Table:
    """ASV-like counts, about 1% of them not zero. Odd and even subjects differ on one gradient."""
    rng = np.random.default_rng(0)
    prevalence = np.maximum(0.005, 20 / (np.arange(n_features) + 25))
    niches = rng.normal(0, 0.3, (N_GRADIENTS, n_features))
    rng = np.random.default_rng(cohort) if cohort else rng
    places = rng.normal(size=(n_samples, N_GRADIENTS))
    places[:, 0] += 3 * (np.arange(n_samples) // SAMPLES_PER_SUBJECT % 2 - 0.5)
    parts = []
    for rows in blocks(n_samples, 200):
        fit = np.exp(places[rows] @ niches - 0.5)
        counts = sparse.csr_matrix(fit * (rng.random(fit.shape) < prevalence * fit))
        counts.data = np.ceil(counts.data * rng.lognormal(3, 1, counts.nnz))
        parts.append(counts)
    ids = [[f"{kind}{i:06}" for i in range(n)] for kind, n in (("f", n_features), ("s", n_samples))]
    return biom.Table(sparse.vstack(parts).T, *ids)


def simulated_phylogeny(tips: list[str]) -> skbio.TreeNode:
    rng = np.random.default_rng(0)
    nodes = [skbio.TreeNode(name=tip, length=rng.random()) for tip in rng.permutation(tips)]
    while len(nodes) > 1:
        pairs = [nodes[start : start + 2] for start in range(0, len(nodes), 2)]
        nodes = [skbio.TreeNode(children=p, length=rng.random()) if p[1:] else p[0] for p in pairs]
    return nodes[0]


def _element(semantic_type):
    return semantic_type.fields[0] if is_collection_type(semantic_type) else semantic_type


def _as_list(key: str, artifact: qiime2.Artifact) -> list[qiime2.Artifact]:
    """The one shard of a run, or the results of two studies."""
    if key != "associations":
        return [artifact] if key == "shards" else [artifact, artifact]
    # Cohorts must have no sample in common.
    cohort = artifact.view(artifact.format.result)
    other = dataclasses.replace(cohort, sample_digests=cohort.sample_digests[:0])
    return [artifact, qiime2.Artifact.import_data(artifact.type, other)]


class Workbench:
    """Gives each action the first artifact so far that has the type it needs."""

    def __init__(self, table: biom.Table, new_cohort: biom.Table, samples: pd.DataFrame) -> None:
        """`samples` has the classes of both tables as `metadata`, and may have `subjects`."""
        features = pd.Index(table.ids("observation"), name="Feature ID")
        n_features, samples = features.size, samples.rename_axis("id")
        self.metadata = qiime2.Metadata(samples)
        self._first_class = samples["metadata"].iloc[0]
        subjects = pd.factorize(samples.get("subjects", samples.index))[0]
        ages = 20 * pd.factorize(samples["metadata"])[0] + subjects % 37
        self.ages = qiime2.NumericMetadataColumn(pd.Series(ages, samples.index, float, "age"))
        self.new_cohort = qiime2.Artifact.import_data("FeatureTable[Frequency]", new_cohort)
        lineages = [f"k__Bacteria; p__P{i % 7}; g__Genus{i % 300}" for i in range(n_features)]
        profile = np.random.default_rng(0).random((n_features, 148)) < 0.4
        views = {
            "FeatureTable[Frequency]": table,
            "FeatureData[Taxonomy]": pd.DataFrame({"Taxon": lineages}, features),
            "FeatureData[PathwayProfile]": pd.DataFrame(profile * 1, features).add_prefix("P"),
            "Phylogeny[Rooted]": simulated_phylogeny(list(features)),
        }
        self.artifacts = [qiime2.Artifact.import_data(*item) for item in views.items()]
        self.artifacts.append(example_call("nonlinear.link_metabolites").arguments["interactions"])
        self.artifacts.append(example_call("nonlinear.enrich_pathways").arguments["pathways"])

    @classmethod
    def simulated(cls, n_samples: int, n_features: int) -> "Workbench":
        table, new_cohort = (simulated_table(n_samples, n_features, cohort) for cohort in (0, 1))
        new_cohort.update_ids({name: f"new-{name}" for name in new_cohort.ids()})
        subjects = np.arange(n_samples) // SAMPLES_PER_SUBJECT
        columns = {"metadata": np.where(subjects % 2, "case", "control"), "subjects": subjects}
        samples = pd.DataFrame(columns, table.ids())
        renamed = samples.rename("new-{}".format).assign(subjects=subjects + n_samples)
        return cls(table, new_cohort, pd.concat([samples, renamed]))

    def arguments(self, name: str) -> dict | None:
        """None if no action so far has given one of its inputs."""
        signature, found = ACTIONS[name].signature, {}
        for key, spec in signature.inputs.items():
            if key in ALSO_GIVEN or not spec.has_default():
                fitting = [a for a in self.artifacts if a.type <= _element(spec.qiime_type)]
                if not fitting:
                    return None
                # A page that joins several results needs those of one run, which came last.
                is_last = key in LATEST and not name.startswith("nonlinear.")
                artifact = fitting[-1 if is_last else 0]
                listed = is_collection_type(spec.qiime_type)
                found[key] = _as_list(key, artifact) if listed else artifact
        if name == "propembed.evaluate_classifier":
            found |= {"table": self.new_cohort, "missing_samples": "ignore"}
        if name == "propembed.score_associations":  # Any but the default settings need the table.
            found |= {"table": self.artifacts[0], "positive_class": self._first_class}
        if name == "propembed.interpret":  # Its metadata would be those of a classifier.
            return found
        for key in set(self.metadata.columns) & set(signature.parameters):
            whole = signature.parameters[key].qiime_type.name == "Metadata"
            found[key] = self.metadata if whole else self.metadata.get_column(key)
        if name in ("nonlinear.relate_tables", "nonlinear._find_relations"):
            found |= {"variables": qiime2.Metadata(self.ages.to_dataframe()), "ignore_time": True}
        if "regress" in name and "metadata" in found:
            found["metadata"] = self.ages
        if name in ("rulemine.cforest", "rulemine.kruskal_wallis"):
            groups = [a for a in self.artifacts if str(a.type) == "SampleData[SignGroups]"]
            if not groups:
                return None
            found["metadata"] = groups[0].view(qiime2.Metadata).get_column("sign_group")
        return found

    def run(self, name: str, **settings) -> dict:
        return self.keep(ACTIONS[name](**self.arguments(name) | settings))

    def keep(self, results) -> dict:
        self.artifacts += [result for result in results if isinstance(result, qiime2.Artifact)]
        return dict(zip(results._fields, results, strict=True))

    def in_working_order(self, *further: type) -> Iterator[str]:
        """Each method once its inputs exist, then each visualizer. Run one before the next."""
        for kind in (qiime2.sdk.Method, qiime2.sdk.Visualizer, *further):
            waiting = [name for name, action in ACTIONS.items() if isinstance(action, kind)]
            while ready := next((n for n in waiting if self.arguments(n) is not None), None):
                waiting.remove(ready)
                yield ready
