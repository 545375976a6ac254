"""Writes the demo's inputs into the current folder.

The main study is SIMULATED: its species are real, but its infants, hospitals and counts are not.
Its planted effects are the constants below, and demo_species.tsv gives each species a made-up log
abundance at two ages. QIIME 2's packages ship no real study that has a taxonomy.
"""

import hashlib
import importlib.util
import shutil
import tempfile
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import qiime2

MONTHS = (1, 6, 12)
# Changes in natural log abundance, by genus. Those of a caesarean birth fade with age.
CESAREAN = {
    "Bacteroides": -2.2,
    "Phocaeicola": -2.8,
    "Parabacteroides": -2.5,
    "Klebsiella": 2.5,
    "Enterococcus": 2.0,
    "Clostridium": 1.5,
}
FORMULA = {"Bifidobacterium": -1.2, "Lactobacillus": -1.5, "Clostridioides": 2.0}
# Each hospital extracts DNA with a kit of its own, which has its own contaminants.
CONTAMINANTS = {
    "North": {},
    "South": {"Ralstonia": 4.0, "Pseudomonas": 4.0, "Sphingomonas": 3.5},
    "East": {"Acinetobacter": 4.0},
}
# Infants born vaginally and by caesarean section. Hospital goes with delivery: a confounder.
FIRST_COHORT = {"North": (24, 8), "South": (8, 24)}
SECOND_COHORT = {"East": (16, 16)}
KNOWN_CONTROLS = 7
# Changes in a compound's natural log concentration for each standard deviation of a genus's log
# abundance, of age, or with formula.
METABOLISM = {
    "acetate": {"Bifidobacterium": 0.6},
    "lactate": {"Bifidobacterium": 0.5, "Veillonella": -0.5},
    "propionate": {"Veillonella": 0.5, "Bacteroides": 0.5},
    "butyrate": {"Faecalibacterium": 0.9},
    "cadaverine": {"Klebsiella": 0.7},
    "lactose": {"age": -0.9},
    "fucose": {"age": -0.5, "formula": -1.0},
    "cholate": {"age": -0.4},
    "deoxycholate": {"age": 0.8},
    "valerate": {"age": 0.7},
    "indole": {"age": 0.6, "formula": 0.8},
}
UNLINKED = (
    "alanine betaine choline creatine fumarate glucose glycine leucine malonate taurine tyrosine "
    "uracil valine"
)
NOT_ASSAYED_AT_FIRST = ["cholate", "deoxycholate"]

SPECIES = pd.read_csv(Path(__file__).with_name("demo_species.tsv"), sep="\t")
GENERA = SPECIES["species"].str.split().str[0]
FEATURE_IDS = [hashlib.md5(name.encode()).hexdigest() for name in SPECIES["species"]]


def simulated_visits(births: dict[str, tuple[int, int]], rng: np.random.Generator) -> pd.DataFrame:
    visits = {}
    for hospital, counts in births.items():
        for number, delivery in enumerate(np.repeat(["Vaginal", "Cesarean"], counts), start=1):
            infant, diet = f"{hospital}{number:02}", rng.choice(["breast", "formula"])
            for month in MONTHS:
                visits[f"simulated.{infant}.{month}"] = {
                    "studyid": infant,
                    "day_of_life": 30 * month + rng.integers(-20, 21),
                    "delivery": delivery,
                    "diet": diet,
                    "month": month,
                    "hospital": hospital,
                }
    return pd.DataFrame.from_dict(visits, orient="index").rename_axis("sample-id")


def simulated_counts(visits: pd.DataFrame, rng: np.random.Generator) -> biom.Table:
    def of_species(changes: dict[str, float]) -> np.ndarray:
        return GENERA.map(changes).fillna(0).to_numpy(float)

    lives_in_gut = ~GENERA.isin({genus for kit in CONTAMINANTS.values() for genus in kit}).values
    own_flora = {
        infant: rng.normal(0, 0.6, len(SPECIES)) * lives_in_gut
        for infant in visits["studyid"].unique()
    }
    counts = []
    for visit in visits.itertuples():
        age = visit.day_of_life / 365
        logs = ((1 - age) * SPECIES["level_at_birth"] + age * SPECIES["level_at_one_year"]).values
        logs = logs + own_flora[visit.studyid] + rng.normal(0, 0.6, len(SPECIES))
        # The species of a genus rise and fall together.
        logs += of_species({genus: rng.normal(0, 1.1) for genus in GENERA.unique()})
        logs += (visit.delivery == "Cesarean") * (1 - 0.8 * age) * of_species(CESAREAN)
        logs += (visit.diet == "formula") * of_species(FORMULA)
        logs += of_species(CONTAMINANTS[visit.hospital])
        # A species that is scarce is often absent altogether.
        abundances = np.exp(logs) * (rng.logistic(size=len(SPECIES)) < logs + 2)
        counts.append(rng.multinomial(rng.lognormal(9.5, 0.35), abundances / abundances.sum()))
    return biom.Table(np.transpose(counts), FEATURE_IDS, list(visits.index))


def simulated_metabolites(
    visits: pd.DataFrame, table: biom.Table, rng: np.random.Generator
) -> pd.DataFrame:
    counts = (
        pd.DataFrame(table.matrix_data.toarray()).groupby(GENERA).sum().T.set_axis(visits.index)
    )
    causes = np.log(counts.div(counts.sum(axis=1), axis=0) + 1e-3).assign(age=visits["day_of_life"])
    causes = ((causes - causes.mean()) / causes.std()).assign(formula=visits["diet"] == "formula")
    infants, logs = pd.factorize(visits["studyid"])[0], {}
    for compound, effects in (METABOLISM | {name: {} for name in UNLINKED.split()}).items():
        own = rng.normal(0, 0.3, infants.max() + 1)[infants] + rng.normal(0, 0.4, len(visits))
        logs[compound] = own + sum(size * causes[cause] for cause, size in effects.items())
    concentrations = (100 * np.exp(pd.DataFrame(logs, visits.index))).round(2)
    concentrations.loc[visits["month"] == MONTHS[0], NOT_ASSAYED_AT_FIRST] = np.nan
    return concentrations


def taxonomy() -> pd.DataFrame:
    names = "Bacteria;" + SPECIES["higher_ranks"] + ";" + GENERA + ";" + SPECIES["species"]
    lineages = [
        "; ".join(f"{rank}__{name}" for rank, name in zip("dpcofgs", row.split(";"), strict=True))
        for row in names
    ]
    return pd.DataFrame({"Taxon": lineages}, pd.Index(FEATURE_IDS, name="Feature ID"))


def save_ecam() -> None:
    """A real study, imported afresh: the shipped artifact's provenance cannot be replayed."""
    (package,) = importlib.util.find_spec("q2_sample_classifier").submodule_search_locations
    shipped = Path(package, "tests", "data")
    with tempfile.TemporaryDirectory() as folder:
        qiime2.Artifact.load(str(shipped / "ecam-table-maturity.qza")).export_data(folder)
        qiime2.Artifact.import_data("FeatureTable[Frequency]", folder).save("ecam-table.qza")
    shutil.copy(shipped / "ecam_map_maturity.txt", "ecam-metadata.tsv")


def main() -> None:
    rng = np.random.default_rng(0)
    for prefix, births in (("", FIRST_COHORT), ("second-", SECOND_COHORT)):
        visits = simulated_visits(births, rng)
        table = simulated_counts(visits, rng)
        if births is SECOND_COHORT:
            visits["known_control"] = visits["delivery"].iloc[: KNOWN_CONTROLS * len(MONTHS)]
        else:
            measured = simulated_metabolites(visits, table, np.random.default_rng(1))
            qiime2.Metadata(measured).save("metabolites.tsv")
            # QIIME 2 copies this whole file into every result's provenance.
            qiime2.Metadata(visits[["hospital"]]).save("confounders.tsv")
        qiime2.Artifact.import_data("FeatureTable[Frequency]", table).save(f"{prefix}table.qza")
        qiime2.Metadata(visits).save(f"{prefix}metadata.tsv")
    qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy()).save("taxonomy.qza")
    save_ecam()


if __name__ == "__main__":
    main()
