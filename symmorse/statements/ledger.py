"""Every installed statement, found through the entry-point group `symmorse.theorems`."""

from __future__ import annotations

import difflib
import inspect
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path
from types import ModuleType

from symmorse.errors import InputError, quoted
from symmorse.lazy import nx
from symmorse.statements.theorem import Definition, Standing, Theorem

CASES = ".cases"
"""A pack's subpackage of this name holds draws and witnesses, which few commands need."""


class Ledger:
    """Statements in the order of their ids. Look one up by id or alias, in any letter case."""

    def __init__(self, theorems: Iterable[Theorem], definitions: Iterable[Definition] = ()) -> None:
        self.definitions = {d.id.upper(): d for d in sorted(set(definitions), key=_paper_order)}
        self._theorems = sorted(dict.fromkeys(theorems), key=_paper_order)
        self._by_name: dict[str, Theorem] = {}
        for theorem in self._theorems:
            for name in (theorem.id, *theorem.aliases):
                if self._by_name.setdefault(name.upper(), theorem) is not theorem:
                    raise InputError(f"two installed statements are called {quoted(name)}")

    def __iter__(self) -> Iterator[Theorem]:
        return iter(self._theorems)

    def __len__(self) -> int:
        return len(self._theorems)

    def __getitem__(self, name: str) -> Theorem:
        if name.upper() in self._by_name:
            return self._by_name[name.upper()]
        if name.upper() in self.definitions:
            raise InputError(f"{name} is a definition; `symmorse theorems {name}` shows it")
        close = difflib.get_close_matches(name.upper(), self._by_name, n=4, cutoff=0.75)
        ids = ", ".join(dict.fromkeys(self._by_name[match].id for match in close))
        hint = f"did you mean {ids}?" if ids else "`symmorse theorems` lists them"
        raise InputError(f"no statement is called {quoted(name)}; {hint}")

    def parts(self, name: str) -> list[Theorem]:
        """KK-3.25a to KK-3.25d for KK-3.25, after any statement of that very name."""
        parts = [t for t in self if re.fullmatch(rf"(?i){re.escape(name)}([a-z]|i+)?", t.id)]
        return parts or [self[name]]

    def graph(self, printed: bool = False) -> nx.DiGraph[str]:
        """An edge leads from each statement to those whose proofs use it: ours, or the printed."""
        graph: nx.DiGraph[str] = nx.DiGraph()
        for theorem in self:
            graph.add_node(theorem.id, standing=theorem.standing, title=theorem.title)
            names = theorem.uses if printed else theorem.supports
            known = (self[name] for name in names if name.upper() in self._by_name)
            graph.add_edges_from((support.id, theorem.id) for support in known)
        return graph

    def false_supports(self, theorem: Theorem) -> list[Theorem]:
        """The false statements on which its printed proof leans, directly or not."""
        supports = nx.ancestors(self.graph(printed=True), theorem.id)
        return [t for t in self if t.id in supports and t.standing == Standing.FALSE]


def _paper_order(theorem: Theorem | Definition) -> list[tuple[int, str]]:
    parts = re.findall(r"\d+|[^\W\d]+", theorem.id)
    return [(0, part.zfill(9)) if part.isdigit() else (1, part) for part in parts]


def theorems_in(module: ModuleType) -> list[Theorem]:
    """The statements that a module holds. Its docstring words those that have no text yet."""
    found = [value for value in vars(module).values() if isinstance(value, Theorem)]
    for theorem in found:
        theorem.statement = theorem.statement or inspect.getdoc(module) or theorem.title
    return found


def _modules(pack: ModuleType) -> Iterator[ModuleType]:
    for info in pkgutil.iter_modules(getattr(pack, "__path__", []), f"{pack.__name__}."):
        if not info.name.endswith(CASES):
            yield from _modules(import_module(info.name))
    yield pack


def _packs() -> list[ModuleType]:
    return [entry.load() for entry in metadata.entry_points(group="symmorse.theorems")]


@cache
def ledger() -> Ledger:
    modules = [module for pack in _packs() for module in _modules(pack)]
    definitions = (d for module in modules for d in getattr(module, "DEFINITIONS", ()))
    return Ledger((t for module in modules for t in theorems_in(module)), definitions)


@cache
def attach_cases() -> None:
    """Import each pack's cases, which attach themselves to the ledger's statements."""
    for pack in _packs():
        if hasattr(pack, "__path__") and util.find_spec(pack.__name__ + CASES):
            list(_modules(import_module(pack.__name__ + CASES)))


def theorems_named(name: str) -> list[Theorem]:
    """As `theorem_named`, but a number such as KK-3.25 stands for all its parts."""
    return [theorem_named(name)] if ".py" in name else ledger().parts(name)


def theorem_named(name: str) -> Theorem:
    """A statement of the ledger, or the one in a Python file: "mine.py" or "mine.py:ID"."""
    path, _, chosen = name.partition(".py:")
    if not (chosen or name.endswith(".py")):
        return ledger()[name]
    path = f"{path}.py" if chosen else name
    found = _theorems_of_file(Path(path).resolve())
    if chosen:
        return Ledger(found)[chosen]
    if len(found) != 1:
        ids = ", ".join(theorem.id for theorem in found)
        advice = f"choose one of {ids} as {path}:ID" if found else "make one with symmorse.Theorem"
        raise InputError(f"{path} holds {len(found)} statements; {advice}")
    return found[0]


@cache
def _theorems_of_file(path: Path) -> list[Theorem]:
    """Runs the file, as Python itself would: a conjecture is a program."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    module = ModuleType(f"symmorse_conjecture_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    sys.path.append(str(path.parent))
    with blamed_on(path):
        # Compiled here, because an import would leave a __pycache__ beside the user's file.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    del sys.modules[module.__name__]  # so that its functions travel to workers by value
    return theorems_in(module)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Report an exception that passes through a user's Python file as bad input, with its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path.resolve()]
        if isinstance(error, SyntaxError):
            raise InputError(f"{path.name}, line {error.lineno}: {error.msg}") from error
        if not lines:
            raise
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path.name}, line {lines[-1]}: {cause}") from error
