"""One page shell and one look for every report. Pages work offline and without WebGL."""

from q2_patterns.report.blocks import (
    Answer,
    Block,
    Card,
    Caution,
    Command,
    Details,
    Download,
    Facts,
    Figure,
    Row,
    Section,
    Stat,
    Stats,
    Table,
    Text,
)
from q2_patterns.report.finding import Finding, write_report

__all__ = [
    "Answer",
    "Block",
    "Card",
    "Caution",
    "Command",
    "Details",
    "Download",
    "Facts",
    "Figure",
    "Finding",
    "Row",
    "Section",
    "Stat",
    "Stats",
    "Table",
    "Text",
    "write_report",
]
