"""The base of our directory formats, and the view of a table as QIIME 2 metadata."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import qiime2
from qiime2.plugin import ValidationError, model

from q2_patterns.artifacts import storage

# The columns that several of our results have. QIIME 2 merges no metadata that share a name.
COMMON_COLUMNS = frozenset({
    "effect", "lower", "upper", "statistic", "p_value", "q_value", "higher_in", "prevalence",
    "mean_abundance", "importance", "fold", "class", "observed", "predicted",
})  # fmt: skip


class PatternsDataFormat(model.BinaryFileFormat):
    """A file of a stored result. Only `result.json` can say what it should hold."""

    def _validate_(self, level: str) -> None:
        if self.path.stat().st_size == 0:
            raise ValidationError("The file is empty.")


class ResultDirectoryFormat(model.DirectoryFormat):
    """A folder that holds one `result`, a frozen dataclass, as `storage` lays it out."""

    result: ClassVar[type]
    # Each leads to the next version, so adding one raises the version.
    migrations: ClassVar[tuple[storage.Migration, ...]] = ()

    files = model.FileCollection(r"[\w.]+\.(json|tsv|npy|graphml|txt)", format=PatternsDataFormat)

    @files.set_path_maker
    def files_path_maker(self, name: str) -> str:
        return name

    @classmethod
    def version(cls) -> int:
        return len(cls.migrations) + 1

    @classmethod
    def holding(cls, result: Any) -> "ResultDirectoryFormat":
        """Stores a result, with its exports, in a new folder.

        Parameters
        ----------
        result
            An instance of the format's `result`.

        Returns
        -------
        ResultDirectoryFormat
        """
        directory = cls()
        folder = Path(str(directory.path))
        storage.write_result(result, folder, cls.__name__, cls.version())
        cls.write_exports(result, folder)
        return directory

    @staticmethod
    def write_exports(result: Any, folder: Path) -> None:
        """Adds files for people and other programs, such as GraphML. They are never read back.

        Parameters
        ----------
        result, folder
            What is stored, and where.
        """

    def read(self) -> Any:
        folder = Path(str(self.path))
        return storage.read_result(self.result, folder, type(self).__name__, self.migrations)

    def _validate_(self, level: str) -> None:
        try:
            if level == "min":
                storage.read_payload(Path(str(self.path)), type(self).__name__, self.version())
            else:
                self.read()
        except KeyError as error:
            raise ValidationError(f"{storage.MANIFEST} lacks or misnames {error}.") from error
        except (ValueError, TypeError, OSError, EOFError) as error:
            raise ValidationError(str(error)) from error


def as_metadata(table: pd.DataFrame | pd.Series, prefix: str = "") -> qiime2.Metadata:
    """Makes a result's table usable as a metadata file.

    Parameters
    ----------
    table : pandas.DataFrame or pandas.Series
        Indexed by sample or feature id. Empty text becomes a missing value.
    prefix : str
        Put before those of its columns that are `COMMON_COLUMNS`, or a contrast of one.

    Returns
    -------
    qiime2.Metadata
    """
    frame = pd.DataFrame(table).rename_axis("id")
    frame = frame.rename(
        columns=lambda name: prefix + name if name.split(":")[0] in COMMON_COLUMNS else name
    )
    for name, values in frame.items():
        if values.dtype.kind == "b":
            frame = frame.assign(**{name: values.map({True: "true", False: "false"})})
        elif values.dtype.kind == "O":
            frame = frame.assign(**{name: values.where(values != "", np.nan).astype(object)})
    return qiime2.Metadata(frame)
