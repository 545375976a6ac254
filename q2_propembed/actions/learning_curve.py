"""How prediction improves with the number of training subjects."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Int, List, Range

from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.learning_curve import LearningCurve, draw_learning_curve
from q2_propembed.analyses.recipes import ModelSettings
from q2_propembed.analyses.training import prepare_training
from q2_propembed.artifacts.experiments import PropertyLearningCurve
from q2_propembed.examples import classification as examples
from q2_propembed.reports.learning_curve import learning_curve_finding


@single_blas_thread
def learning_curve(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    subjects: MetadataColumn = None,
    sizes: list = None,
    repeats: int = None,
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
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> LearningCurve:
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        positive_class=positive_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    given = GivenStudy(
        Dataset.of(table, table_kind),
        question,
        sequences=sequences,
        same_feature_ids=same_feature_ids,
        n_jobs=n_jobs,
    )
    settings = ModelSettings(
        model=model,
        n_trees=n_trees,
        max_depth=max_depth,
        dimensions=dimensions,
        random_state=random_state,
    )
    training = prepare_training(given, embedding, normalization, identity)
    return draw_learning_curve(training, settings, sizes, repeats, n_jobs)


def plot_learning_curve(output_dir: str, curve: LearningCurve) -> None:
    write_report(output_dir, "Learning curve", learning_curve_finding(curve), plugin="propembed")


def register(registry: Registry) -> None:
    curve = Argument(PropertyLearningCurve, "Held-out scores by the number of training subjects.")
    arguments = MODEL_ARGUMENTS | {
        "sizes": Argument(
            List[Int % Range(2, None)],
            "The numbers of subjects to train on, or of samples if there are no `subjects`; each "
            "class's part is rounded. By default 20%, 40%, 60% and 80% of them.",
        ),
        "repeats": Argument(
            Count,
            "The number of random draws at each size. By default 10, falling to 3 as a study grows "
            "past 250 subjects, since its draws then agree closely. The paper made 100.",
        ),
        "model": Argument(
            one_of(["forest", "tuned-forest", "logistic", "rank-kernel"]),
            "'forest': a random forest with the settings given; 'tuned-forest': tuned in each "
            "draw, as in the paper; 'logistic': L2-regularised regression; 'rank-kernel': the "
            "default of `classify-samples`.",
        ),
    }
    registry.method(
        learning_curve,
        name="Learning curve of each representation",
        description=(
            "Trains on growing numbers of subjects and tests on the rest, to show whether more "
            "subjects would help, and whether an embedding "
            "needs fewer subjects than counts or PCA do."
        ),
        arguments=arguments,
        outputs={"curve": curve},
        citations=["tataru2020", "breiman2001"],
        examples=[examples.train_on_8_and_16_subjects],
    )
    registry.visualizer(
        plot_learning_curve,
        name="Show a learning curve",
        description="Plots AUROC and AUPR against the number of training subjects.",
        arguments={"curve": curve},
        citations=["tataru2020"],
        examples=[examples.show_learning_curve],
    )
