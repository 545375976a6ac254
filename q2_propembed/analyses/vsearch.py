"""Aligns sequences with vsearch."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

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
    "--userfields": "query+target+ids+alnlen",
}


def align(queries: np.ndarray, targets: np.ndarray, identity: float, n_jobs: int | str) -> Hits:
    """The alignments that come near `identity`, with sequences known by their positions."""
    program = shutil.which("vsearch")
    if program is None:
        raise RuntimeError(
            "Matching by sequence needs the program vsearch, which is not on the PATH. It comes "
            "with QIIME 2's amplicon distribution, and conda and Debian have a package of it."
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, sequences in (("queries", queries), ("targets", targets)):
            records = (f">{place}\n{sequence}\n" for place, sequence in enumerate(sequences))
            (folder / file).write_text("".join(records))
        command = [program, "--usearch_global", "queries", "--db", "targets", "--userout", "hits"]
        command += ["--id", str(identity - 1e-4), "--threads", str(thread_count(n_jobs)), "--quiet"]
        command += [word for option in OPTIONS.items() for word in option]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"vsearch failed: {done.stderr.strip()[-500:]}")
        found = np.fromfile(folder / "hits", dtype=np.int64, sep=" ").reshape(-1, 4)
    query, target, matches, columns = found.T
    query_lengths, target_lengths = (
        np.array([len(s) for s in side]) for side in (queries, targets)
    )
    shorter = np.minimum(query_lengths[query], target_lengths[target])
    return Hits(query, target, matches, columns, shorter)
