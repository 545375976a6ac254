"""Makes the table of taxa from a study."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from q2_nonlinear.analyses.contrast_thinnings import thinnings_of
from q2_nonlinear.analyses.contrasts import Contrast, Scale, Scaled, contrasts_of, scaled_for
from q2_nonlinear.analyses.effects import COLUMNS, FeatureEffects
from q2_nonlinear.analyses.hierarchy import Hierarchy
from q2_nonlinear.analyses.modifiers import Modifier, Time, modified
from q2_nonlinear.analyses.replication import ByStudy, replication
from q2_nonlinear.analyses.sizes import clearer, sizes_of
from q2_nonlinear.analyses.taxon_tests import (
    FEWEST_SAMPLES,
    ContrastTaxa,
    clearest_of,
    pole_of,
    signals_in,
    tests_of,
)
from q2_patterns.data.labels import natural_order
from q2_patterns.design.codes import averaging
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import explained, higher_in
from q2_patterns.study import Study

if TYPE_CHECKING:
    from q2_nonlinear.analyses.community import Shuffling

# With fewer subjects' means, hundreds of features separate perfectly.
FEW_SUBJECTS = 13
# The values of so many taxa are kept for a page to draw, for each test.
N_DRAWN = 6
UNTESTED = f"It is in under {FEWEST_SAMPLES} samples, and was not tested."


class TaxonTable:
    """Every contrast of a study, at every rank."""

    def __init__(
        self, study: Study, normalization: str, taxonomy: pd.Series | None, shuffling: "Shuffling"
    ) -> None:
        self.contrasts = contrasts_of(study)
        self._matched = study
        # Each pair of classes has its depths matched afresh.
        self._study = study if len(self.contrasts) == 1 else study.unthinned or study
        self.scale, self._shuffling = Scale.of(study, normalization), shuffling
        summed = self.scale is not Scale.TRANSFORMED
        self._hierarchy = Hierarchy.of(self._study.feature_ids, taxonomy, summed)
        self._record, self._scaled = study.record, list[Scaled]()
        self._taxa = [self._taxa_of(contrast) for contrast in self.contrasts]

    def _taxa_of(self, contrast: Contrast, study_name: str = "") -> ContrastTaxa:
        pair = " against ".join(contrast.poles) if len(self.contrasts) > 1 else ""
        label = " in ".join(filter(None, (pair, study_name)))
        scaled = scaled_for(contrast, self._study, self.scale, label)
        self._scaled.append(scaled)
        return ContrastTaxa(contrast, self._hierarchy.with_sums(scaled.values))

    def tests(self) -> list[pd.DataFrame]:
        """For each contrast, a row for each taxon."""
        families = [(taxa, self._shuffling.of(taxa.contrast.design)) for taxa in self._taxa]
        tables = zip(tests_of(families, self._shuffling.n_jobs), self.contrasts, strict=True)
        return [t.assign(higher_in=pole_of(t["direction"], contrast)) for t, contrast in tables]

    def directions(self) -> pd.DataFrame:
        table = self._clearest(self.tests()).set_axis(self._hierarchy.taxa.index)
        return table[["higher_in", "p_value"]].head(self._hierarchy.n_features)

    def _clearest(self, by_contrast: list[pd.DataFrame]) -> pd.DataFrame:
        """Each taxon's row of its clearest contrast, but `higher_in` the highest of all classes."""
        table = clearest_of(by_contrast, self.contrasts)
        if len(self.contrasts) == 1:
            return table
        study, design = self._matched, self._matched.design
        # A bloom moves plain shares and no contrast, so one that is clear, or the row's own, holds.
        sides = np.zeros((len(table), len(design.class_names)))
        for own, contrast in zip(by_contrast, self.contrasts, strict=True):
            holds = (own["p_value"] <= SIGNIFICANT) | (table["contrast"] == contrast.name)
            sides[:, design.class_names.index(contrast.name)] = holds * own["direction"]
        # Classes are compared at depths that are matched among them all, as on other pages.
        aligned = replace(study, counts=study.counts_of(self._study.feature_ids))
        values = self._hierarchy.with_sums(self.scale.values(aligned))
        return table.assign(higher_in=higher_in(values, design, sides=sides))

    def effects(self, modifiers: list[Modifier], studies: pd.Series | None) -> FeatureEffects:
        by_contrast = list(map(self._sized, self._taxa, self.tests()))
        table = self._clearest(by_contrast)
        table["signal"] = signals_in(table, self._hierarchy)
        parts, strata = [table, self._by_group(table["contrast"]), self._unadjusted()], []
        for modifier in modifiers:
            found = modified(modifier, self._taxa, self._hierarchy, self.scale, self._shuffling)
            parts.append(found[0])
            strata.append(found[1])
        if studies is not None:
            by_study = self._by_study(studies)
            again = replication(by_study, self._hierarchy, self.scale, self._shuffling)
            parts.append(again.table.assign(tier=again.tiers(table["q_value"])))
            strata.append(again.strata)
        if len(self.contrasts) > 1:
            parts += [
                own.drop(columns=["direction", "statistic"]).add_suffix(f":{contrast.name}")
                for own, contrast in zip(by_contrast, self.contrasts, strict=True)
            ]
        table = pd.concat(parts, axis="columns").drop(columns="direction")
        return self._result(table, strata, modifiers)

    def _sized(self, taxa: ContrastTaxa, tests: pd.DataFrame) -> pd.DataFrame:
        comparison = taxa.contrast.comparison()
        sizes = sizes_of(taxa.values, comparison, self.scale)
        table = tests.join(clearer(sizes, tests["direction"].to_numpy()))
        table.loc[~table.index.isin(taxa.tested), "note"] = UNTESTED
        if comparison is None:
            table["note"] = "The confounders leave nothing to compare."
        return table

    def _unadjusted(self) -> pd.DataFrame:
        if not self._study.design.adjusted:
            return pd.DataFrame()
        designs = [contrast.design.without_confounders() for contrast in self.contrasts]
        families = list(zip(self._taxa, map(self._shuffling.of, designs), strict=True))
        tables = tests_of(families, self._shuffling.n_jobs)
        return clearest_of(tables, self.contrasts)[["q_value"]].add_prefix("unadjusted_")

    def _by_study(self, studies: pd.Series) -> list[ByStudy]:
        """Each study is scaled on its own, or a bloom in one would move the taxa of all."""
        return [
            {
                name: self._taxa_of(part, name)
                for name in natural_order(studies.unique())
                if (part := contrast.among(studies.to_numpy() == name))
            }
            for contrast in self.contrasts
        ]

    def _tested_values(self, columns: np.ndarray, contrasts: pd.Series) -> sparse.csr_matrix:
        """The study's samples x some taxa. The reference's are those of each taxon's contrast."""
        size = self._study.design.size
        in_all = np.bincount(np.concatenate([one.rows for one in self.contrasts]), None, size) > 1
        values = sparse.csr_matrix((size, columns.size))
        for taxa in self._taxa:
            rows, is_own = taxa.contrast.rows, (contrasts == taxa.contrast.name).to_numpy()
            own = taxa.values[:, columns].tocoo()
            kept = ~in_all[rows[own.row]] | is_own[own.col]
            cells = rows[own.row[kept]], own.col[kept]
            values += sparse.csr_matrix((own.data[kept], cells), values.shape)
        return values

    def _by_group(self, contrasts: pd.Series) -> pd.DataFrame:
        """Prevalence as it was tested, and plain means, in each class or quartile."""
        outcome = self._study.design.outcome
        assert outcome is not None
        presence = abs(self._tested_values(np.arange(contrasts.size), contrasts).sign())
        given = self._hierarchy.with_sums(self.scale.values(self._study))
        members, names = averaging(outcome.groups).sign(), outcome.group_names
        columns = {}
        for label, values in (("prevalence", presence), ("mean", given)):
            # Summed before they are divided, or a taxon in every sample could fall short of 100%.
            columns[label] = values.sum(axis=0).A1 / values.shape[0]
            means = (members @ values).toarray() / members.sum(axis=1).A
            by_name = dict(zip(names, means, strict=True))
            columns |= {f"{label}:{name}": by_name[name] for name in natural_order(names)}
        return pd.DataFrame(columns).round(15)

    def _order(self, table: pd.DataFrame) -> np.ndarray:
        clarity, q_values = table["statistic"].to_numpy(), table["q_value"].to_numpy()
        design = self._study.design
        if design.frame.size < min(design.size, FEW_SUBJECTS):
            frames = [Design.of(c.design.outcome or c.design.size).frame for c in self.contrasts]
            by_sample = [
                explained(taxa.ranks, frame)(frame.observed[np.newaxis])[0]
                for taxa, frame in zip(self._taxa, frames, strict=True)
            ]
            clarity, q_values = np.max(by_sample, axis=0), q_values > SIGNIFICANT
        # Rounding lets the order of ids, not of sums, decide between equal statistics.
        return np.lexsort((-clarity.round(8), q_values))

    def _result(
        self, table: pd.DataFrame, strata: list[pd.DataFrame], modifiers: list[Modifier]
    ) -> FeatureEffects:
        design, known = self._study.design, self._hierarchy.taxa
        table = table[[*COLUMNS, *table.columns.drop(list(COLUMNS))]].set_axis(known.index)
        table = pd.concat([table, known], axis="columns").iloc[self._order(table)]
        features = table[table["rank"] == ""].drop(columns="rank")
        higher = table[table["rank"] != ""]
        effects = FeatureEffects(
            record=self._record.noting(decisions=thinnings_of(self._scaled)),
            features=features if any(features["lineage"]) else features.drop(columns="lineage"),
            poles=self.contrasts[0].poles if len(self.contrasts) == 1 else (),
            step=float(design.labels.std(ddof=1)) if design.numeric else None,
            fold_changes=self.scale is not Scale.TRANSFORMED,
            samples=self._samples(modifiers),
            abundances=pd.DataFrame(),
            reference="" if design.numeric else self.contrasts[0].poles[1],
            amounts=self.scale is Scale.AMOUNTS,
            ranks=higher[["rank", *higher.columns.drop("rank")]] if len(higher) else None,
            strata=_by_id(pd.concat(strata), known.index) if strata else None,
        )
        drawn = _drawn(effects)
        values = self._tested_values(known.index.get_indexer(drawn), table["contrast"][drawn])
        return replace(effects, abundances=pd.DataFrame(values.toarray(), self._study.index, drawn))

    def _samples(self, modifiers: list[Modifier]) -> pd.DataFrame:
        study, outcome = self._study, self._study.design.outcome
        assert outcome is not None
        groups = np.array(outcome.group_names, dtype=object)[outcome.groups]
        labels = outcome.labels if study.design.numeric else groups
        samples = pd.DataFrame({"outcome": labels, "group": groups}, study.index)
        for time in (modifier for modifier in modifiers if isinstance(modifier, Time)):
            subjects = study.labels["subjects"].values
            samples = samples.assign(subject=subjects, time=time.values.to_numpy())
        return samples


def _by_id(strata: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    first = ["by", "contrast", "level"]
    return strata[[*first, *strata.columns.drop(first)]].set_axis(ids[strata.index])


def _drawn(effects: FeatureEffects) -> list[str]:
    found = effects.signals()
    first_of_each_side = found[~effects.sides(found).duplicated()]
    ranked = found, first_of_each_side, effects.signals("time_")
    return list(dict.fromkeys(taxon for taxa in ranked for taxon in taxa.index[:N_DRAWN]))


def feature_directions(
    study: Study, normalization: str, permutations: int, random_state: int, n_jobs: int | str
) -> pd.DataFrame:
    """By feature id, `higher_in` and `p_value` as `associate` gives them."""
    from q2_nonlinear.analyses.community import Shuffling

    shuffling = Shuffling(permutations, random_state, n_jobs)
    return TaxonTable(study, normalization, None, shuffling).directions()
