"""A classifier of earlier studies, as a new model leans on it and keeps it."""

from dataclasses import dataclass

from q2_patterns.data.labels import spelled_as
from q2_patterns.design.design import Design
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Study
from q2_propembed.algorithms.models import Model
from q2_propembed.algorithms.profiles import PriorScores
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.given import GivenStudy


@stored
@dataclass(frozen=True)
class Prior:
    model: Model
    intake: FeatureMatching
    # Whether its first class is the new model's second.
    is_reversed: bool
    n_samples: int
    id_digests: tuple[str, ...]  # As in `Classifier`.

    def scores(self, study: Study, given: GivenStudy) -> PriorScores:
        """Its features are matched to the study's as in `predict`."""
        matched = self.intake.match(study, given)
        self.intake.require_readable(matched, given)
        profiles = self.intake.profiles(matched, given.taxonomy)
        probabilities, score = self.model.predict(profiles), self.model.as_prior(profiles)
        if self.is_reversed:
            return PriorScores(-score, probabilities[:, ::-1])
        return PriorScores(score, probabilities)


def is_reversed(earlier: tuple[str, ...], design: Design) -> bool:
    """Of two classes on each side, one shared name settles which is which."""
    if len(earlier) != 2 or len(design.class_names) != 2:
        raise ValueError(
            "A `prior` works for two classes only. Filter both studies to the cases and the "
            f"controls. It has {some_of(earlier)}, and this study {some_of(design.class_names)}."
        )
    names = spelled_as(design.class_names, earlier)
    shared = [name for name in earlier if name in names]
    if not shared:
        raise ValueError(
            "The `prior` shares no class with this study. Give the controls the same name in "
            f"both. It has {some_of(earlier)}, and this study {some_of(design.class_names)}."
        )
    return earlier.index(shared[0]) != names.index(shared[0])
