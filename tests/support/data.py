"""Reads the data sets and reference answers in ../shared, in place."""

import functools
import gzip
from pathlib import Path

import biom
import pandas as pd
import qiime2

SHARED = Path(__file__).resolve().parents[3] / "shared"
DATA = SHARED / "data"
REFERENCE = SHARED / "reference"


@functools.cache
def _table(dataset):
    path = next((DATA / dataset).glob("table.*"))
    if path.suffix == ".biom":
        return biom.load_table(str(path))
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as stream:
        titles = int(not stream.readline().startswith("#OTU ID"))
    frame = pd.read_csv(
        path, sep="\t", skiprows=titles, dtype={"#OTU ID": str}, float_precision="round_trip"
    ).set_index("#OTU ID")
    return biom.Table(frame.to_numpy(float), list(frame.index), list(frame.columns))


def table(dataset):
    """A biom table, in the file's order."""
    return _table(dataset).copy()


def frame(dataset):
    """Samples x features, dense, in the file's order."""
    return _table(dataset).to_dataframe(dense=True).T


def table_artifact(dataset):
    return qiime2.Artifact.import_data("FeatureTable[Frequency]", table(dataset))


@functools.cache
def metadata(dataset):
    return qiime2.Metadata.load(str(DATA / dataset / "metadata.tsv"))


def column(dataset, name):
    return metadata(dataset).get_column(name)


def taxonomy_artifact(dataset):
    path = DATA / dataset / "taxonomy.tsv"
    return qiime2.Artifact.import_data("FeatureData[Taxonomy]", str(path), "TSVTaxonomyFormat")


def lineages(dataset):
    """Text by feature id, or None if the data set has no taxonomy."""
    path = DATA / dataset / "taxonomy.tsv"
    if not path.exists():
        return None
    # With `index_col`, pandas would read ids such as 1000188 as numbers.
    return pd.read_csv(path, sep="\t", dtype=str).set_index("Feature ID")["Taxon"]


def task(name):
    """The arguments `table`, `metadata`, `subjects` and `taxonomy` of a prediction task."""
    folder, known = DATA / "tasks" / name, metadata(f"tasks/{name}")
    values = pd.read_csv(folder / "table.tsv.gz", sep="\t", index_col=0, converters={0: str})
    return {
        "table": biom.Table(values.to_numpy(float), list(values.index), list(values.columns)),
        "metadata": known.get_column("target"),
        "subjects": known.get_column("subject") if "subject" in known.columns else None,
        "taxonomy": lineages(f"tasks/{name}"),
    }


def sequences(dataset):
    """Text by feature id."""
    with gzip.open(DATA / dataset / "sequences.fasta.gz", "rt") as stream:
        records = [record.split("\n", 1) for record in stream.read().split(">")[1:]]
    return pd.Series({name.split()[0]: "".join(lines.split()) for name, lines in records})


def reference(path, **options):
    """A TSV of answers, such as 'nonlinear/psi.tsv'."""
    return pd.read_csv(REFERENCE / path, sep="\t", **options)
