"""The methods of `associate`: a paragraph for each finding that an author might report."""

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.diversity import SHANNON
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.sizes import ROOT_MEAN
from q2_nonlinear.analyses.taxon_tests import FEWEST_SAMPLES
from q2_patterns.runtime.messages import listed
from q2_patterns.study import Record

PERMANOVA = "PERMANOVA ("
# By the start of a part's name.
SPELLED_OUT = {
    "whitened Bray": "a PERMANOVA in which the largest principal coordinates were scaled down",
    "whitened Euclidean": "a PERMANOVA in which the largest principal components were scaled down",
    "whitened ranks": "a ridge regression on the ranks of the common features",
    "strongest": "a sum of their rank correlations raised to the sixth power",
    "richness": "a rank test of how many of them each sample held",
}


def methods(tests: CommunityTests, effects: FeatureEffects) -> dict[str, str]:
    settings = effects.settings
    paragraphs = {"The community": _community(tests), "Single taxa": _taxa(effects)}
    if not tests.of_kind("diversity").empty:
        paragraphs["Diversity"] = _diversity(tests)
    if settings.time:
        paragraphs["Change over time"] = _interaction(settings.time, tests.record)
    if settings.modifier:
        paragraphs[f"Interaction with {settings.modifier}"] = _interaction(
            settings.modifier, tests.record
        )
    if settings.studies:
        paragraphs["Replication"] = (
            "Each taxon was scored within each study. It was taken to replicate if its pooled "
            "score held whichever study was left out, against draws in which only its strongest "
            "study was real, at a false discovery rate of 5%. Sizes were pooled by a "
            "random-effects model, fitted by restricted maximum likelihood [@viechtbauer2005]."
        )
    return paragraphs


def _community(tests: CommunityTests) -> str:
    record, parts = tests.record, tests.of_kind("part")["test"]
    distances = [name[len(PERMANOVA) : -1] for name in parts if name.startswith(PERMANOVA)]
    others = [words for name, words in SPELLED_OUT.items() if parts.str.startswith(name).any()]
    sentences = [
        f"The association of composition with {record.column} was tested by combining "
        "permutational multivariate analysis of variance (PERMANOVA) [@anderson2001] of each "
        f"distance ({'; '.join(distances)}) with {listed(others)}. A weighted sum of their −log "
        f"p-values was compared with the same sum in {record.validation}."
    ]
    if record.class_sizes:
        sentences.append("Dispersion was compared by distances to centroids [@anderson2006].")
    if not tests.of_kind("pair").empty:
        sentences.append("Pairs of classes were tested alike, with Benjamini-Hochberg correction.")
    return " ".join(sentences)


def _diversity(tests: CommunityTests) -> str:
    record, measures = tests.record, tests.of_kind("diversity")["measure"].unique()
    named = listed(f"{m} [@shannon1948]" if m == SHANNON else f"the {m}" for m in measures)
    size = "Differences of means" if record.class_sizes else f"Linear trends with {record.column}"
    return (
        f"{size} in {named} were tested by permutation, with 95% intervals by a jackknife over "
        f"{_units(record)}."
    )


def _units(record: Record) -> str:
    return "samples" if record.n_subjects is None else "subjects"


def _taxa(effects: FeatureEffects) -> str:
    pooled = "Permutations were pooled over all these tests to estimate false discovery rates."
    if "note" not in effects.features:  # It was stored by 0.2.0.
        sizes = "Effects were estimated by least squares, with robust standard errors."
        if ROOT_MEAN in set(effects.features["effect_of"]):
            sizes = (
                "Log2 fold changes, relative to the change that most features shared, were "
                "estimated on square roots of the abundances and transformed back, by "
                "G-estimation [@robins1992] with robust standard errors."
            )
        return f"Each feature's ranks were tested on permutations. {pooled} {sizes}"
    sentences = []
    if not effects.poles:
        sentences.append(f"Each class was compared with {effects.reference} alone.")
    if effects.are_shares:
        sentences.append("Proportions were scaled so that the typical feature did not change.")
    above = "" if effects.ranks is None else ", and every named taxon from genus to phylum,"
    test = (
        f"found in {FEWEST_SAMPLES} or more samples was tested by the sum of the squared scores of "
        "its ranks, its presence and its ranks where present"
    )
    sizes = "Odds ratios of presence and fold changes where present"
    if not effects.has_absences:
        test, sizes = "was tested by its ranks", "Fold changes of geometric means"
    if not effects.fold_changes:
        sizes = "Differences of means"
    weighted = ""
    if effects.record.confounders:
        weighted = (
            " from samples weighted by the outcome's residual on the confounders [@robins1992],"
        )
    sentences += [
        f"Every feature{above} {test}.",
        pooled,
        f"{sizes} were estimated{weighted} with 95% intervals by a jackknife over "
        f"{_units(effects.record)}.",
    ]
    return " ".join(sentences)


def _interaction(column: str, record: Record) -> str:
    return (
        f"The column {column} was a confounder in all tests. Its product with the outcome was "
        "tested, for the community and for each taxon, by reversing the sign of whole "
        f"{_units(record)}' "
        "residual products at random."
    )
