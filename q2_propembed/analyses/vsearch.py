"""Aligns sequences with vsearch."""

import io
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from q2_patterns.runtime.work import thread_count
from q2_propembed.algorithms.matching import Hits

OPTIONS = {
    "--iddef": "2",  # Gaps at the ends do not count against identity,
    "--gapopen": "20I/0E",  # and cost nothing, since reads differ in start and length.
    "--gapext": "2I/0E",
    "--strand": "both",
    "--qmask": "none",
    "--dbmask": "none",
    "--minseqlength": "20",
    "--mincols": "20",
    # Candidates come in order of shared words. Go on, for the ties, until this many have failed.
    "--maxaccepts": "0",
    "--maxrejects": "16",
}
BASES = frozenset("ACGT")
_COMPLEMENTS = str.maketrans("ACGT", "TGCA")
_CIGAR_STEP = re.compile(r"(\d*)([MID])")


def align(queries: np.ndarray, targets: np.ndarray, identity: float, n_jobs: int | str) -> Hits:
    """The alignments that come near `identity`, with sequences known by their positions."""
    ambiguous = not all(map(BASES.issuperset, (*queries, *targets)))
    fields = ["query", "target", "ids", "alnlen", *(["caln", "qstrand"] if ambiguous else [])]
    found = _search(queries, targets, fields, identity, n_jobs)
    query, target, matches, columns = found[fields[:4]].to_numpy(np.int64).T
    if ambiguous:
        # vsearch lets N match any base. Here such a column is no evidence, for or against.
        pairs = queries[query], targets[target], found["caln"], found["qstrand"]
        certain = np.fromiter(map(_equal_bases, *pairs), np.int64)
        matches, columns = certain, columns - (matches - certain)
    query_lengths, target_lengths = (
        np.array([len(s) for s in side]) for side in (queries, targets)
    )
    shorter = np.minimum(query_lengths[query], target_lengths[target])
    return Hits(query, target, matches, columns, shorter)


def _equal_bases(query: str, target: str, alignment: str, strand: str) -> int:
    """The columns of an alignment in which both sequences have the same one of A, C, G and T.

    `alignment` is a CIGAR string such as 3I90MD, or = for sequences that are alike throughout.
    vsearch can also print the aligned rows, but 2.30.1 to 2.30.4 shift them after a gap.
    """
    if strand == "-":
        query = query[::-1].translate(_COMPLEMENTS)
    n_equal = in_query = in_target = 0
    for digits, step in _CIGAR_STEP.findall(alignment.replace("=", f"{len(query)}M")):
        length = int(digits or 1)
        if step == "M":
            columns = zip(
                query[in_query : in_query + length],
                target[in_target : in_target + length],
                strict=True,
            )
            n_equal += sum(base == opposite and base in BASES for base, opposite in columns)
        # To vsearch, I is a gap in the query, and D a gap in the target.
        if step != "I":
            in_query += length
        if step != "D":
            in_target += length
    return n_equal


def _search(
    queries: np.ndarray, targets: np.ndarray, fields: list[str], identity: float, n_jobs: int | str
) -> pd.DataFrame:
    program = shutil.which("vsearch")
    if program is None:
        raise RuntimeError(
            "Matching by sequence needs the program vsearch, which is not on the PATH. It comes "
            "with QIIME 2's amplicon distribution, and conda and Debian have a package of it."
        )
    # Hits come through a pipe, since vsearch says nothing when a full disk cuts its file short.
    command = [program, "--usearch_global", "queries", "--db", "targets", "--userout", "-"]
    command += ["--id", str(identity - 1e-4), "--threads", str(thread_count(n_jobs)), "--quiet"]
    command += [
        "--userfields",
        "+".join(fields),
        *(w for option in OPTIONS.items() for w in option),
    ]
    with tempfile.TemporaryDirectory() as folder:
        _write_fasta(queries, Path(folder, "queries"))
        _write_fasta(targets, Path(folder, "targets"))
        done = subprocess.run(command, cwd=folder, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"vsearch failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return pd.read_csv(io.BytesIO(done.stdout), sep="\t", names=fields, na_filter=False)


def _write_fasta(sequences: np.ndarray, path: Path) -> None:
    try:
        path.write_text("".join(f">{place}\n{text}\n" for place, text in enumerate(sequences)))
    except OSError as error:
        raise OSError(
            f"The temporary folder {tempfile.gettempdir()} cannot be written to "
            f"({error.strerror}). Make room there, or set TMPDIR to another folder."
        ) from error
