"""How prediction improves with the number of training subjects."""

import biom
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Int, List, Range

from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Record
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.actions.training import open_training, recipe_settings
from q2_propembed.algorithms.experiments import COMPARED, Draw, learning_draws
from q2_propembed.algorithms.models import LEARNERS, Recipe
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.experiments import CURVE_COLUMNS, LearningCurve
from q2_propembed.artifacts.experiments import PropertyLearningCurve
from q2_propembed.examples import classification as examples
from q2_propembed.reports.experiments import learning_curve_sections

DEFAULT_SHARES = (0.2, 0.4, 0.6, 0.8)


@single_blas_thread
def learning_curve(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    subjects: MetadataColumn = None,
    sizes: list = None,
    repeats: int = 10,
    model: str = "forest",
    positive_class: str = None,
    n_trees: int = 200,
    max_depth: int = None,
    dimensions: int = 100,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> LearningCurve:
    training = open_training(
        table,
        metadata,
        embedding,
        sequences,
        subjects,
        positive_class=positive_class,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
    )
    recipe, source = (
        Recipe(("embedding",), model, n_trees, max_depth),
        training.embedding or dimensions,
    )
    sizes = _sizes(sizes, training.record)
    draws = learning_draws(training.data, sizes, repeats, recipe, source, random_state, n_jobs)
    settings = recipe_settings(recipe, random_state) | {"model": model.replace("-", " ")}
    record = training.record.noting(
        settings | {"positive class": training.positive_class},
        validation=f"{counted(repeats, 'draw')} at each size, tested on all who were not drawn",
        cautions=_skipped(draws),
    )
    table_of_draws = _table(draws)
    return LearningCurve(_summary(table_of_draws), table_of_draws, record)


def _sizes(sizes: list[int] | None, record: Record) -> list[int]:
    unit = "subject" if record.n_subjects else "sample"
    available = record.n_subjects or record.n_samples or 0
    if not sizes:
        return sorted({max(2, round(share * available)) for share in DEFAULT_SHARES})
    if max(sizes) >= available:
        raise ValueError(
            f"`sizes` asks for {max(sizes):,} of {counted(available, unit)}, which leaves none to "
            "test on. Give smaller sizes."
        )
    return sorted(set(sizes))


def _skipped(draws: list[Draw]) -> list[str]:
    skipped = [draw.size for draw in draws if draw.aurocs is None]
    problem = "left a class out of the training or the test samples"
    if len(skipped) == len(draws):
        raise ValueError(f"Every draw {problem}. Give smaller `sizes`, or merge small classes.")
    if not skipped:
        return []
    sizes = ", ".join(f"{size:,}" for size in sorted(set(skipped)))
    return [
        f"Skipped {len(skipped):,} of {counted(len(draws), 'draw')} that {problem} (at {sizes})."
    ]


def _table(draws: list[Draw]) -> pd.DataFrame:
    rows = [
        (name, draw.size, draw.n_samples, metric, value)
        for draw in draws
        for metric, values in (("auroc", draw.aurocs), ("aupr", draw.auprs))
        if values is not None
        for name, value in zip(COMPARED, values, strict=True)
    ]
    return pd.DataFrame(rows, columns=list(CURVE_COLUMNS[:5]))


def _summary(draws: pd.DataFrame) -> pd.DataFrame:
    summary = draws.groupby(["metric", "representation", "subjects"], sort=False).agg(
        samples=("samples", "mean"),
        value=("value", "mean"),
        lower=("value", lambda values: values.quantile(0.1)),
        upper=("value", lambda values: values.quantile(0.9)),
    )
    return summary.reset_index()[list(CURVE_COLUMNS)]


def plot_learning_curve(output_dir: str, curve: LearningCurve) -> None:
    write_page(output_dir, "Learning curve", learning_curve_sections(curve))


def register(registry: Registry) -> None:
    curve = Argument(PropertyLearningCurve, "Held-out scores by the number of training subjects.")
    arguments = MODEL_ARGUMENTS | {
        "sizes": Argument(
            List[Int % Range(2, None)],
            "The numbers of subjects to train on, or of samples if there are no `subjects`; each "
            "class's part is rounded. By default 20%, 40%, 60% and 80% of them.",
        ),
        "repeats": Argument(Count, "The number of random draws at each size. The paper made 100."),
        "model": Argument(
            one_of(LEARNERS),
            "'forest': a random forest with the settings given; 'tuned-forest': tuned in each "
            "draw, as in the paper; 'logistic': L2-regularised regression.",
        ),
    }
    registry.method(
        learning_curve,
        name="Learning curve of each representation",
        description=(
            "Trains on growing numbers of subjects and tests on the rest, to show whether an "
            "embedding needs fewer subjects than counts or PCA do."
        ),
        arguments=arguments,
        outputs={"curve": curve},
        citations=["tataru2020", "breiman2001"],
        examples=[examples.train_on_8_and_16_subjects],
    )
    registry.visualizer(
        plot_learning_curve,
        name="Show a learning curve",
        description="Plots AUROC and AUPR against the number of training samples.",
        arguments={"curve": curve},
        citations=["tataru2020"],
        examples=[examples.show_learning_curve],
    )
