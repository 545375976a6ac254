"""Learning a rule set, and predicting with it."""

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import ClassifierPredictions, ImportanceFormat, Probabilities
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn

from q2_patterns.plugin.parameters import Argument, Column, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_rulemine.actions.arguments import RULE_ARGUMENTS, read_importance
from q2_rulemine.algorithms.settings import RipperSettings
from q2_rulemine.analyses.prediction import RuleModel, predict_classes
from q2_rulemine.analyses.ranking import top_columns, training_of
from q2_rulemine.analyses.rule_sets import RuleSet, learn_rules
from q2_rulemine.analyses.scorecards import Scorecard
from q2_rulemine.artifacts.ripper import RipperRuleSet
from q2_rulemine.artifacts.scorecard import RuleScorecard
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.ripper import ripper_finding
from q2_rulemine.reports.scorecard import card_finding
from q2_rulemine.reports.wording import gap_finding

RULE_SET = Argument(RipperRuleSet, "The rules in order, with their normalisation and thresholds.")
MODEL = Argument(
    RipperRuleSet | RuleScorecard,
    "Rules from `ripper` or `mine-rules`, or a card from `scorecard`.",
)


@single_blas_thread
def ripper(
    table: biom.Table,
    metadata: MetadataColumn,
    importance: ImportanceFormat = None,
    subjects: MetadataColumn = None,
    n_features: int = None,
    normalization: str = "relative",
    prune: bool = RipperSettings.prune,
    prune_folds: int = RipperSettings.prune_folds,
    min_covered: int = RipperSettings.min_covered,
    optimizations: int = RipperSettings.optimizations,
    check_error_rate: bool = RipperSettings.check_error_rate,
    missing_samples: str = "error",
    random_state: int = 0,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    equal_classes: bool = RipperSettings.equal_classes,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> RuleSet:
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    if n_features is not None and importance is None:
        raise ValueError(
            "`n_features` takes the top of a ranking, so it needs `importance`. Make one with "
            "`qiime rulemine mcfs`, or leave `n_features` out to use every feature."
        )
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    features = np.arange(study.feature_ids.size)
    if importance is not None:
        features = top_columns(study, read_importance(importance), n_features)
    settings = RipperSettings(
        prune, prune_folds, min_covered, optimizations, check_error_rate, equal_classes
    )
    return learn_rules(study, training_of(study, normalization), features, settings, random_state)


@single_blas_thread
def predict(
    table: biom.Table,
    rules: RuleModel,
    missing_features: str = "error",
    same_feature_ids: bool = False,
    taxonomy: pd.Series = None,
    table_kind: str = "auto",
) -> (pd.Series, pd.DataFrame):  # type: ignore[syntax]
    study = open_study(
        Dataset.of(table, table_kind), Question(), rules.trained_on()[1], training=False
    )
    return predict_classes(rules, study, taxonomy, missing_features, same_feature_ids)


def plot_ripper(output_dir: str, rules: RuleModel, taxonomy: pd.Series = None) -> None:
    if isinstance(rules, Scorecard):
        title, finding = f"Scorecard for {rules.record.column}", card_finding(rules, taxonomy)
    elif isinstance(rules, RuleSet):
        title, finding = f"Rules for {rules.record.column}", ripper_finding(rules, taxonomy)
    gap = gap_finding(rules.trained_on()[0].feature_ids, taxonomy)
    write_report(output_dir, title, finding, gap, plugin="rulemine", taxonomy=taxonomy)


def register(registry: Registry) -> None:
    arguments = RULE_ARGUMENTS | {
        "rules": MODEL,
        "n_features": Argument(
            Count, "How many of the top features of `importance` to use; by default, all."
        ),
    }
    subjects = Argument(
        Column,
        "The column that names each sample's subject. It serves to check read depth and to allow "
        "for `confounders`; RIPPER itself takes no account of it.",
    )
    taxonomy = Argument(
        FeatureData[Taxonomy],
        "The taxonomy of this table. A card's genera and families then also count features that "
        "the training table's taxonomy did not have. Give it for another study.",
    )
    registry.method(
        ripper,
        name="Learn rules with RIPPER, without validating them",
        description=(
            "Learns an ordered list of if-then rules for any number of classes, as Weka's JRip "
            "does. Its counts are of training samples: `mine-rules` says how well rules hold."
        ),
        arguments=arguments | {"subjects": subjects},
        outputs={"rules": RULE_SET},
        citations=["cohen1995"],
        examples=[examples.learn_by_group],
    )
    registry.method(
        predict,
        name="Predict the classes of new samples with rules or a scorecard",
        description=(
            "Normalises each sample as the training samples were, and applies the first rule that "
            "it meets, or adds up its points. Give the whole table, since proportions depend on "
            "every feature."
        ),
        arguments=arguments | {"taxonomy": taxonomy},
        outputs={
            "predictions": Argument(SampleData[ClassifierPredictions], "Each sample's class."),
            "probabilities": Argument(
                SampleData[Probabilities],
                "Each class's probability if all were equally common: from the training samples "
                "that the same rule took, or from held-out samples' totals on the card.",
            ),
        },
        citations=["cohen1995"],
        examples=[examples.predict_groups, examples.predict_with_card],
    )
    registry.visualizer(
        plot_ripper,
        name="Show a rule set or a scorecard",
        description=(
            "Each rule as a sentence, with its thresholds drawn on the training data; or a "
            "card's lines, with the share of each class at each total."
        ),
        arguments=arguments,
        citations=["cohen1995"],
        examples=[examples.show_rules],
    )
