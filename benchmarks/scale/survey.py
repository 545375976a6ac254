"""Every action at its defaults on five kinds of real table, through Python and through `qiime`."""

import functools
import tempfile
from pathlib import Path

import pandas as pd
import qiime2.sdk

from benchmarks.harness import ActionCell, case, figure, timed
from benchmarks.scale.commands import THIS_CHECKOUT, run, warm_up

# So many samples of a class leave some for each fold and for the new cohort.
SMALLEST_CLASS = 10


def workbench(dataset: str, classes: pd.Series, subjects: pd.Series | None = None):
    """One subject in five stands for a new cohort."""
    from benchmarks.scale.workbench import Workbench
    from tests.support import data

    table, samples = data.table(dataset), pd.DataFrame({"metadata": classes, "subjects": subjects})
    samples = samples.loc[samples.index.intersection(table.ids())].dropna(axis=1, how="all")
    samples = samples[samples.groupby("metadata")["metadata"].transform("size") >= SMALLEST_CLASS]
    is_new = pd.factorize(samples.get("subjects", samples.index))[0] % 5 == 4
    own, new = (table.filter(samples.index[rows], inplace=False) for rows in (~is_new, is_new))
    return Workbench(own, new, samples)


def command_line(name: str, arguments: dict, folder: Path) -> list[object]:
    words: list[object] = ["qiime", *name.replace("_", "-").split(".")]
    for key, given in arguments.items():
        option = key.replace("_", "-")
        for place, value in enumerate(given if isinstance(given, list) else [given]):
            path = str(folder / f"{key}-{place}")
            if value is True:
                words.append(f"--p-{option}")
            elif isinstance(value, str):
                words += [f"--p-{option}", value]
            elif isinstance(value, qiime2.Artifact):
                words += [f"--i-{option}", value.save(path)]
            else:
                words += [f"--m-{option}-file", value.save(path)]
            if isinstance(value, qiime2.MetadataColumn):
                words += [f"--m-{option}-column", value.name]
    return [*words, "--output-dir"]


def measure(bench, name: str) -> str:
    arguments = bench.arguments(name)
    try:
        in_python, _ = timed(functools.partial(bench.run, name))
    except ValueError as refusal:
        print(name, refusal)
        return "refused"
    if "._" in name:  # The command line hides internal steps.
        return f"{figure(in_python)} s"
    with tempfile.TemporaryDirectory() as folder:
        words = command_line(name, arguments, Path(folder))
        # With the kernels that this process has compiled.
        through_qiime = run(THIS_CHECKOUT, words, NUMBA_CACHE_DIR="").seconds
    return f"{figure(in_python)} s; {figure(through_qiime)} s"


def survey(kind: str, bench) -> list[ActionCell]:
    from tests.support.examples import ACTIONS, example_call

    warm_up(THIS_CHECKOUT, "nonlinear.plot_ordination")
    outcomes = dict.fromkeys(ACTIONS, "not run")
    for name in bench.in_working_order(qiime2.sdk.Pipeline):
        example_call(name)  # Loads its libraries and kernels.
        outcomes[name] = measure(bench, name)
        print(name, outcomes[name], flush=True)
    return [ActionCell(name, kind, outcomes[name]) for name in sorted(outcomes)]


def column(dataset: str, name: str) -> pd.Series:
    from tests.support import data

    return data.column(dataset, name).to_series()


def of_real_classes(kind: str, dataset: str, *columns: str) -> list[ActionCell]:
    return survey(kind, workbench(dataset, *(column(dataset, name) for name in columns)))


@case
def survey_small() -> list[ActionCell]:
    return of_real_classes("small", "mice-parkinsons", "genotype", "mouse_id")


@case
def survey_wide() -> list[ActionCell]:
    return of_real_classes("wide", "ibd-vazquez", "ibd", "subject")


@case
def survey_dense() -> list[ActionCell]:
    return of_real_classes("dense", "gastrectomy-erawijantari", "group")


@case
def survey_many_classes() -> list[ActionCell]:
    return of_real_classes("many classes", "genomes-archaea-kegg", "class")


def large_workbench():
    """Every second sample of the corpus, by whether it is of the largest study."""
    studies = column("gut-asv-corpus", "study")[::2]
    classes = studies.where(studies == studies.mode()[0], "other")
    return workbench("gut-asv-corpus", classes)


@case
def survey_large() -> list[ActionCell]:
    return survey("large", large_workbench())
