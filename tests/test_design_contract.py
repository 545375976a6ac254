"""Every action that takes subjects keeps them whole, and counts each once."""

import io

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio

from q2_patterns.design.design import Design
from q2_patterns.linalg.ordination import to_ordination
from tests.support import build
from tests.support.compare import payload
from tests.support.examples import ACTIONS, SCREENS, example_call, taking

# A shard or a merge runs its pipeline's code, and a merge refuses any table but its shards'.
WITH_SUBJECTS = [n for n in taking("table", "subjects") if not n.endswith(("_shard", "_shards"))]
RESAMPLING = ("folds", "subsample", "bootstrap", "shuffles", "draws", "leave_one_subject_out")


def arguments_of(name):
    study = example_call("nonlinear.pc_corr").arguments
    given = {key: study[key] for key in ("table", "metadata") if name in taking(key)}
    given |= example_call(name).arguments
    ids = sorted(given["table"].view(biom.Table).ids())
    return given | {"subjects": build.column(np.arange(len(ids)) // 2, ids, "subject")}


@pytest.mark.parametrize("name", sorted(set(taking("table", "metadata", "subjects")) - SCREENS))
def test_an_action_with_an_outcome_takes_the_whole_design(name):
    parameters = ACTIONS[name].signature.parameters
    assert {"confounders", "confounder_columns"} <= set(parameters)
    assert (parameters["depth"].default, parameters["independent_samples"].default) == (
        "match",
        False,
    )


# Association rules are tested exactly, within subjects, and so resample nothing.
@pytest.mark.parametrize("name", sorted(set(WITH_SUBJECTS) - {"rulemine.association_rules"}))
def test_no_split_parts_a_subject(name, monkeypatch):
    """Each subject has two samples, so a design that lost or parted them has an odd one out."""
    arguments, sizes = arguments_of(name), set()
    n_subjects = arguments["subjects"].id_count // 2

    def watched(method):
        def resample(design, *args, **kwargs):
            # A design may have one row for each subject, which is its mean.
            is_of_means = design.size == n_subjects and method.__name__ == "shuffles"
            sizes.update([2] if is_of_means else np.bincount(design.subjects).tolist())
            return method(design, *args, **kwargs)

        return resample

    for method in RESAMPLING:
        monkeypatch.setattr(Design, method, watched(getattr(Design, method)))
    ACTIONS[name](**arguments)
    assert sizes == {2}


def repeated(value, times=3):
    """Each sample several times over. The values differ a little, so none is a plain copy."""
    if isinstance(value, qiime2.MetadataColumn | qiime2.Metadata):
        frame = value.to_dataframe()
        again = qiime2.Metadata(pd.concat(frame.rename(f"{{}}.{n}".format) for n in range(times)))
        return again if isinstance(value, qiime2.Metadata) else again.get_column(value.name)
    if isinstance(value, qiime2.Artifact) and value.type.name == "FeatureTable":
        frame = value.view(biom.Table).to_dataframe(dense=True).T
        most = frame.sum().idxmax()
        parts = (
            frame.assign(**{most: frame[most] + n}).rename(f"{{}}.{n}".format) for n in range(times)
        )
        frame = pd.concat(parts)
        return build.table_artifact(frame, frame.index, frame.columns)
    if isinstance(value, qiime2.Artifact) and value.type.name == "PCoAResults":
        once = value.view(skbio.OrdinationResults)
        axes = pd.concat(once.samples.rename(f"{{}}.{n}".format) for n in range(times))
        ordination = to_ordination(
            "PCoA",
            axes.index,
            axes.to_numpy(),
            once.eigvals.values,
            once.proportion_explained.values,
        )
        return qiime2.Artifact.import_data("PCoAResults", ordination)
    return value


def doubts(results):
    """The median width of the intervals, and the median p-value, of each table that has them."""
    found = {}
    for output, result in zip(results._fields, results, strict=True):
        for file, text in payload(result).items() if isinstance(result, qiime2.Artifact) else ():
            header = text.partition(b"\n")[0] if file.endswith(".tsv") else b""
            if b"lower\tupper" in header:
                table = pd.read_csv(io.BytesIO(text), sep="\t")
                found[output, file] = (table["upper"] - table["lower"]).median()
            elif b"p_value" in header.split(b"\t"):
                found[output, file] = pd.read_csv(io.BytesIO(text), sep="\t")["p_value"].median()
    return {place: value for place, value in found.items() if value > 0}


def stores_doubts(name):
    # A learning curve's band is the spread of a few draws, and no interval.
    kinds = ("Scores", "Robustness", "Tests")
    outputs = ACTIONS[name].signature.outputs.values()
    return any(kind in str(output.qiime_type) for output in outputs for kind in kinds)


@pytest.mark.parametrize("name", list(filter(stores_doubts, WITH_SUBJECTS)))
def test_repeating_a_subjects_samples_narrows_no_interval(name):
    """Counting the repeats as subjects would leave 58% of each width, and less of a p-value."""
    arguments = arguments_of(name)
    if isinstance(arguments.get("metadata"), qiime2.CategoricalMetadataColumn):
        # Labels that say nothing give intervals of some width.
        ids = arguments["subjects"].ids
        labels = np.where(np.arange(len(ids)) // 4 % 2, "case", "control")
        arguments["metadata"] = build.column(labels, ids)
    once = doubts(ACTIONS[name](**arguments))
    thrice = doubts(ACTIONS[name](**{key: repeated(value) for key, value in arguments.items()}))
    assert np.median([thrice[place] / value for place, value in once.items()]) > 0.8
