"""An outline in the terminal. Text is never read as markup or as escape codes."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from symmorse.networks import MLP, Graph, NeuralODE
from symmorse.report import notation
from symmorse.report.outline import Cell, Formula, Marked, Outline, Prose, Table
from symmorse.report.wording import printable
from symmorse.verdict import Status

_GAP = 3
STYLES = {Status.PROVED: "bold green", Status.REFUTED: "bold red", Status.UNDECIDED: "bold yellow"}


def _text(cell: Cell) -> RenderableType:
    match cell:
        case Marked():
            return Text(printable(cell.text), STYLES[cell.status] if cell.status else "bold")
        case Prose():
            return Text(printable(notation.plain(cell.text)))
        case Formula(value=MLP() | NeuralODE() | Graph()):
            equations, values = notation.definition(cell.value)
            blocks = [Text(printable(notation.block(value, name))) for name, value in values]
            return Group(Text(printable("\n".join(equations))), _SideBySide(blocks))
        case Formula():
            return Text(printable(notation.block(cell.value, cell.name)))
    return Text(printable(cell))


@dataclass(frozen=True)
class _SideBySide:
    """As many blocks in a row as fit where they are printed."""

    blocks: list[Text]

    def __rich_console__(self, _: Console, options: ConsoleOptions) -> Iterator[Grid]:
        grid, used, row = Grid.grid(padding=(0, _GAP)), 0, list[Text]()
        for block in self.blocks:
            width = max(map(len, block.plain.splitlines()))
            if row and used + width > options.max_width:
                grid.add_row(*row)
                yield grid
                grid, used, row = Grid.grid(padding=(0, _GAP)), 0, []
            grid.add_column(vertical="middle", overflow="fold")
            used, row = used + width + _GAP, [*row, block]
        grid.add_row(*row)
        yield grid


def _grid(table: Table) -> Grid:
    grid = Grid(box=None, show_header=bool(table.header), pad_edge=False, header_style="dim")
    for column in range(max(map(len, table.rows), default=0)):
        grid.add_column(_text(table.header[column]) if table.header else "", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_text, row))
    return grid


def _blocks(outline: Outline) -> Iterator[RenderableType]:
    yield Text(printable(outline.title), "bold")
    yield from map(_text, outline.answer)
    for section in outline.sections:
        yield Text(f"\n{printable(section.title)}".rstrip(), "bold")
        for item in section.items:
            block = _grid(item) if isinstance(item, Table) else _text(item)
            yield Padding(block, (0, 0, 0, 2), expand=False)


def rendered(outline: Outline) -> str:
    """As wide as the terminal, and in colour only if standard output is one."""
    console = Console(force_jupyter=False)
    with console.capture() as capture:
        for block in _blocks(outline):
            console.print(block)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())
