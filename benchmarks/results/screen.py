"""How well `screen-metadata` does beside `adonis2`: python -m benchmarks.results.screen

It prints the figures of docs/methods/screen.md, in about three minutes.
"""

import biom
import numpy as np
import pandas as pd
import qiime2

from benchmarks.peers.screen import adonis2_of_each, screened
from q2_nonlinear.actions.screen import _screen_columns
from q2_patterns.design.significance import SIGNIFICANT, benjamini_hochberg
from tests.support import data

TIME_SERIES = {
    "ibd-halfvarson": ("subject", "timepoint"),
    "infants-ecam": ("host_subject_id", "day_of_life"),
    "diet-johnson2019": ("subject", "study_day"),
}
# Each with its subjects, of whom a draw takes one sample.
CROSS_SECTIONS = {
    "adenomas-kim": None,
    "crc-species-multistudy": "subject",
    "gastrectomy-erawijantari": None,
    "gut-otu-agp": "subject",
    "ibd-otu-multistudy": "subject",
    "infants-ecam": "host_subject_id",
    "infants-he": "Subject",
    "soils-88": None,
}
LEVELS = {
    "infants-ecam": ["host_subject_id"],
    "mice-parkinsons": ["mouse_id", "cage_id"],
    "ibd-halfvarson": ["subject"],
    "infants-he": ["Subject"],
    "soils-atacama": ["site-name"],
    "diet-johnson2019": ["subject"],
    "gut-ibs-pozuelo": ["subject"],
    "adenomas-kim": [],
    "gastrectomy-erawijantari": [],
    "crc-species-multistudy": [],
    "metabolome-sacurine": [],
    "ibd-agp": [],
}
SMALL, VISITS = 40, 4


def _study(dataset):
    counts, metadata = data.frame(dataset), data.metadata(dataset).to_dataframe()
    shared = counts.index[counts.sum(axis=1) > 0].intersection(metadata.index)
    return counts.loc[shared], metadata.loc[shared]


def _drawn(counts, columns):
    counts = counts.loc[columns.index]
    return counts.loc[:, (counts > 0).any()], columns


def _null_columns(subjects, rng):
    """Three of each kind, none of which knows of the microbes."""
    codes, visit = pd.factorize(subjects)[0], subjects.groupby(subjects).cumcount().to_numpy()
    count, columns = codes.max() + 1, {}
    for copy in range(3):
        wave = rng.normal(size=(count, 2))[codes] * np.c_[np.cos(visit / 2), np.sin(visit / 2)]
        columns |= {
            f"a subject's class {copy}": np.array(["a", "b"])[rng.permutation(count)[codes] % 2],
            f"a subject's number {copy}": rng.normal(size=count)[codes],
            f"a drifting number {copy}": wave.sum(axis=1),
            f"a sample's class {copy}": rng.choice(["a", "b", "c"], codes.size),
        }
    return pd.DataFrame(columns, subjects.index)


def false_findings(draws=20):
    studies, ours = [], []
    for dataset, (subject, time) in TIME_SERIES.items():
        counts, metadata = _study(dataset)
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            people = rng.permutation(metadata[subject].unique())[: (12, 24)[seed % 2]]
            own = metadata[metadata[subject].isin(people)].sample(frac=1, random_state=seed)
            own = own.groupby(subject).head(VISITS).sort_values(time)
            studies.append(_drawn(counts, _null_columns(own[subject], rng)))
            # The screen must find the subjects for itself.
            given = studies[-1][1].assign(subject=own[subject].astype(str))
            found = screened(studies[-1][0], given).columns
            ours.append(found["p_value"].reindex(studies[-1][1].columns))
    table = pd.concat(ours).rename("ours").to_frame()
    table["adonis2"] = adonis2_of_each(studies, 99)["p_value"].to_numpy()
    called = table.dropna() <= SIGNIFICANT
    print(f"Null columns with p ≤ 0.05, of {len(called):,}:", called.mean().round(3).to_dict())
    print(called.groupby(called.index.str[:-2]).mean().round(3))


def real_findings(draws=5):
    studies, rows = [], []
    for dataset, subject in CROSS_SECTIONS.items():
        counts, metadata = _study(dataset)
        for seed in range(draws):
            own = metadata.sample(frac=1, random_state=seed)
            own = (own.drop_duplicates(subject) if subject else own).head(SMALL)
            table, columns = _drawn(counts, own)
            tested = screened(table, columns, independent_samples=True).tested
            is_groups = tested["read_as"].str.endswith("groups")
            # `adonis2` gets the same columns, read in the same way. It cannot read dates.
            plain = [n for n in tested.index if is_groups[n] or own[n].dtype.kind == "f"]
            as_read = {
                n: own[n].map("g{}".format, na_action="ignore") if is_groups[n] else own[n]
                for n in plain
            }
            studies.append((table, pd.DataFrame(as_read)))
            rows.append((dataset, _count(tested.loc[plain, "p_value"])))
    found = pd.DataFrame(rows, columns=["dataset", "ours"])
    found["adonis2"] = adonis2_of_each(studies).groupby("study")["p_value"].agg(_count)
    print(f"Real columns with q ≤ 0.05, in {SMALL} samples of different subjects:")
    print(found.groupby("dataset").mean(), found[["ours", "adonis2"]].mean().to_dict(), sep="\n")


def _count(p_values):
    return int((benjamini_hochberg(p_values.to_numpy()) <= SIGNIFICANT).sum())


def subjects_named():
    """Also with headings and ids that say nothing, so that only the table can."""
    for dataset, right in LEVELS.items():
        table, metadata = data.table(dataset), data.metadata(dataset).to_dataframe()
        metadata = metadata.reindex(table.ids()).rename_axis("id")
        names = {f"c{place}": name for place, name in enumerate(metadata)}
        ids = pd.Index([f"s{row}" for row in range(len(metadata))], name="id")
        blind = (
            biom.Table(table.matrix_data, table.ids("observation"), list(ids)),
            metadata.set_axis(ids).set_axis(list(names), axis="columns"),
        )
        found = [
            [names.get(v.column, v.label) for v in _screen_columns(t, qiime2.Metadata(m)).levels]
            for t, m in ((table, metadata), blind)
        ]
        print(f"{dataset}: right {right}, found {found[0]}, without headings {found[1]}")


if __name__ == "__main__":
    subjects_named()
    false_findings()
    real_findings()
