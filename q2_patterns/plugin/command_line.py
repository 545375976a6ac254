"""What differs when the process is a `qiime` command of one of our plugins."""

import atexit
import gc
import sys
from pathlib import Path

# Python's own threshold for a full collection is 10.
RARELY = 1000


def spare_full_collections(plugin: str) -> None:
    """Saves about a second. Other programs, and other plugins' commands, are left as they are.

    A command loads a million objects that live to its end, and Python would search them for
    garbage again and again, at exit too.
    """
    if Path(sys.argv[0]).name == "qiime" and sys.argv[1:2] == [plugin]:
        young, middle, _ = gc.get_threshold()
        gc.set_threshold(young, middle, RARELY)
        atexit.register(gc.freeze)
