import numpy as np
import pandas as pd
import pytest

from q2_patterns.data.labels import natural_order, read_labels
from q2_patterns.data.reference import order_classes
from tests.support import build


def chosen(sizes, **named):
    """The reference and the positive class."""
    classes = read_labels(pd.Series(np.repeat(list(sizes), list(sizes.values())), name="group"))
    order, decision = order_classes(classes, **named)
    assert sorted(order) == list(range(len(sizes))) and decision.reading == classes.names[order[-1]]
    return classes.names[order[-1]], classes.names[order[0]]


@pytest.mark.parametrize(
    "names",
    [
        "control|IBD", "nonIBD|CD|UC", "non-smoker|current|former", "non-responder|responder",
        "HC|HCC", "HealthyControl|Crohn", "healthy|non-healthy", "healthy|pre-eclampsia",
        "0 mg|0.5 mg|10 mg", "0.0|0.5", "T0|T10", "0|1", "no|yes", "NO|YES", "False|True",
        "pre|post", "pre-FMT|week 4", "premenopausal|postmenopausal", "before|after",
        "healthy control|disease control|CD", "control|negative control|case", "HIV negative|HIV",
        "negative control|infected", "WT control|WT DSS|KO control", "Baseline|Without.comp.food",
        "NotSmoking|Smoking", "never|daily", "CON|HFD",
    ],
)  # fmt: skip
def test_a_control_is_the_reference_though_it_is_smaller(names):
    control, *others = names.split("|")
    assert chosen({control: 15} | dict.fromkeys(others, 20))[0] == control


@pytest.mark.parametrize(
    "name",
    [
        "Norway", "pre-eclampsia", "prediabetes", "preterm", "HCC", "0.5 mg", "0,5 mg", "10 mg",
        "0-5", "unhealthy", "uncontrolled", "poor control", "non-alcoholic fatty liver",
        "triple negative", "positive control", "extraction blank", "Nodule", "not healthy",
    ],
)  # fmt: skip
def test_a_name_that_only_resembles_a_controls_is_none(name):
    assert chosen({name: 15, "zebra": 20})[0] == "zebra"


def test_norway_is_no_answer_of_no():
    assert chosen({"NO": 10, "SE": 20})[0] == "SE"


def test_blanks_are_neither_the_reference_nor_the_cases():
    assert chosen({"negative control": 3, "CD": 20, "UC": 25}) == ("UC", "CD")


def test_of_equal_classes_the_first_in_natural_order_is_the_reference():
    assert chosen({"week 10": 9, "week 2": 9}) == ("week 2", "week 10")
    assert chosen({"high": 9, "low": 9, "medium": 9}) == ("low", "high")


def test_named_classes_overrule_the_rule():
    sizes = {"control": 9, "CD": 8, "UC": 7}
    assert chosen(sizes, reference_class="UC") == ("UC", "CD")
    assert chosen(sizes, positive_class="control") == ("CD", "control")
    with pytest.raises(ValueError, match="both name 'CD'"):
        chosen(sizes, reference_class="CD", positive_class="CD")


@pytest.mark.parametrize(
    "names",
    [
        "baseline|week 2|week 10", "none|low|medium|high", "0.25 mg|0.5 mg|2 mg|10 mg",
        "3 days|2 weeks|1 month|1 year", "day -7|day -1|day 0|day 3", "<5|5-9|10-19|70+",
        "pre|during|post", "B-2|B-10|c", "2021-02-28|2021-10-01", "mild|moderate|severe",
    ],
)  # fmt: skip
def test_natural_order(names):
    ordered = names.split("|")
    assert natural_order(sorted(ordered)) == natural_order(ordered[::-1]) == ordered


def test_cross_tables_are_in_natural_order_and_codes_are_not():
    visits = build.metadata(visit=["week 10"] * 5 + ["week 2"] * 3)
    doses = build.column(["high", "low"] * 4)
    samples = build.open_samples(visits.ids, doses, confounders=visits)
    table = samples.record.confounders[0].frame
    assert (list(table.index), list(table.columns)) == (["week 2", "week 10"], ["low", "high"])
    assert table.to_numpy().tolist() == [[2, 1], [2, 3]]
    assert samples.classes.names == ("high", "low") and samples.classes.display_order == (1, 0)
