"""Learning a rule set, and predicting with it."""

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import ClassifierPredictions, ImportanceFormat, Probabilities
from q2_types.sample_data import SampleData
from qiime2 import MetadataColumn

from q2_patterns.plugin.parameters import Argument, Column, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted, naming_samples, some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Study, open_study
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_rulemine.actions.rule_inputs import ARGUMENTS, read_importance
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.rule_settings import RipperSettings
from q2_rulemine.algorithms.training import rule_values
from q2_rulemine.analyses.ranking import top_columns, training_of
from q2_rulemine.analyses.rule_sets import RuleSet, learn_rules
from q2_rulemine.artifacts.ripper import RipperRuleSet
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.ripper import ripper_page

RULE_SET = Argument(RipperRuleSet, "The rules in order, with their normalisation and thresholds.")
# Without features that held this share of the training reads, proportions are not comparable.
MAX_LACKING_SHARE = 0.5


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
) -> RuleSet:
    if n_features is not None and importance is None:
        raise ValueError(
            "`n_features` takes the top of a ranking, so it needs `importance`. Make one with "
            "`qiime rulemine mcfs`, or leave `n_features` out to use every feature."
        )
    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    features = np.arange(study.feature_ids.size)
    if importance is not None:
        features = top_columns(study, read_importance(importance), n_features)
    settings = RipperSettings(prune, prune_folds, min_covered, optimizations, check_error_rate)
    return learn_rules(study, training_of(study, normalization), features, settings, random_state)


@single_blas_thread
def predict(
    table: biom.Table, rules: RuleSet, missing_features: str = "error"
) -> (pd.Series, pd.DataFrame):  # type: ignore[syntax]
    study = open_study(table, normalization=rules.normalizer.name, training=False)
    _require_features(study, rules, missing_features)
    with naming_samples(study.sample_ids):
        values = rule_values(rules.normalizer, study.counts_of(rules.feature_ids), study.totals)
    taken = first_match(rules.by_column(), values)
    labels = np.array(rules.labels, dtype=object)[taken]
    return (
        pd.Series(labels, index=study.index, name="prediction"),
        pd.DataFrame(rules.probabilities[taken], index=study.index, columns=rules.class_names),
    )


def _require_features(study: Study, rules: RuleSet, missing_features: str) -> None:
    unlisted = study.lacking(rules.feature_ids)
    if len(unlisted) == rules.feature_ids.size:
        raise ValueError(
            "The table shares no feature with the one that the rules were learned from. Its "
            f"features are {some_of(study.feature_ids)}; those were {some_of(unlisted)}. Process "
            "both alike, with the same trimming length or the same reference."
        )
    if missing_features == "absent":
        return
    fix = (
        "If they were looked for and not found, set `missing_features` to 'absent' "
        "(--p-missing-features absent). If they were filtered out, give the whole table."
    )
    if lacking := study.lacking(rules.used_features):
        raise ValueError(
            f"The table lacks {counted(len(lacking), 'feature')} of the "
            f"{len(rules.used_features):,} that the rules use: {some_of(lacking)}. {fix}"
        )
    share = rules.feature_shares[pd.Index(rules.feature_ids).isin(unlisted)].sum()
    if NORMALIZATIONS[rules.normalizer.name].depth_free and share > MAX_LACKING_SHARE:
        raise ValueError(
            f"The rules' thresholds are relative to a sample's total, and the table lacks "
            f"{counted(len(unlisted), 'feature')} that held {share:.0%} of the training reads: "
            f"{some_of(unlisted)}. {fix}"
        )


def plot_ripper(output_dir: str, rules: RuleSet, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Rules", ripper_page(rules, taxonomy))


def register(registry: Registry) -> None:
    arguments = ARGUMENTS | {
        "rules": RULE_SET,
        "n_features": Argument(
            Count, "How many of the top features of `importance` to use; by default, all."
        ),
        "missing_features": Argument(
            one_of(["error", "absent"]),
            "What to do if the table does not list a feature that the rules use, or those that "
            "held most of the training reads. 'error' stops; 'absent' takes them to be zero.",
        ),
    }
    subjects = Argument(
        Column,
        "The column that names each sample's subject. It serves the check of read depth and the "
        "record; the rules are the same without it.",
    )
    registry.method(
        ripper,
        name="Learn rules with RIPPER",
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
        name="Classify samples with rules",
        description=(
            "Normalises each sample as the training samples were, and applies the first rule that "
            "it meets. Give the whole table, since proportions depend on every feature."
        ),
        arguments=arguments,
        outputs={
            "predictions": Argument(SampleData[ClassifierPredictions], "Each sample's class."),
            "probabilities": Argument(
                SampleData[Probabilities],
                "The shares of the classes among the training samples that the same rule took.",
            ),
        },
        citations=["cohen1995"],
        examples=[examples.predict_groups],
    )
    registry.visualizer(
        plot_ripper,
        name="Show a rule set",
        description="Each rule as a sentence, with its thresholds drawn on the training data.",
        arguments=arguments,
        citations=["cohen1995"],
        examples=[examples.show_rules],
    )
