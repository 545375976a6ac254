"""The terms that a page explains where it first uses them. docs/glossary.md lists them too."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Each meaning goes on from its term, as in "AUROC: how often ...".
TERMS = {
    "adjusted Rand index": "how closely two groupings of the same samples agree; 0 is chance and "
    "1 is perfect.",
    "AUPR": "the area under the precision-recall curve; chance is the class's share of the "
    "samples, and 1 is perfect.",
    "AUROC": "how often a sample of a class scores above a sample from outside it; 0.5 is chance "
    "and 1 is perfect.",
    "balanced accuracy": "the share of each class that is called correctly, averaged over the "
    "classes.",
    "beyond the community": "said of a pair that still correlates once all the other microbes are "
    "allowed for.",
    "code in brackets": "a short form of a feature's id, which tells apart features of one name.",
    "confounder": "something other than the question, such as site or age, that goes with both "
    "the outcome and the microbes.",
    "detection limit": "a sample's smallest proportion, which stands in for its read depth.",
    "dip test": "a test of whether samples pile up in more than one place along an axis, as "
    "distinct groups would.",
    "embedding": "a short list of numbers for each feature, alike for features that keep the same "
    "company.",
    "frustrated": "said of a link whose sign goes against the sides that its two features take.",
    "held-out": "kept out of a model's training, and so a fair test of it.",
    "kernel PCA": "principal component analysis of the similarities between samples, which can "
    "follow curved trends.",
    "lift": "how many times more often two things occur together than they would if unrelated.",
    "loading": "how much a feature counts towards an axis, and in which direction.",
    "log2 change": "a change in doublings: 1 is twice as much, and -1 is half as much.",
    "MC-MCL": "Markov clustering on the distances that minimum curvilinear embedding uses; it "
    "sees no labels.",
    "MCC": "the Matthews correlation of calls with true classes; 0 is chance and 1 is perfect.",
    "MCE": "minimum curvilinear embedding, an ordination that measures distances along a tree "
    "of nearest samples (ncMCE if not centred).",
    "MCFS": "Monte Carlo feature selection, which ranks features by their use in many small "
    "decision trees.",
    "out-of-bag": "predicted only by the trees of a forest that were grown without the sample.",
    "PERMANOVA": "the usual test of whether samples of one group are more alike than samples of "
    "different groups.",
    "prevalence": "the share of the samples in which a feature is found.",
    "property": "one of the numbers that an embedding gives each feature; a sample has their sum, "
    "weighted by abundance.",
    "PSI-ROC": "how well groups part along the line between their centres in a picture; 0.5 is "
    "not at all and 1 is fully.",
    "q-value": "the share of false leads to expect among all the results at least this strong.",
    "R²": "the share of the variation that is explained; 0 is none and 1 is all.",
    "RIPPER": "a method that learns a short list of if-then rules.",
    "shuffles": "repeats of an analysis on scrambled data, which show what chance alone gives.",
}

_OTHER_FORMS = {
    "code in brackets": r"\[(?:[0-9a-f]{8}|[A-Za-z_]*\d+)\]",
    "MCE": "ncMCE",
    "log2 change": "log2 fold change",
    "property": "properties",
    "q-value": r"q(?= [=<≤>])",
    "shuffles": "shuffled",
}


def _pattern(term: str) -> re.Pattern[str]:
    forms = [re.sub("[- ]", "[- ]", term) + "s?", _OTHER_FORMS.get(term)]
    flags = re.IGNORECASE if term.islower() else 0
    return re.compile(rf"(?<![\w-])(?:{'|'.join(filter(None, forms))})(?!\w)", flags)


_PATTERNS = {term: _pattern(term) for term in TERMS}


class Glossary:
    """Follows a page from top to bottom, and knows which terms it has yet to explain."""

    def __init__(self) -> None:
        self._explained: set[str] = set()

    def new_in(self, text: str) -> dict[str, str]:
        """The meanings of the terms that first appear in `text`, in its order."""
        places = {
            term: found.start()
            for term, pattern in _PATTERNS.items()
            if term not in self._explained and (found := pattern.search(text))
        }
        self._explained |= set(places)
        return {term: TERMS[term] for term in sorted(places, key=places.__getitem__)}

    @contextmanager
    def folded(self) -> Iterator[None]:
        """A reader may never open a folded part, so its terms are explained again after it."""
        before = set(self._explained)
        yield
        self._explained = before
