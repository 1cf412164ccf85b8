"""A table of text, and its Markdown and LaTeX forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from derain_benchmarks.text import latex_text, markdown_text


@dataclass(frozen=True)
class Cell:
    text: str
    mark: Literal["best", "second"] | None = None


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""

    def _rendered(self, escape: Callable[[str], str], marks: dict[str | None, str]) -> list[list[str]]:
        rows = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in (self.header, *self.rows)]
        return [[marks.get(cell.mark, "%s") % escape(cell.text) for cell in row] for row in rows]

    def markdown(self, level: int = 2) -> str:
        header, *rows = self._rendered(markdown_text, {"best": "**%s**", "second": "_%s_"})
        lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
        heading = f"{'#' * level} {markdown_text(self.title)}" if level else ""
        return "\n\n".join(filter(None, (heading, "\n".join(lines), markdown_text(self.note)))) + "\n"

    def latex(self) -> str:
        header, *rows = self._rendered(latex_text, {"best": r"\textbf{%s}", "second": r"\underline{%s}"})
        return "\n".join(
            [
                r"\begin{table}[htbp]\centering",
                rf"\caption{{{latex_text(f'{self.title}. {self.note}')}}}",
                rf"\resizebox{{\linewidth}}{{!}}{{\begin{{tabular}}{{{'l' * len(header)}}}",
                r"\toprule",
                " & ".join(header) + r" \\ \midrule",
                *(" & ".join(row) + r" \\" for row in rows),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
                "",
            ]
        )
