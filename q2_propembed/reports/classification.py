"""The report of `classify-samples`."""

import pandas as pd

from q2_patterns import __version__
from q2_patterns.report import Section
from q2_patterns.report.run import methods_section, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.scoring import RESAMPLES
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.scores import Scores
from q2_propembed.reports.classifier import features_section
from q2_propembed.reports.scores import validation_sections


def classification_sections(
    classifier: Classifier, scores: Scores, taxonomy: pd.Series | None
) -> list[Section]:
    stability = None if scores.stability is None else scores.stability["stability"]
    citations = ["tataru2020", "pennington2014", "breiman2001"]
    if "by sequence" in classifier.record.settings.get("matched", ""):
        citations.append("rognes2016")
    return [
        *validation_sections(scores),
        features_section(classifier, taxonomy, stability),
        record_section(classifier.record, scores.record),
        methods_section(_methods(classifier, scores), "q2_propembed", citations),
    ]


def _methods(classifier: Classifier, scores: Scores) -> str:
    record, recipe = scores.record, classifier.model.recipe
    size = counted(len(classifier.embedding.properties), "property", "properties")
    source = f"a GloVe embedding of up to {size}, learned from the training samples of each fold"
    if "matched" in record.settings:
        source = f"an embedding of {size} (matched: {record.settings['matched']})"
    learner = {
        "forest": f"A random forest of {recipe.n_trees:,} trees",
        "tuned-forest": "A random forest, tuned within each fold,",
        "logistic": f"An L2-regularised logistic regression (C = {1 / recipe.penalty:.3g})",
    }[recipe.learner]
    balance = ", with each class weighing the same in each study" * (scores.by_study is not None)
    return (
        f"{counted(record.n_samples or 0, 'sample')} were classified by {record.column} with "
        f"q2-propembed {__version__}. Abundances were transformed "
        f"({NORMALIZATIONS[classifier.intake.normalization].description}) and projected on "
        f"{source}. {learner} was fitted on {' + '.join(recipe.groups)}{balance}. It was "
        f"compared with baselines on the same splits in {record.validation}; 95% intervals come "
        f"from {RESAMPLES:,} resamples of {'subjects' if record.n_subjects else 'samples'} "
        f"(seed {record.settings['seed']})."
    )
