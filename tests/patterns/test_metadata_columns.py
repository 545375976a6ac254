"""Columns as people really type them, and what each must be read as."""

import numpy as np
import pandas as pd
import pytest

from q2_patterns.data.cells import UnreadableColumn
from q2_patterns.data.columns import (
    read_as_trained,
    read_colors,
    read_confounder,
    read_names,
    read_outcome,
    read_time,
    read_variable,
)
from tests.support import build, data

DATES = pd.Timestamp("2021-01-05") + pd.to_timedelta(np.arange(24) ** 2, "D")
DAYS = list(np.arange(24.0) ** 2 + 4)
AGES = list(range(20, 61))


def cells(values, name="x"):
    values = pd.Series(list(values), name=name)
    return values.astype(object if isinstance(values.dropna().iloc[0], str) else float)


def problem(values, name="x"):
    with pytest.raises(UnreadableColumn) as caught:
        read_outcome(cells(values, name), "auto")
    assert caught.value.column == name
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", np.repeat(range(1, 33), 4)),
        ("x", np.repeat(range(17, 57), 2)),
        ("x", np.repeat(range(1, 41), [1, 1, 2, 1, 4, 3, 1, 2] * 5)),
        ("x", np.repeat(range(101, 141), [1, 5, 2, 9] * 10)),
        ("x", np.repeat(np.arange(40) ** 2 + 5307, [2, 5, 3, 1] * 10)),
        ("SeqPlateNo", np.repeat(range(17, 57), [1, 5, 2, 9] * 10)),
        ("extraction_day", np.repeat(range(17, 57), [1, 5, 2, 9] * 10)),
        ("family", [*range(300, 360), 301, 333]),
        ("date", np.repeat(DATES.strftime("%d/%m/%Y"), [2, 9, 4] * 8)),
        ("date", np.repeat(["01/02/2021", "03/04/2021", "05/06/2021"], 9)),
        ("dose", ["0 mg", "5 mg", "10 mg"] * 9),
        ("age", [f"{low}-{low + 4}" for low in range(0, 90, 5)]),
        ("well", [f"{number}{row}" for number in range(1, 13) for row in "ABDGH"]),
    ],
)
def test_codes_are_groups(name, values):
    column = read_confounder(cells(values, name))
    assert not column.is_number and column.values.nunique() == len(set(values))


@pytest.mark.parametrize("name", ["age", "x"])
@pytest.mark.parametrize("size", [30, 80, 400])
def test_ages_in_whole_years_are_numbers(name, size):
    rng = np.random.default_rng(0)
    draws = [rng.normal(50, 12, size).round().clip(18, 87) for _ in range(20)]
    assert all(read_confounder(cells(ages, name)).is_number for ages in draws)


@pytest.mark.parametrize("name", ["study_day", "age_months", "family_size", "days_since_run"])
def test_a_measure_stays_one_in_a_balanced_design(name):
    values = cells(np.repeat(range(1, 13), 6), name)
    assert read_confounder(values).is_number and read_outcome(values, "auto").is_number


def test_a_value_copied_to_each_visit_does_not_recur():
    values, subjects = cells(np.repeat(AGES, 4)), np.repeat(range(41), 4)
    assert read_confounder(values, subjects).is_number
    assert not read_confounder(values).is_number
    enrolled = cells(np.repeat(DATES[:14].strftime("%Y-%m-%d"), 6), "enrolled")
    assert read_confounder(enrolled, np.repeat(range(14), 6)).is_number


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize(
    ("dataset", "names"),
    [
        ("gastrectomy-erawijantari", ["Age", "BMI", "Glucose", "Total_Cholesterol"]),
        ("metabolome-sacurine", ["age", "bmi"]),
        ("soils-88", ["ph", "latitude", "annual_season_temp"]),
    ],
)
def test_real_measures_are_numbers_even_without_their_names(dataset, names):
    frame = data.metadata(dataset).to_dataframe()
    for name in names:
        assert read_confounder(frame[name]).is_number
        assert read_confounder(frame[name].rename("x")).is_number


def test_the_remedy_on_the_page_overrules_the_reading():
    frame = build.metadata(batch=np.repeat(np.arange(1.0, 21), 3), x=np.arange(60.0) % 25 + 30)
    outcome = build.column(["a", "b"] * 30)

    def read(columns):
        samples = build.open_samples(
            frame.ids, outcome, confounders=frame, confounder_columns=columns
        )
        remedies = [d.overruled_by for d in samples.record.decisions[-2:]]
        return [dtype.kind for dtype in samples.confounders.dtypes], remedies

    kinds, remedies = read(None)
    assert kinds[0] == "O"
    overruled, _ = read([remedy.split("'")[1] for remedy in remedies])
    assert all(before != after for before, after in zip(kinds, overruled, strict=True))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT00:00:00Z", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y",
        "%m/%d/%Y 12:00 AM", "%d-%b-%Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y",
    ],
)  # fmt: skip
def test_dates_are_days_in_every_role(form):
    values = cells([*DATES.strftime(form), "unknown"])
    for column in (read_outcome(values, "auto"), read_confounder(values), read_time(values)):
        assert column.values.dropna().tolist() == DAYS
        assert column.decision.reading == "days since 1 January 2021"
    assert read_variable(values).values[0] == pytest.approx(2021.01, abs=0.005)


def test_dates_that_were_read_as_numbers_are_days():
    serials = (DATES - pd.Timestamp("1899-12-30")).days
    mixed = [*DATES[:22].strftime("%Y-%m-%d"), *map(str, serials[22:])]
    compact = (DATES.strftime(form).astype(int) for form in ("%Y%m%d", "%d%m%Y"))
    for values in (serials, mixed, *compact):
        assert read_confounder(cells(values, "date")).values.tolist() == DAYS


def test_months_and_hours_keep_their_distances():
    assert read_time(cells(["2021-01", "Feb 2021", "Mar-21"])).values.tolist() == [14, 45, 73]
    assert read_time(cells(["2021-01-01 06:00", "2021-01-01 6:00 PM"])).values.tolist() == [
        0.25,
        0.75,
    ]
    assert read_time(cells(["Week 2", "week10", "Week_0"])).values.tolist() == [2, 10, 0]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"{day}/{13 - day}/2021" for day in range(1, 13)], "day or the month first"),
        ([*DATES.strftime("%d/%m/%Y"), "12/31/2021"], "day or the month first"),
        ([*DATES.strftime("%Y-%m-%d"), "1900-01-01"], "blank: '1900-01-01'"),
        ([*DATES.strftime("%Y-%m-%d"), "1970-01-01"], "blank: '1970-01-01'"),
        ([*DATES.strftime("%Y-%m-%d"), "2021"], "in place of '2021'"),
        ([*DATES.strftime("%Y%m%d").astype(int), 99999999], "in place of '9999-99-99'"),
        ([*map(str, AGES), "<0.5"], "in place of '<0.5'"),
        ([*map(str, AGES), "90+", ">89"], "in place of '90+', '>89'"),
        ([*map(str, AGES), "30-35", "adult"], "in place of '30-35', 'adult'"),
        ([*(f"{age} years" for age in AGES), "6 months"], "mixes units"),
        ([f"{age},125" for age in AGES], "decimal or part the thousands"),
    ],
)
def test_an_unclear_column_is_refused_with_its_cause(values, cause):
    assert cause in problem(values)
    assert read_colors(cells(values)).notna().all()


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (["45 years", "46y", "47", "48 yrs"], [45, 46, 47, 48]),
        (["23.1 kg/m2", "24 kg/m2"], [23.1, 24]),
        (["23,5", "24", "1,125", "-0,5"], [23.5, 24, 1.125, -0.5]),
        (["980", "1,234"], [980, 1234]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "7,5"], [1234.5, 7.5]),
        (["1 234", "12'000", "−3"], [1234, 12000, -3]),
        (["12%", "n/a", "7.5 %"], [12, np.nan, 7.5]),
    ],
)
def test_typed_numbers_are_read(typed, numbers):
    np.testing.assert_array_equal(read_outcome(cells(typed), "numeric").values, numbers)
    np.testing.assert_array_equal(read_as_trained(cells(typed), True), numbers)


@pytest.mark.parametrize(
    ("name", "code"),
    [*(("x", code) for code in (999, 9999, 888, 997, 999.9, -1, -9, -99, -999)), ("BMI", 0)],
)
@pytest.mark.parametrize("times", [1, 3])
def test_a_code_for_a_missing_value_is_named(name, code, times):
    message = problem([*AGES, *[code] * times], name)
    assert f"holds {code}, which looks like a code" in message
    # The message's way to say that the value is real works.
    real = float(message.rpartition("write it as ")[2].rstrip("."))
    assert read_outcome(cells([*AGES, real], name), "auto").is_number


def test_a_real_88_does_not_hide_the_codes_beyond_it():
    assert "holds 888 and 999," in problem([*AGES, 77, 88, 888, 999])
    assert "holds 99," in problem([*np.linspace(18, 40, 30), 99])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("calprotectin", [*np.geomspace(5, 400, 40).round(), 999]),
        ("crp", [*np.geomspace(0.2, 30, 40), 99]),
        ("age", [*range(20, 90), 99, 99]),
        ("day", [-7, *range(30)]),
        ("weight_change", [-1, *range(1, 30)]),
        ("x", range(-9, 20)),
        ("age", range(30)),
        ("pack_years", [0, 0, *range(20, 50)]),
    ],
)
def test_real_extremes_are_kept(name, values):
    assert read_outcome(cells(values, name), "auto").values.tolist() == list(values)


def test_a_batch_may_be_numbered_99():
    values = cells([1, 2, 3, 99] * 6, "batch")
    for column in (read_confounder(values), read_variable(values), read_outcome(values, "auto")):
        assert set(column.values) == {"1", "2", "3", "99"}


def test_cells_of_other_samples_do_not_change_the_reading():
    ids = [f"s{row:04}" for row in range(41)]
    for odd in (999, "<5"):
        ages = build.column([*map(type(odd), AGES), odd], name="age")
        samples = build.open_samples(ids, ages, outcome_type="auto")
        assert samples.design.numeric and samples.design.labels.tolist() == AGES


def test_labels_that_differ_in_case_or_spaces_are_one():
    typed = cells(["Case", "Case", "case", "CASE", "low fat", "low fat", "low  fat", "Low\xa0fat"])
    for column in (read_outcome(typed, "classes"), read_confounder(typed), read_names(typed, "x")):
        assert column.values.tolist() == ["Case"] * 4 + ["low fat"] * 4
        assert "4 spellings" in column.decision.reason


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["CD4+", "CD4-"], ["1 11", "11 1"]])
def test_labels_that_only_look_alike_stay_apart(labels):
    assert read_outcome(cells(labels), "classes").values.tolist() == labels


@pytest.mark.parametrize(
    ("ids", "in_metadata", "cause"),
    [
        (["X10.a", "X11.a", "b"], ["10-a", "11-a", "b"], "R puts an X"),
        (["12", "10317.1", "b"], ["0012", "10317.100", "b"], "dropped zeros"),
        (["s_1", "s_2", "b"], ["S-1", "S-2", "b"], "letter case or punctuation"),
        (["a.mzML Peak area", "c_Abundance-RPKs", "b"], ["a", "c", "b"], "endings"),
    ],
)
def test_respelled_samples_are_never_dropped_as_missing(ids, in_metadata, cause):
    outcome = build.column(["x", "y", "x"], in_metadata)
    with pytest.raises(ValueError, match=f"{cause}.*2 samples"):
        build.open_samples(ids, outcome, missing_samples="ignore")


def test_any_column_is_read_or_called_unreadable():
    rng = np.random.default_rng(0)
    texts = [
        *build.AWKWARD_TEXT, "1,2,3", "1.2.3", "1,5", "1.000", "1,000.5", "1.000,5", "5 mg", "<5",
        "²", "٣", "1e99", "0001-01-01", "9999-12-31 23:59", "2021-02-30", "44259", "V1", "n/a",
        "missing", "3/4/21 99:99", "inf", "-", ",5", "1,5e3", np.nan,
    ]  # fmt: skip
    numbers = [0, -0.0, -1, 999, -9999, 1e300, -1e300, 1e-300, 2.0**60, 20210304, 44259, np.nan]
    bulks = [[], AGES, [0.5], list(DATES.strftime("%Y-%m-%d")), [f"{age},5" for age in AGES]]
    readers = [read_confounder, read_variable, read_time, lambda v: read_outcome(v, "auto")]
    for _ in range(150):
        bulk = bulks[rng.integers(len(bulks))]
        is_text = rng.random() < 0.5 or any(isinstance(cell, str) for cell in bulk)
        pool = texts if is_text else numbers
        odd = [pool[place] for place in rng.integers(len(pool), size=rng.integers(1, 4))]
        values = pd.Series(
            [*map(str if is_text else float, bulk), *odd],
            name=rng.choice(["x", "run_date", "bmi", "batch"]),
            dtype=object if is_text else float,
        )
        for read in readers:
            try:
                column = read(values)
            except UnreadableColumn as error:
                assert repr(str(values.name)) in str(error)
                continue
            assert column.values.index.equals(values.index)
            assert column.values[values.isna()].isna().all() and column.decision.reason
