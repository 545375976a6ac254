"""What every part of a page needs to show a taxon: its name, its colour and its columns' sense."""

import pandas as pd

from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.sizes import COLUMN_OF, DIFFERENCE, FOLD, ODDS, ROOT_MEAN, columns_of
from q2_patterns.data.taxonomy import feature_names, lineages, named_ranks
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import plots, text
from q2_patterns.report.colors import class_order
from q2_patterns.report.design import direction_heading
from q2_patterns.report.naming import from_each_side, where_higher
from q2_patterns.runtime.messages import counted, listed

RATE = f"a false discovery rate of {SIGNIFICANT:.0%}"
MOST_CLASSES_NAMED = 3
LABEL_OF = {
    ODDS: "log2 odds ratio of presence",
    FOLD: "log2 fold change where present",
    DIFFERENCE: "difference",
    ROOT_MEAN: "log2 change",
}
_OF_A_TEST = {
    "effect": "The clearer of the sizes that point the test's way. Ratios are log2.",
    "lower": "The lower end of its 95% interval, which is not widened for the many tests.",
    "upper": "The upper end.",
    "effect_of": "Which size the effect is.",
    "p_value": "The share of shuffles in which the taxon follows the outcome as closely.",
    "q_value": "The false discovery rate among all the results that are at least as clear.",
    "higher_in": "Where the taxon is more often present, or more abundant. Of three or more "
    "classes it is the highest, which need not be that of `contrast`, nor clearly above the next.",
    "statistic": "The test's statistic, which is lowered for rare taxa.",
    "contrast": "The class, against the reference, in which the taxon is clearest; or the number.",
    "signal": "Whether the taxon names a finding: it is significant, clearer than every taxon "
    "inside it, and inside no other that names the same.",
}
_FURTHER_TESTS = {
    "time": "change over time",
    "modifier": "the modifier",
    "replicates": "replication between studies",
}
MEANINGS = {
    **_OF_A_TEST,
    **{
        f"{test}_{column}": f"As `{column}`, in the test of {what}."
        for test, what in _FURTHER_TESTS.items()
        for column in _OF_A_TEST
    },
    **{
        column: meaning
        for size in COLUMN_OF
        for column, meaning in zip(
            columns_of(size),
            (f"The {LABEL_OF[size]}.", "The lower end of its 95% interval.", "The upper end."),
            strict=True,
        )
    },
    "time_higher_in": "The side of `time_contrast` on which the taxon rises more, or falls less.",
    "replicates_higher_in": "The side of `replicates_contrast` on which the taxon is higher.",
    "rank": "The rank of a higher taxon. It is blank for a feature.",
    "within": "The family, or else the lowest named taxon above it.",
    "note": "Why there is no effect, or no test.",
    "prevalence": "The share of samples that hold the taxon, at the depths that were tested.",
    "mean": "Its plain mean, zeros and all: a proportion, unless the table holds amounts.",
    "unadjusted_q_value": "The q-value that ignoring the confounders would give.",
    "tier": "Whether it replicates between studies, or differs only pooled or in one study.",
    "level": "The part of the samples that the sizes are of.",
    "*": "A name with a colon is that column for one class, quartile or contrast.",
}


class NamedTaxa:
    """`table` holds every feature and higher taxon, with its `name` first."""

    def __init__(self, effects: FeatureEffects, taxonomy: pd.Series | None) -> None:
        self.effects, self.taxonomy, features = effects, taxonomy, effects.features
        if taxonomy is None and "lineage" in features:
            taxonomy = features["lineage"]
        self.lineages = lineages(features.index, taxonomy)
        self.ranks = pd.DataFrame(list(map(named_ranks, self.lineages)), features.index)
        self.names = feature_names(features.index, taxonomy)
        if effects.ranks is not None:
            self.names = pd.concat([self.names, _higher_names(effects.ranks)])
        table = effects.taxa
        self.table = pd.concat([self.names.rename("name"), table], axis="columns").loc[table.index]
        self.colors = plots.class_colors(effects.record.class_sizes or effects.poles)
        self.nouns = ("feature", "features") if self.ranks.empty else ("taxon", "taxa")
        self.headers = {"higher_in": direction_heading(effects.record), "contrast": "class tested"}
        self.sizes = [
            size
            for size, column in COLUMN_OF.items()
            if column in table and (effects.has_absences or size != ODDS)
        ]

    @property
    def one_contrast(self) -> bool:
        return bool(self.effects.poles)

    @property
    def groups(self) -> list[str]:
        """The classes, or a number's quartiles, that have a mean of their own."""
        return [name.partition(":")[2] for name in self.table if name.startswith("mean:")]

    def signals(self, test: str = "") -> pd.DataFrame:
        return self.table.loc[self.effects.signals(test).index]

    @property
    def contrasts(self) -> list[str]:
        """Those that have columns of their own, as with three or more classes."""
        return [name.partition(":")[2] for name in self.table if name.startswith("q_value:")]

    def discoveries_by_contrast(self) -> pd.DataFrame:
        """`contrast` and `higher_in`, with a feature listed for each contrast that it passes."""
        features = self.effects.features
        if not self.contrasts:
            return self.effects.discoveries[["contrast", "higher_in"]]
        return pd.concat(
            features.loc[features[f"q_value:{name}"] <= SIGNIFICANT, f"higher_in:{name}"]
            .to_frame("higher_in")
            .assign(contrast=name)
            for name in self.contrasts
        )

    def named_against(self, taxa: pd.DataFrame, test: str = "") -> str:
        """`directions`, for a sentence that has not named the reference."""
        than = "" if self.one_contrast else f"set against {self.effects.reference}, "
        return than + self.directions(taxa, test)

    def counted(self, count: int) -> str:
        return counted(count, *self.nouns)

    def name_of(self, size: str) -> str:
        return "fold change" if size == FOLD and not self.effects.has_absences else size

    def label_of(self, size: str) -> str:
        return LABEL_OF[size].replace(size, self.name_of(size))

    def step_note(self) -> str:
        """A sentence on what a number's sizes are per, or nothing."""
        if self.effects.step is None:
            return ""
        step = text.number(self.effects.step)
        return f"One standard deviation of {self.effects.record.column} is {step}."

    def against(self) -> str:
        """What a size compares, to follow its label."""
        effects = self.effects
        if effects.step is not None:
            return f"per standard deviation of {effects.record.column}"
        return f"{effects.poles[0] if effects.poles else 'each class'} against {effects.reference}"

    def each_side(self, taxa: pd.DataFrame, count: int, test: str = "") -> pd.DataFrame:
        """The first few, taken from each contrast and direction in turn."""
        sides = self.effects.sides(taxa, test)
        return taxa.loc[from_each_side(sides["contrast"] + "\t" + sides["higher"], count).index]

    def leading(self, taxa: pd.DataFrame, count: int, test: str = "") -> pd.DataFrame:
        """The first of each contrast and direction, and then the clearest of the rest."""
        repeats = self.effects.sides(taxa, test).duplicated()
        return taxa.loc[repeats.sort_values(kind="stable").index[:count]]

    def directions(self, taxa: pd.DataFrame, test: str = "") -> str:
        """As in 'A and B are higher in cases; C in controls', or 'A is lower in CD and UC'."""
        if self.one_contrast:
            n_classes = len(self.effects.record.class_sizes)
            return where_higher(taxa[f"{test}higher_in"], self.names, n_classes)
        sides = self.effects.sides(taxa, test)
        claims = [self._claim(taxon, name, side, test) for taxon, name, side in sides.itertuples()]
        return "; ".join(
            f"{listed(own['name'])} {'is' if len(own) == 1 else 'are'} {claim}"
            for claim, own in taxa.groupby(pd.Series(claims, taxa.index), sort=False)
        )

    def _claim(self, taxon: str, contrast: str, higher: str, test: str) -> str:
        """With every class that differs the same way, or the others would seem not to."""
        row, rises = self.table.loc[taxon], higher == contrast
        alike = [
            name
            for name in (self.contrasts if not test else [])
            if row[f"q_value:{name}"] <= SIGNIFICANT and (row[f"higher_in:{name}"] == name) == rises
        ]
        classes = list(dict.fromkeys([contrast, *alike]))
        if len(classes) > MOST_CLASSES_NAMED:
            classes = [contrast, f"{len(classes) - 1} other classes"]
        else:
            classes = [name for name in class_order(self.effects.record) if name in classes]
        return f"{'higher' if rises else 'lower'} in {listed(classes)}"

    def some_names(self, ids: pd.Index, count: int) -> str:
        more = [f"{len(ids) - count:,} more"] if len(ids) > count else []
        return listed([*self.names[ids[:count]], *more])


def _higher_names(ranks: pd.DataFrame) -> pd.Series:
    """As in 'Blautia (genus)'. Where two have one name, the taxon above tells them apart."""
    paths = ranks["lineage"].map(lambda lineage: [part[3:] for part in lineage.split("; ")])
    names = paths.str[-1] + " (" + ranks["rank"] + ")"
    placed = paths.str[-1] + " (" + ranks["rank"] + " in " + paths.map(lambda p: p[-2:][0]) + ")"
    return names.where(~names.duplicated(keep=False), placed)
