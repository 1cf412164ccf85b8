"""The field's usual table: a row for each method, and PSNR and SSIM under each test set."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from derain_benchmarks import results
from derain_benchmarks.errors import DataError
from derain_benchmarks.reports import names, summary
from derain_benchmarks.reports.board import read_if_there, read_rows
from derain_benchmarks.reports.published import PROTOCOL_NAMES, PROTOCOLS
from derain_benchmarks.reports.summary import Line, Summary
from derain_benchmarks.reports.tables import Cell, Heading, Table
from derain_benchmarks.text import latex_text, spreadsheet_text
from derain_common.files import StrPath

PACKAGED = Path(__file__).parents[1] / "leaderboard.json"
FORMATS = ("latex", "markdown", "csv", "bibtex")
CHOICES = ("y", "y_float", "rgb")
SETS_ACROSS = 4  # as many as fit a two-column page; further test sets continue below


@dataclass(frozen=True)
class Column:
    images: tuple[str, str]  # the test set and its fingerprint
    title: str
    metrics: tuple[str, str]  # its PSNR and SSIM


def titles(images: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """The name of each test set. One that has an earlier one's name, but other pixels, adds its fingerprint."""
    found: dict[tuple[str, str], str] = {}
    for test_set, fingerprint in dict.fromkeys(images):
        name = names.test_set(test_set).name
        found[test_set, fingerprint] = f"{name} ({fingerprint[:6]})" if name in found.values() else name
    return found


def _points(text: str) -> float:
    """About how wide the text is in the table's type."""

    def width(letter: str) -> float:
        if letter in "MWmw%@&#<>=+":
            return 7.5
        return 6.2 if letter.isupper() else 4.2

    return sum(map(width, text))


def _boxed(cell: Cell, points: int) -> str:
    """Text that is wider than `points` wraps, so that a user's long name cannot widen the table."""
    cited = Cell("", paper=cell.paper).latex()
    if _points(cell.text) + (18 if cited else 0) <= points:
        return cell.latex()
    words = [
        r"\hspace{0pt}".join(map(latex_text, word)) if _points(word) > points + 4 else latex_text(word)
        for word in cell.text.split()
    ]
    return rf"\parbox[t]{{{points}pt}}{{\raggedright {' '.join(words)}{cited}\strut}}"


class PaperTable:
    """The whole test sets of `scores`, under one `protocol` of `CHOICES`, or each under its headline metric's."""

    def __init__(self, scores: Summary, protocol: str | None = None) -> None:
        entries = [entry for entry in scores.entries if entry.test_set in scores.test_sets]
        whole = sorted((e for e in entries if e.whole), key=lambda entry: scores.test_sets.index(entry.test_set))
        self.columns = []
        for images, title in titles(entry.images for entry in whole).items():
            headline = scores.headline.get(images[0], "psnr_y")
            chosen = protocol or next((key for key in CHOICES if headline in PROTOCOLS[key]), "y")
            suffix = "" if chosen == "y" else f", {PROTOCOL_NAMES[chosen]}"
            self.columns.append(Column(images, title + suffix, PROTOCOLS[chosen]))
        order = [(column.images, column.metrics[0]) for column in self.columns]
        self.groups = summary.grouped([entry for entry in entries if entry.whole], order, merge=True)
        self.lines = [line for _, lines in self.groups for line in lines]
        self.notes = scores.notes
        self.subsets = sorted({names.method(entry.method).name for entry in entries if not entry.whole})

    @staticmethod
    def _caption(second: str) -> str:
        return (
            "Means over whole test sets, on luma (Y) unless a heading says otherwise; higher is better. "
            f"Within each group the best is bold and the second {second}."
        )

    def _note(self) -> str:
        entries = [entry for line in self.lines for entry in line.entries.values()]
        trained = [line for line in self.lines if line.first.kind == "trained here"]
        said = ["MACs are for 512x512 pixels."]
        if any(len({entry.train_set for entry in line.entries.values()}) > 1 for line in self.lines):
            said.append("A row with two training sets joins a method's light-rain and heavy-rain weights.")
        if any(line.first.released and line.train_sets.endswith("?") for line in self.lines):
            said.append("A training set with a question mark is presumed.")
        if trained:
            said.append("Trained here means by derain-bench, for the millions of pixels (Mpx) shown.")
        for mix in dict.fromkeys(line.first.train_set for line in trained if line.first.train_set in self.notes):
            group = [line for line in trained if line.train_sets == names.train_set(mix)]
            own = [line.name for line in group if line.first.train_set == mix]
            whose = "" if len(own) == len(group) else f" ({'; '.join(own)})"
            said.append(f"On {names.train_set(mix)}{whose}: {self.notes[mix]}")
        said += summary.leak_notes(entries)
        if self.subsets:
            said.append(f"Scores on part of a test set are left out: {', '.join(self.subsets)}.")
        return " ".join(said)

    @staticmethod
    def _cells(line: Line, group: Sequence[Line], columns: Sequence[Column]) -> list[Cell]:
        """The name, the scores, the training, the parameters and the MACs."""
        scores = []
        for column in columns:
            entry = line.entries.get(column.images)
            psnr, ssim = (summary.score(entry, metric, group) if entry else Cell("") for metric in column.metrics)
            scores += [psnr, Cell(ssim.text, ssim.mark)]
        return [line.label, *scores, Cell(line.training), *map(Cell, sizes(line.first.parameters, line.first.macs))]

    def table(self, second: str = "in italics") -> Table:
        """As text. `second` is how the reader will see a group's second best."""
        scores = [f"{column.title} {name}" for column in self.columns for name in ("PSNR", "SSIM")]
        rows: list[list[Cell] | Heading] = []
        for heading, lines in self.groups:
            rows += [Heading(heading), *(self._cells(line, lines, self.columns) for line in lines)]
        header = ["Method", *scores, "Training", "Params (M)", "MACs (G)"]
        return Table("", header, rows, f"{self._caption(second)} {self._note()}")

    def markdown(self) -> str:
        return self.table().markdown(0)

    def _latex_block(self, columns: Sequence[Column], across: int) -> list[str]:
        gap = [""] * 2 * (across - len(columns))
        heads = [rf"\multicolumn{{2}}{{c}}{{{_boxed(Cell(column.title), 56)}}}" for column in columns]
        text = [
            " & ".join(["", *heads, *gap, "", "Params", "MACs"]) + r" \\",
            "".join(rf"\cmidrule(lr){{{2 * at + 2}-{2 * at + 3}}}" for at in range(len(columns))),
            " & ".join(["Method", *["PSNR", "SSIM"] * len(columns), *gap, "Training", "(M)", "(G)"]) + r" \\",
        ]
        for heading, group in self.groups:
            lines = [line for line in group if any(column.images in line.entries for column in columns)]
            text += [r"\midrule"] if lines else []
            if lines and heading:
                text.append(rf"\multicolumn{{{2 * across + 4}}}{{@{{}}l}}{{\itshape {_boxed(Cell(heading), 300)}}} \\")
            for line in lines:
                name, *scores, training, parameters, macs = self._cells(line, group, columns)
                cells = [_boxed(name, 76 + 50 * (SETS_ACROSS - across)), *(score.latex() or "--" for score in scores)]
                cells += [*gap, _boxed(training, 60)]
                text.append(" & ".join([*cells, parameters.latex(), macs.latex()]) + r" \\")
        return text

    def latex(self) -> str:
        """One `tabular` in a `table*`, which fits a two-column page without scaling. It needs booktabs."""
        across = min(len(self.columns), SETS_ACROSS)
        body: list[str] = []
        for start in range(0, len(self.columns), SETS_ACROSS):
            body += [r"\toprule", *self._latex_block(self.columns[start : start + SETS_ACROSS], across)]
        pair = r"r@{\hspace{7pt}}r"  # with room for a flag after the PSNR
        return "\n".join(
            [
                r"% Needs \usepackage{booktabs}. `derain table --format bibtex` prints the entries that it cites.",
                r"\begin{table*}[tp]",
                r"\centering",
                rf"\caption{{{latex_text(self._caption('underlined'))}}}",
                r"\label{tab:derain}",
                r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\begin{{tabular}}{{@{{}}l{pair * across}lrr@{{}}}}",
                *body,
                r"\bottomrule",
                r"\end{tabular}",
                rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {latex_text(self._note())}}}",
                r"\end{table*}",
                "",
            ]
        )

    def csv(self) -> str:
        """The same rows, with more digits. `leaks` names the test sets that carry a flag."""
        scores = [f"{column.title} {name}" for column in self.columns for name in ("PSNR", "SSIM")]
        rows: list[list[object]] = [["Method", "Group", *scores, "Training", "Parameters", "MACs", "Citation", "Leaks"]]
        for heading, lines in self.groups:
            for line in lines:
                means: list[float | None] = []
                leaks = []
                for column in self.columns:
                    entry = line.entries.get(column.images)
                    means += [entry.means.get(metric) if entry else None for metric in column.metrics]
                    if entry and entry.flag:
                        leaks.append(f"{column.title}: {entry.leaked or 'likely'}")
                cited = names.citation(line.label.paper) if line.label.paper else ""
                cost = line.first.parameters, line.first.macs
                rows.append([line.name, heading or "Input", *means, line.training, *cost, cited, "; ".join(leaks)])
        return as_csv(rows)

    def bibtex(self) -> str:
        return names.bibtex(line.label.paper for line in self.lines if line.label.paper)


def sizes(parameters: int | None, macs: int | None) -> list[str]:
    """Millions of parameters and billions of MACs, each empty where it is unknown or zero."""
    return [f"{parameters / 1e6:.3f}" if parameters else "", f"{macs / 1e9:.1f}" if parameters and macs else ""]


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """None is an empty cell, and no text runs as a spreadsheet's formula."""
    file = io.StringIO()
    safe = ([spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(file, lineterminator="\n").writerows(safe)
    return file.getvalue()


def _with_results(packaged: Summary, paths: Iterable[Path]) -> Summary:
    """A test set is known by its pixels, whatever the user called it."""
    known = {entry.fingerprint: entry.test_set for entry in packaged.entries}
    added = []
    for path in paths:
        costs = read_if_there(results.Costs, path.parent.parent / "costs.json") if path.parent.name == "runs" else None
        for row in read_rows(path, costs):
            test_set = known.setdefault(row.entry.fingerprint, row.entry.test_set)
            added.append(row.entry.model_copy(update={"file": str(path), "test_set": test_set}))
    inputs = {entry.images for entry in packaged.entries if entry.kind == "input"}
    added = [entry for entry in added if entry.kind != "input" or entry.images not in inputs]
    test_sets = list(dict.fromkeys([*packaged.test_sets, *(entry.test_set for entry in added)]))
    return packaged.model_copy(update={"test_sets": test_sets, "entries": [*packaged.entries, *added]})


def table(*files: StrPath, format: str = "latex", test_sets: Sequence[str] = (), protocol: str | None = None) -> str:
    """The published leaderboard as a paper's table, with the results in `files` among its rows.

    Args:
        files: result files, from `derain evaluate -o` or a workspace's `results/runs/`.
        format: `latex`, `markdown`, `csv`, or `bibtex` for the papers that the table cites.
        test_sets: the columns, by id or by name. By default the leaderboard's, then any others in `files`.
        protocol: `y`, `y_float` or `rgb` for every column. By default each test set has its usual one.

    Example:
        >>> table(format="csv", test_sets=["rain100l"]).splitlines()[0]
        'Method,Group,Rain100L PSNR,Rain100L SSIM,Training,Parameters,MACs,Citation,Leaks'
    """
    if format not in FORMATS:
        raise DataError(f"format {format} is unknown; use one of {', '.join(FORMATS)}")
    if protocol and protocol not in CHOICES:
        raise DataError(f"protocol {protocol} is unknown; use one of {', '.join(CHOICES)}")
    scores = _with_results(results.read(Summary, PACKAGED), dict.fromkeys(map(Path, files)))
    scored = list(dict.fromkeys(entry.test_set for entry in scores.entries if entry.whole))
    chosen = []
    for wanted in test_sets:
        found = [key for key in scored if wanted.casefold() in (key.casefold(), names.test_set(key).name.casefold())]
        if not found:
            raise DataError(f"no result covers the whole of a test set called {wanted}; there are {', '.join(scored)}")
        chosen += found
    if chosen:
        scores = scores.model_copy(update={"test_sets": chosen})
    return getattr(PaperTable(scores, protocol), format)()
