"""Tells which samples of a table a classifier, or its prior, was fitted on."""

import numpy as np

from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.study import Study
from q2_patterns.study.training_table import DIGESTED_FEATURES, sample_digests
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.matching import MatchedStudy


def id_digests(sample_ids: np.ndarray) -> list[str]:
    return [fingerprint(str(sample)) for sample in sample_ids]


def training_samples(classifier: Classifier, matched: MatchedStudy) -> np.ndarray:
    """By id, which filtering and rarefying leave, or by content, which renaming leaves."""
    study, is_known = matched.study, _by_properties(classifier, matched)
    for fitted in (classifier, classifier.prior):
        if fitted is not None:
            ids = set(fitted.id_digests)
            by_id = np.array([digest in ids for digest in id_digests(study.sample_ids)])
            is_known = is_known | by_id | _by_content(fitted.intake, study.unthinned or study)
    return is_known


def _by_content(intake: FeatureMatching, study: Study) -> np.ndarray:
    known = set(intake.digests)
    is_known = np.array([digest in known for digest in sample_digests(study)])
    # Samples of a few features, or of mere presence, can be equal by chance: they count only
    # where most of the table is known.
    rows = np.split(study.counts.data, study.counts.indptr[1:-1])
    is_distinctive = np.array([np.unique(row).size >= DIGESTED_FEATURES for row in rows])
    return is_known & (is_distinctive | (is_known.mean() > 0.5))


def _by_properties(classifier: Classifier, matched: MatchedStudy) -> np.ndarray:
    """A classifier of the first release has no digests of ids or contents, but has these."""
    if classifier.training is None or classifier.embedding is None:
        return np.zeros(matched.study.sample_ids.size, dtype=bool)
    known = classifier.intake.known.feature_ids
    first = {feature: column for column, feature in reversed(list(enumerate(known)))}
    columns = [first[feature] for feature in classifier.embedding.feature_ids]
    abundances = matched.abundances(classifier.intake.normalization)[:, columns]
    theirs = {row.tobytes() for row in classifier.training.properties.astype(np.float32)}
    ours = (abundances @ classifier.embedding.vectors).astype(np.float32)
    return np.array([row.any() and row.tobytes() in theirs for row in ours])
