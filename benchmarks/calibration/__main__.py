"""Calibrates the actions on drawn studies, and on the listed ones that the generator lacks.

    python -m benchmarks.calibration run FOLDER --actions associate --seeds 0 300
    python -m benchmarks.calibration summary FOLDER
    python -m benchmarks.calibration listed kpca-groups

A run goes on from what its folder holds, so take a new folder when the code has changed.
"""

import argparse
import sys
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.calibration import draws, page, summary
from benchmarks.calibration.claims import ACTIONS
from benchmarks.calibration.listed import counts

BASELINE = Path(__file__).with_name("results") / "659ddb6"


def run(options: argparse.Namespace) -> None:
    if options.checkout:
        assert "q2_patterns" not in sys.modules, "Two checkouts' code would be mixed."
        sys.path.insert(0, str(options.checkout.resolve()))
    wanted = dict(pair.split("=") for pair in options.where)
    for action in options.actions:
        seeds = draws.fitting_seeds(action, range(*options.seeds), wanted)
        draws.run(options.folder, action, seeds, options.planted)


def summarise(options: argparse.Namespace) -> None:
    tries, baseline = draws.read(options.folder), draws.read(BASELINE)
    print(summary.report(tries, baseline))
    if options.publish:
        page.write_tables(tries, baseline)


def parser() -> argparse.ArgumentParser:
    main = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = main.add_subparsers(required=True)

    running = commands.add_parser("run", help="Try actions on drawn studies.")
    running.set_defaults(command=run)
    running.add_argument("folder", type=Path)
    running.add_argument("--actions", nargs="+", choices=ACTIONS, default=list(ACTIONS))
    running.add_argument("--seeds", nargs=2, type=int, default=(0, 300), metavar=("FROM", "TO"))
    running.add_argument("--planted", action="store_true", help="Plant effects, to measure power.")
    running.add_argument(
        "--where", nargs="+", default=[], help="Only the seeds with, say, kind=rpk depth=shifted."
    )
    running.add_argument("--checkout", type=Path, help="Measure the plugins in this folder.")

    summarising = commands.add_parser("summary", help="Print the rates of a folder of runs.")
    summarising.set_defaults(command=summarise)
    summarising.add_argument("folder", type=Path)
    summarising.add_argument("--publish", action="store_true", help="Write them into the manual.")

    listing = commands.add_parser("listed", help="Rerun the listed trials, and keep their counts.")
    listing.set_defaults(command=lambda options: counts.rerun(options.pattern))
    listing.add_argument("pattern", nargs="?", default="", help="Of the action and the study.")
    return main


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    chosen = parser().parse_args()
    with threadpool_limits(1):
        chosen.command(chosen)
