"""A card of a few lines that a reader can add up by hand."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Int, Range, Str

from q2_patterns.plugin.parameters import Argument, normalization_argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_rulemine.actions.arguments import RULE_ARGUMENTS, TAXA
from q2_rulemine.algorithms.settings import CARD_NORMALIZATIONS, CardSettings
from q2_rulemine.analyses.card_learning import validate_card
from q2_rulemine.analyses.scorecards import (
    CardScores,
    Scorecard,
)
from q2_rulemine.artifacts.scorecard import RuleScorecard, RuleScorecardScores
from q2_rulemine.examples import rules as examples

MOST_RULES = 100


@single_blas_thread
def scorecard(
    table: biom.Table,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    taxonomy: pd.Series = None,
    n_rules: int = CardSettings.n_rules,
    positive_class: str = None,
    normalization: str = "relative",
    folds: int = None,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (Scorecard, CardScores):  # type: ignore[syntax]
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
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    settings = CardSettings(normalization, n_rules)
    scores = validate_card(study, taxonomy, settings, folds, random_state, n_jobs)
    return scores.card, scores


def register(registry: Registry) -> None:
    arguments = {
        "taxonomy": TAXA,
        "n_rules": Argument(
            Int % Range(1, MOST_RULES, inclusive_end=True),
            "The number of lines; with more than two classes, for each class. A card is shorter "
            "if further lines would blur a few decisive ones.",
        ),
        "positive_class": Argument(
            Str,
            "Of two classes, the one that points count towards; by default, not the reference.",
        ),
        "normalization": normalization_argument(CARD_NORMALIZATIONS),
    }
    registry.method(
        scorecard,
        name="Learn a scorecard of biomarkers to add up by hand",
        description=(
            "Finds a few lines such as 'Bacteroides is above 5% of the sample', each worth a "
            "point, whose total tells classes apart. It learns the card again in each fold, to "
            "score it beside a random forest. `plot-ripper-scores` shows the card with its scores, "
            "and `predict` applies it. A card holds no sample's values, and no summary of "
            "fewer than five subjects."
        ),
        arguments=RULE_ARGUMENTS | arguments,
        outputs={
            "card": Argument(RuleScorecard, "The card, which holds no sample's values."),
            "scores": Argument(
                RuleScorecardScores, "Held-out scores of the card and of a random forest."
            ),
        },
        citations=["friedman2001", "breiman2001"],
        examples=[examples.card_for_groups],
    )
