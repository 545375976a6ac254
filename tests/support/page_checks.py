"""What every page promises. Each check takes pages of one study, and yields their faults."""

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Download, Facts, Figure, Stats, Table, Text
from q2_patterns.report.blocks import Answer, Exhibit, Methods, Readings
from q2_patterns.report.colors import GroupColor, class_order, study_colors
from q2_patterns.report.tables import flat, headers, table_content

# A figure with decimals or in percent. Whole numbers count rows, which no cell need hold.
FIGURE = re.compile(r"(?<![\w.\[-])([-−]?\d[\d,]*(?:\.\d+(?:e[-+]\d+)?%?|%))(?![\w\]])")
# Levels and bounds are not results.
CONVENTIONS = re.compile(
    r"\d+% (?:interval|of draws)|rate of \d+%|chance (?:is )?0\.50?\b"
    r"|(?:[<≤>] ?|less than )[\d.]+%?"
)
VERDICT = re.compile(
    r"(?P<doubt>cannot tell whether [^.]*|no )?better than chance[^:.]*: [^(]*"
    r"\((?P<lower>\S+) to \S+\), where chance is (?P<chance>-?\d+(?:\.\d+)?)"
)
# The ways in which an axis may show a column.
SCALES = (
    lambda values: values,
    lambda values: 100 * values,
    np.log10,
    lambda values: np.log10(100 * values),
    lambda values: -np.log10(values),
)


def _tables(page):
    downloads = [block.content for block in page.blocks(Download)]
    frames = [block.data for block in page.blocks(Exhibit)] + downloads
    return [flat(frame) for frame in frames if isinstance(frame, pd.DataFrame)]


def _numbers(*tables):
    columns = (table.select_dtypes("number").to_numpy(float).ravel() for table in tables)
    return np.concatenate([[], *columns])


def _value(figure):
    return float(figure.rstrip("%").replace(",", "").replace("−", "-"))


def _is_rounded_from(figure, numbers):
    digits, _, exponent = figure.rstrip("%").partition("e")
    half_step = 0.5001 * 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    shown = np.r_[100 * numbers, numbers] if figure.endswith("%") else numbers
    return bool((np.abs(shown - _value(figure)) <= half_step).any())


def _opening(page):
    return " ".join(block.text for block in page.blocks(Answer | Text, "Answer"))


def headline_numbers_are_in_a_table(pages):
    for page in pages:
        facts = " ".join(str(v) for block in page.blocks(Facts) for v in block.facts.values())
        numbers = np.r_[_numbers(*_tables(page)), list(map(_value, FIGURE.findall(facts)))]
        tiles = [f"{s.value} {s.detail}" for block in page.blocks(Stats) for s in block.stats]
        for figure in FIGURE.findall(CONVENTIONS.sub("", " ".join([_opening(page), *tiles]))):
            if not _is_rounded_from(figure, numbers):
                yield f"{page.name}: {figure} is in the answer or a tile, and in no table"


def _drawn_values(plot):
    """Each axis's title and values, for points and bars. Lines may be means or guides."""
    for trace, letter in itertools.product(plot.traces, "xyz"):
        if letter not in trace or trace.get("mode") in ("lines", "none"):
            continue
        axis = plot.layout.get(
            trace.get(f"{letter}axis", letter).replace(letter, f"{letter}axis"), {}
        )
        values = np.ravel(trace.get("text", trace["z"]) if letter == "z" else trace[letter])
        if axis.get("ticks") == "" or values.dtype.kind not in "iuf":
            continue
        title = axis.get("title", {}).get("text", "")
        if title.endswith("(log scale)") and list(axis["ticktext"][:1]) == ["0"]:
            values = values[~np.isclose(values, axis["tickvals"][0], atol=0)]
        yield title, values[np.isfinite(values)]


def _are_among(values, numbers):
    numbers = np.sort(numbers[np.isfinite(numbers)])
    margin = 1e-6 * np.abs(values) + 1e-12
    first, after = np.searchsorted(numbers, [values - margin, values + margin])
    return bool((after > first).all())


def drawn_points_are_in_the_figures_table(pages):
    for page in pages:
        for figure in page.blocks(Figure):
            numbers = _numbers(flat(figure.data))
            for title, values in _drawn_values(figure.plot):
                with np.errstate(divide="ignore", invalid="ignore"):
                    if not any(_are_among(values, scale(numbers)) for scale in SCALES):
                        yield f"{page.name}: {figure.name} draws {title!r}, which its table lacks"


def _classes(page):
    return list(dict.fromkeys(name for record in page.records for name in record.class_sizes))


@dataclass(frozen=True)
class Claim:
    """A taxon is higher in one class than in another or, without `than`, than in all others."""

    name: str
    higher_in: str
    than: str | None = None
    is_clear: bool = False


def _said_in_a_table(page, table):
    """`higher_in` is the highest of all classes, and `higher_in:CD` of CD and the reference."""
    if "name" not in table:
        return
    for column in table.filter(regex="^higher_in(:|$)"):
        _, colon, contrast = column.partition(":")
        for row in table[table[column].isin(_classes(page))].to_dict("records"):
            than = page.records[0].reference_class if row[column] == contrast else contrast
            is_clear = row.get(f"q_value{colon}{contrast}", 1) <= SIGNIFICANT
            # Two classes that tie may fall either way among themselves, and among all.
            if not contrast or row[f"p_value:{contrast}"] <= SIGNIFICANT:
                yield Claim(row["name"], row[column], than or None, is_clear)


def _any_of(names):
    return "|".join(map(re.escape, sorted(set(names), key=len, reverse=True)))


def _said_in_words(page, names):
    """As in 'A and B are higher in cases; C in controls'."""
    classes = _any_of(_classes(page))
    clauses = rf"(.*?) in ({classes})(?!\w)(?: than (?:in )?({classes})(?!\w))?"
    subjects = rf"(?:^|[:;,] |and )({_any_of(names)})(?=,| and| is| are|$)"
    text = " ".join(block.text for block in page.blocks(Answer | Text)) if names else ""
    for sentence in re.split(r"(?<=\.) (?=[A-Z\d])", text):
        if not re.search("higher|highest", sentence):
            continue
        # A sentence on three or more classes may name once the one that all are measured from.
        measured_from = re.search(rf"from ({classes}):", sentence)
        for clause, place, than in re.findall(clauses, sentence):
            other = than or (measured_from and measured_from[1])
            for name in re.findall(subjects, clause):
                is_lower = clause.endswith(" lower") and other
                yield Claim(name, other, place) if is_lower else Claim(name, place, other)


def _drawn_by_colour(page):
    for figure in page.blocks(Figure):
        legend = figure.plot.layout.get("legend", {}).get("title", {}).get("text")
        labels = list(figure.plot.layout.get("yaxis", {}).get("ticktext", []))
        # A figure without that column counts the taxa on each side, so its rows have both colours.
        if legend not in ("higher in", "highest in") or "higher_in" not in figure.data:
            continue
        for trace in figure.plot.traces:
            if labels and trace.get("name") in _classes(page):
                names = (labels[round(row)] for row in trace["y"])
                yield from (Claim(name, trace["name"]) for name in names)


def a_taxon_has_one_direction(pages):
    """On one page always; across pages, wherever one of them finds the taxon clear."""
    said_by, clear = defaultdict(set), set()
    for page in pages:
        claims = [claim for table in _tables(page) for claim in _said_in_a_table(page, table)]
        claims += [*_said_in_words(page, [c.name for c in claims]), *_drawn_by_colour(page)]
        clear |= {claim.name for claim in claims if claim.is_clear}
        for claim, lower in itertools.product(claims, _classes(page)):
            if lower != claim.higher_in and claim.than in (None, lower):
                said_by[claim.name, claim.higher_in, lower].add(page.name)
    for (name, higher, lower), some in said_by.items():
        others = said_by.get((name, lower, higher), set())
        if higher < lower and (others if name in clear else others & some):
            yield f"{name} is higher in {higher} on {sorted(some)}, in {lower} on {sorted(others)}"


def the_highest_of_three_classes_is_called_so(pages):
    """'Higher in CD' would be read as 'higher than in the reference'."""
    for page in pages:
        if len(_classes(page)) < 3:
            continue
        for exhibit in page.blocks(Table | Figure):
            if isinstance(exhibit, Table):
                headings = headers(exhibit)
            else:
                headings = [exhibit.plot.layout.get("legend", {}).get("title", {}).get("text")]
            if "higher in" in headings:
                yield f"{page.name}: {exhibit.name} says 'higher in' of the highest class"


def a_verdict_agrees_with_its_interval(pages):
    for page in pages:
        for claim in VERDICT.finditer(" ".join(b.text for b in page.blocks(Answer | Text))):
            is_above = _value(claim["lower"]) > _value(claim["chance"])
            if is_above == bool(claim["doubt"]):
                yield f"{page.name}: {claim[0]}"


def the_methods_say_what_was_done(pages):
    for page in pages:
        records = page.records
        methods = " ".join(text for _, text in page.blocks(Methods)[0].paragraphs)
        trust = " ".join(block.text for block in page.blocks(Text, "How far to trust it"))
        confounders = {table.column for record in records for table in record.confounders}
        decisions = {decision.topic for record in records for decision in record.decisions}
        done = {
            r"thinned|subsampled|rarefied": "thinning" in decisions
            or any(record.depth and record.depth.kept for record in records),
            r"analys[ie]s allowed for|was a confounder": bool(confounders),
            r"independent units": any(r.n_subjects not in (None, r.n_samples) for r in records),
        }
        for words, was_done in done.items():
            if bool(re.search(words, methods)) != was_done:
                yield f"{page.name}: the methods {'lack' if was_done else 'claim'} '{words}'"
        if confounders and "No confounders" in trust:
            yield f"{page.name}: 'No confounders' stands beside {sorted(confounders)}"


def a_class_has_one_colour(pages):
    palettes = {
        tuple(study_colors(record).items())
        for page in pages
        for record in page.records
        if record.class_sizes and not record.descriptive
    }
    if len(palettes) > 1:
        yield f"The records give the classes different colours: {palettes}"
    for page in pages:
        for figure in page.blocks(Figure):
            for trace in figure.plot.traces:
                color = trace.get("marker", trace.get("line", {})).get("color")
                if trace.get("name") in _classes(page) and not isinstance(color, GroupColor):
                    yield f"{page.name}: {figure.name} draws {trace['name']} in a colour of its own"


def _is_in_order(names, order):
    return names == sorted(names, key=order.index)


def _classes_in_turn(texts, classes):
    """By wording, the classes of those texts that differ in nothing but a class and numbers."""
    found = defaultdict(list)
    for text in texts:
        if named := re.search(rf"(?<!\w)({_any_of(classes)})(?!\w)", text):
            wording = re.sub(r"[-\d.,]", "", text.replace(named[1], "{}", 1))
            found[wording].append(named[1])
    return [names for names in found.values() if len(set(names)) > 1]


def _lists_classes_in_rows(table, classes):
    """Whether a shown column of classes is needed to tell its rows apart."""
    rows = flat(table.data)
    labels = rows[list(table.shown or rows)].select_dtypes(object)
    return any(
        values.isin(classes).sum() > 1
        and not labels.duplicated().any()
        and labels.assign(**{column: ""}).duplicated().any()
        for column, values in labels.items()
        if column not in ("positive", "negative")  # A pair of classes has no place of its own.
    )


def the_classes_have_one_order(pages):
    """Figures follow the page's order unasked. Tables do once they say where their classes are."""
    for page in pages:
        if not _classes(page):
            continue
        order = list(dict.fromkeys(name for own in page.records for name in class_order(own)))
        for table in page.blocks(Table):
            columns = zip(headers(table), table_content(table, 1)["columns"], strict=True)
            if _classes_in_turn([text for text, one in columns if not one["ofClass"]], order):
                yield f"{page.name}: the columns of {table.name} keep an order of their own"
            if not table.class_rows and _lists_classes_in_rows(table, order):
                yield f"{page.name}: the rows of {table.name} keep an order of their own"
        lists = [[exhibit.title for exhibit in page.blocks(Exhibit)]]
        lists += [re.split("[,:] ", str(v)) for b in page.blocks(Facts) for v in b.facts.values()]
        for names in (names for texts in lists for names in _classes_in_turn(texts, order)):
            if not _is_in_order(names, order):
                yield f"{page.name} lists {names}, where its figures have {order}"


def no_two_exhibits_have_one_title(pages):
    for page in pages:
        for title, count in Counter(exhibit.title for exhibit in page.blocks(Exhibit)).items():
            if count > 1:
                yield f"{page.name} has {count} tables or figures titled {title!r}"


def a_guess_has_one_reading(pages):
    """Steps that read one thing differently must say which step is meant."""
    for page in pages:
        lines = [decision for block in page.blocks(Readings) for decision in block.decisions]
        for about, count in Counter((line.topic, line.about) for line in lines).items():
            if count > 1:
                yield f"{page.name} reads {about[1]!r} in {count} ways"


def a_column_is_in_percent_in_every_table_or_in_none(pages):
    for page in pages:
        in_percent = defaultdict(set)
        for table in page.blocks(Table):
            for header, column in zip(
                headers(table), table_content(table, 1)["columns"], strict=True
            ):
                for cell in column["cells"]["texts"]:
                    if column["numeric"] and cell != "–":
                        in_percent[header].add("%" in cell)
        for header, ways in in_percent.items():
            if len(ways) > 1:
                yield f"{page.name} gives {header!r} both as a share and in percent"


def find_reaches_the_lineage(pages):
    for page in pages:
        if page.lacks_lineages:
            yield f"{page.name} does not pass its taxonomy to write_report"


CHECKS = (
    headline_numbers_are_in_a_table,
    drawn_points_are_in_the_figures_table,
    a_taxon_has_one_direction,
    the_highest_of_three_classes_is_called_so,
    a_verdict_agrees_with_its_interval,
    the_methods_say_what_was_done,
    a_class_has_one_colour,
    the_classes_have_one_order,
    no_two_exhibits_have_one_title,
    a_guess_has_one_reading,
    a_column_is_in_percent_in_every_table_or_in_none,
    find_reaches_the_lineage,
)
