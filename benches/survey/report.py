"""Prints Markdown tables a row at a time, and keeps the figures."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from .case import Case
from .process import RunError

#: A figure, or words in its place, or nothing where the program does not report it.
Cell = float | str | None
Figures = Mapping[str, Cell]
SomeCase = TypeVar("SomeCase", bound=Case)

FIRST_WIDTH, INPUT_WIDTH, LEAST_WIDTH = 20, 21, 7


@dataclass(frozen=True)
class Layout:
    """A section's table. `columns` maps each figure's key to its heading."""

    title: str
    columns: Mapping[str, str]
    #: The keys of the time and the memory that are compared between a small and a large input.
    time: str
    memory: str = "peak_mib"


@dataclass(frozen=True)
class Result:
    section: str
    layout: Layout
    case: Case
    figures: Figures


@dataclass
class Report:
    #: Where the figures come from. Every table's title ends with it.
    label: str
    results: list[Result] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def measure(
        self,
        section: str,
        layout: Layout,
        cases: Sequence[SomeCase],
        measure: Callable[[SomeCase], Figures],
    ) -> None:
        """Prints a row for each case. One that fails says why, and the rest go on."""
        headings = {"Case": FIRST_WIDTH, "Input": INPUT_WIDTH}
        headings |= dict.fromkeys(layout.columns.values(), LEAST_WIDTH)
        table = Table(f"{section}: {layout.title} ({self.label})", headings)
        for case in cases:
            try:
                figures = measure(case)
                cells = [figures[key] for key in layout.columns]
            except RunError as error:
                figures, cells = {"error": str(error)}, [f"failed: {error}"]
            self.results.append(Result(section, layout, case, figures))
            unit = case.unit.removesuffix("s") if case.amount == 1 else case.unit
            table.row([case.label, f"{case.amount:,} {unit}", *cells])

    def skip(self, section: str, reason: str) -> None:
        self.skipped[section] = reason
        print(f"\n## {section}\n\nSkipped: {reason}.", flush=True)


class Table:
    """Its heading is printed with its first row. `headings` gives each column's least width."""

    def __init__(self, title: str, headings: Mapping[str, int]) -> None:
        self._widths = [max(width, len(heading)) for heading, width in headings.items()]
        rule = ["-" * width for width in self._widths]
        self._unprinted = f"\n## {title}\n\n{self._line(headings)}\n{self._line(rule)}\n"

    def row(self, cells: Iterable[Cell]) -> None:
        print(self._unprinted + self._line(cells), flush=True)
        self._unprinted = ""

    def _line(self, cells: Iterable[Cell]) -> str:
        texts = [_text(cell) for cell in cells]
        texts += [""] * (len(self._widths) - len(texts))
        padded = (text.ljust(width) for text, width in zip(texts, self._widths, strict=True))
        return f"| {' | '.join(padded)} |"


def _text(cell: Cell) -> str:
    """A number has three significant digits, or all its whole ones."""
    if cell is None:
        return "-"
    if isinstance(cell, str):
        return cell.replace("|", "\\|")
    decimals = min(max(2 - math.floor(math.log10(cell)), 0), 3) if cell > 0 else 0
    return f"{cell:,.{0 if isinstance(cell, int) else decimals}f}"
