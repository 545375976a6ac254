"""The intervals of rules' and scorecards' held-out scores."""

from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.calibration.claims import SMALL_SEARCH
from benchmarks.calibration.listed.rows import covering
from benchmarks.calibration.registered import call, stored_result


def _predicted(model, rest):
    """The true classes, the called ones, and the chance of being a case."""
    called, chances = call("rulemine predict", table=rest["table"], rules=model)
    return rest["metadata"].to_series()[called.index], called, chances["case"]


@covering("mine-rules")
def interval_of_the_rules(training, rest, seed, quick):
    # Shuffles and random subsets have no part in the rules or their scores.
    fewer = SMALL_SEARCH if quick else {"permutations": 1, "random_subsets": 1}
    mined = call("rulemine mine-rules", **training, **fewer, random_state=seed)
    classes, called, _ = _predicted(mined.rules, rest)
    # The truth in a population that is half cases, as the training samples are.
    weights = compute_sample_weight("balanced", classes)
    score = stored_result(mined.scores).validation.score("mcc")
    return score["lower"], score["upper"], matthews_corrcoef(classes, called, sample_weight=weights)


@covering("scorecard")
def interval_of_the_card(training, rest, seed, quick):
    card, scores = call("rulemine scorecard", **training, random_state=seed)
    classes, _, chances = _predicted(card, rest)
    score = scores.validation.score("auroc")
    return score["lower"], score["upper"], roc_auc_score(classes == "case", chances)
