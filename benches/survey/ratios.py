"""The ratios of one run, each list ending with the worst."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from .report import Cell, Report, Result, Table


@dataclass(frozen=True)
class Growth:
    """A large case over its small one."""

    case: str
    input: float
    time: float
    memory: float | None

    @property
    def excess(self) -> float:
        """Above one, a cost grew faster than the input."""
        return max(self.time, self.memory or 0) / self.input


@dataclass(frozen=True)
class Lead:
    """F3D's time over splitframe's."""

    case: str
    ratio: float


def growths(results: Sequence[Result]) -> list[Growth]:
    smalls = {(it.section, it.case.name): it for it in results if it.case.size == "small"}
    found = []
    for large in (it for it in results if it.case.size == "large"):
        if small := smalls.get((large.section, large.case.name)):
            time, memory = (
                ratio(large.figures.get(key), small.figures.get(key))
                for key in (large.layout.time, large.layout.memory)
            )
            if time:
                name = f"{large.section}: {large.case.name}"
                found.append(Growth(name, large.case.amount / small.case.amount, time, memory))
    return sorted(found, key=lambda growth: growth.excess)


def leads(results: Sequence[Result]) -> list[Lead]:
    found = [
        Lead(f"{result.section}: {result.case.label}", lead)
        for result in results
        if isinstance(lead := result.figures.get("f3d_ratio"), float)
    ]
    return sorted(found, key=lambda lead: -lead.ratio)


def ratio(over: Cell, under: Cell) -> float | None:
    if isinstance(over, int | float) and isinstance(under, int | float) and under > 0:
        return over / under
    return None


def show(report: Report) -> None:
    headings = {"Case": 30, "Input": 6, "Time": 6, "Memory": 6, "Verdict": 11}
    table = Table(f"Large over small, worst last ({report.label})", headings)
    for growth in growths(report.results):
        table.row([*astuple(growth), "superlinear" if growth.excess > 1 else ""])
    headings = {"Case": 30, "Ratio": 6, "Verdict": 7}
    table = Table(f"F3D's time over splitframe's, worst last ({report.label})", headings)
    for lead in leads(report.results):
        table.row([*astuple(lead), "slower" if lead.ratio < 1 else ""])
