"""What users wait for: whole `qiime` commands at their defaults, and compiling on first use.

With `--earlier`, each command also runs from that checkout, and the ratio is printed.
"""

import dataclasses
import itertools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import biom
import numpy as np
import qiime2

from benchmarks.harness import case, figure
from benchmarks.scale.commands import THIS_CHECKOUT, Cost, checkouts, run, warm_up
from q2_patterns.runtime.work import parallel_map

# Gives the description of some data and the options that name them, with files in a folder.
Inputs = Callable[[Path], tuple[str, list[object]]]


@dataclass(frozen=True)
class Wait:
    command: str
    data: str
    cost: Cost

    def cells(self) -> dict[str, str]:
        return {
            "command": self.command,
            "data": self.data,
            "CPU seconds": figure(self.cost.seconds),
            "peak GB": f"{self.cost.peak_gb:.1f}",
            "report, MB": f"{self.cost.page_mb:.1f}",
        }


def reported(command: str, data: str, cost: Cost, earlier: Cost | None = None) -> Wait:
    print(f"{command} on {data}: {cost}", flush=True)
    if earlier:
        ratio = ("" if earlier.finished else "over ") + figure(earlier.seconds / cost.seconds)
        print(f"    earlier: {earlier}; {ratio} times as long", flush=True)
    return Wait(command, data, cost)


def waits(command: str, *studies: Inputs, is_ours: bool = True) -> list[Wait]:
    sides = checkouts() if is_ours else [THIS_CHECKOUT]
    if is_ours:
        action = command.replace(" ", ".").replace("-", "_")
        parallel_map(lambda side: warm_up(side, action), sides, "auto")
    with tempfile.TemporaryDirectory() as folder:
        inputs = [study(Path(tempfile.mkdtemp(dir=folder))) for study in studies]
        lines = [["qiime", *command.split(), *options, "--output-dir"] for _, options in inputs]
        # Each runs on one thread and is measured in CPU time, so they can share the machine.
        jobs = list(itertools.product(reversed(sides), lines))
        costs = parallel_map(lambda job: run(*job), jobs, "auto")
    return [
        reported(f"`qiime {command}`", data, *reversed(costs[place :: len(inputs)]))
        for place, (data, _) in enumerate(inputs)
    ]


def _table_options(table, folder: Path) -> tuple[str, list[object]]:
    from tests.support import build

    path = build.table_artifact(table).save(str(folder / "table"))
    return "{1:,} x {0:,}".format(*table.shape), ["--i-table", path]


def _column_options(file: Path, **columns: str) -> list[object]:
    pairs = ([f"--m-{name}-file", file, f"--m-{name}-column", c] for name, c in columns.items())
    return [word for pair in pairs for word in pair]


def real(dataset: str, **columns: str) -> Inputs:
    def inputs(folder: Path) -> tuple[str, list[object]]:
        from tests.support import data

        size, options = _table_options(data.table(dataset), folder)
        options += _column_options(data.DATA / dataset / "metadata.tsv", **columns)
        return f"{dataset}, {size}", [*options, "--p-missing-samples", "ignore"]

    return inputs


def dense(n_samples: int, n_features: int, n_classes: int, labelled: bool = True) -> Inputs:
    """Log-normal intensities without zeros. In each class, five features are doubled."""

    def inputs(folder: Path) -> tuple[str, list[object]]:
        from tests.support import build

        rng, classes = np.random.default_rng(0), np.arange(n_samples) % n_classes
        values = rng.lognormal(rng.normal(5, 1, n_features), 1, (n_samples, n_features))
        values[classes[:, None] == np.arange(n_features) // 5] *= 2
        size, options = _table_options(build.table(values), folder)
        if not labelled:
            return f"simulated, dense, {size}", options
        metadata = build.column([f"class{number}" for number in classes]).save(
            str(folder / "m.tsv")
        )
        options += _column_options(metadata, metadata="group")
        return f"simulated, dense, {size}, {n_classes} classes", options

    return inputs


def gene_families(folder: Path) -> tuple[str, list[object]]:
    """300 x 200,000 copies per million, 15% of them above zero. Twenty are tripled in the cases."""
    from tests.support import build

    rng, shape, is_case = np.random.default_rng(0), (300, 200_000), np.arange(300) % 2 == 1
    prevalence = rng.beta(0.3, 1.7, shape[1])
    prevalence[:20] = 0.8
    values = rng.lognormal(rng.normal(2, 1.5, shape[1]), 1, shape)
    values *= rng.random(shape, dtype=np.float32) < prevalence
    values[is_case, :20] *= 3
    values *= 1e6 / values.sum(axis=1, keepdims=True)
    size, options = _table_options(build.table(values), folder)
    metadata = build.column(np.where(is_case, "case", "control")).save(str(folder / "m.tsv"))
    return f"simulated gene families, {size}", options + _column_options(metadata, metadata="group")


def ages(folder: Path) -> tuple[str, list[object]]:
    """10,000 x 500 counts, 30% of them above zero. Ten features follow a number."""
    from tests.support import build

    rng, shape = np.random.default_rng(0), (10_000, 500)
    years = rng.uniform(20, 80, shape[0])
    logs = rng.normal(rng.normal(3, 1, shape[1]), 1, shape)
    logs[:, :10] += (years[:, None] - 50) / 20
    counts = np.ceil(np.exp(logs)) * (rng.random(shape) < 0.3)
    size, options = _table_options(build.table(counts), folder)
    metadata = build.column(years).save(str(folder / "m.tsv"))
    return f"simulated counts, {size}", options + _column_options(metadata, metadata="group")


def half_the_corpus(folder: Path) -> tuple[str, list[object]]:
    """The large study of the survey."""
    from benchmarks.scale.survey import large_workbench

    bench = large_workbench()
    table = bench.artifacts[0].view(biom.Table)
    size, options = _table_options(table, folder)
    options += _column_options(bench.metadata.save(str(folder / "m.tsv")), metadata="metadata")
    return f"half of gut-asv-corpus, {size}", options


def corpus_embedding(folder: Path) -> tuple[str, list[object]]:
    """Made by the earliest checkout, whose artifacts the later one opens too."""
    from tests.support import data

    size, table = _table_options(data.table("gut-asv-corpus"), folder)
    source, made = data.DATA / "gut-asv-corpus", folder / "embedding.qza"
    options: list[object] = [*table, "--i-embedding", made]
    train = ["qiime", "propembed", "train-embedding", *table, "--o-embedding", made]
    run(checkouts()[-1], [*train, "--output-dir"])
    for name, kind, file in (
        ("pathways", "FeatureData[PathwayProfile]", "pathways.tsv"),
        ("phylogeny", "Phylogeny[Rooted]", "tree.nwk"),
        ("taxonomy", "FeatureData[Taxonomy]", "taxonomy.tsv"),
    ):
        artifact = qiime2.Artifact.import_data(kind, str(source / file))
        options += [f"--i-{name}", artifact.save(str(folder / name))]
    return f"gut-asv-corpus, {size}, with pathways and a tree", options


@case
def waiting_for_explore() -> list[Wait]:
    return waits("nonlinear explore", real("bodysite-hmp-1478", metadata="habitat"))


@case
def waiting_for_classify_samples() -> list[Wait]:
    ours = real("ibd-halfvarson", metadata="ibd", subjects="subject")
    theirs = real("ibd-halfvarson", metadata="ibd")
    return [
        *waits("propembed classify-samples", ours),
        *waits("sample-classifier classify-samples-ncv", theirs, is_ours=False),
    ]


@case
def waiting_for_large_studies() -> list[Wait]:
    return [
        *waits("propembed regress-samples", ages),
        *waits("propembed learning-curve", half_the_corpus),
        *waits("propembed robustness", half_the_corpus),
    ]


@case
def waiting_for_interpret() -> list[Wait]:
    return waits("propembed interpret", corpus_embedding)


@case
def waiting_for_mine_rules() -> list[Wait]:
    body_sites = real("bodysite-hmp-1478", metadata="habitat")
    return waits("rulemine mine-rules", body_sites, dense(300, 5000, 2), dense(600, 300, 30))


@case
def waiting_for_gene_families() -> list[Wait]:
    return [
        *waits("rulemine scorecard", gene_families),
        *waits("rulemine mine-rules", gene_families),
    ]


@case
def waiting_for_kpca_cforest() -> list[Wait]:
    return waits("rulemine kpca-cforest", real("gut-otu-agp"), dense(300, 5000, 2, labelled=False))


def _demo_twice(checkout: Path) -> tuple[Cost, Cost]:
    """The cost of the demo, and what compiling adds to its first run."""
    warm_up(checkout, "nonlinear.plot_ordination")
    with tempfile.TemporaryDirectory() as kernels:
        demo = [checkout / "scripts" / "demo.sh"]
        first, later = (run(checkout, demo, NUMBA_CACHE_DIR=kernels) for _ in range(2))
    return later, dataclasses.replace(first, seconds=first.seconds - later.seconds)


@case
def waiting_for_the_demo() -> list[Wait]:
    later, compiling = zip(*parallel_map(_demo_twice, checkouts(), "auto"), strict=True)
    return [
        reported("`make demo`", "its own", *later),
        reported("compiling, in the first `make demo`", "its own", *compiling),
    ]
