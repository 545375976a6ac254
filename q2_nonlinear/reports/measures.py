"""The words for an ordination's score: of classes, or of a number."""

from q2_nonlinear.analyses.scorer import ScoreParameters
from q2_nonlinear.analyses.separability import Separability
from q2_patterns.report import text


class ClassMeasure:
    def __init__(self, result: Separability) -> None:
        self._column, self._measure = result.record.column, result.measure
        self.name = f"PSI-{result.measure.upper()}"
        self.shows = f"separates the classes of {self._column}"
        self._whose = " of the subjects' means" if is_averaged(result) else ""

    def value(self, score: float) -> str:
        return text.number(score) if self._measure == "p" else text.score(score)

    def clause(self, score: float) -> str:
        return f"{self.name}{self._whose} is {self.value(score)}"

    def method(self, axes: str) -> str:
        return (
            f"the projection separability index ({self.name}) of the classes of {self._column} on "
            f"{axes}, with median centroids [@duran2021]"
        )


class NumberMeasure:
    name = "R²"

    def __init__(self, result: Separability) -> None:
        self._column = result.record.column
        self.shows = f"follows {self._column}"
        self._what = "the subjects' mean position" if is_averaged(result) else "position"

    def value(self, score: float) -> str:
        return text.percent(score)

    def clause(self, score: float) -> str:
        """R² is spelled out, since the page may also give PERMANOVA's, of the whole table."""
        return f"{self._what} explains {self.value(score)} of the variation in {self._column}"

    def method(self, axes: str) -> str:
        return (
            f"the share of the variance in the ranks of {self._column} that {axes} explained (R²)"
        )


def measure_of(result: Separability) -> ClassMeasure | NumberMeasure:
    return NumberMeasure(result) if result.is_of_a_number else ClassMeasure(result)


def is_averaged(result: Separability) -> bool:
    return result.record.typed(ScoreParameters).averaged
