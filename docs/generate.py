"""MkDocs hook: the pages that are made from the code, so that they cannot drift from it."""

import inspect
import io
import re
from html import escape
from pathlib import Path

from mkdocs.structure.files import File

import symmorse
import symmorse.certificates
from symmorse.report.html import fragment
from symmorse.report.outline import Outline, outline_of
from symmorse.report.plots import write_picture
from theorems.overview import TABLE

ROOT = Path(__file__).parent.parent


def text(words):
    """Prose that Markdown and HTML leave alone, apart from its spans of `code`."""
    parts = " ".join(words.split()).split("`")
    parts[::2] = [re.sub(r"([\\*_|\[\]])", r"\\\1", escape(p, quote=False)) for p in parts[::2]]
    return "`".join(parts)


def link(theorem, folder=""):
    return f"[{theorem.id}]({folder}{theorem.id}.md)"


def theorem_page(theorem, ledger):
    statement, checks = outline_of(theorem), outline_of(symmorse.reproduce(theorem))
    steps = [section for section in checks.sections if section not in statement.sections]
    leans = ", ".join(map(link, ledger.false_supports(theorem)))
    parts = [
        f"# {text(statement.title)}",
        fragment(Outline("", statement.answer, statement.sections)).strip(),
        f"Its printed proof leans on a false statement: {leans}." if leans else "",
        f"## `symmorse reproduce {theorem.id}`",
        fragment(Outline("", checks.answer[:1], steps)).strip(),
    ]
    return "\n\n".join(parts)


def ledger_page(ledger):
    papers = dict.fromkeys((t.id.partition("-")[0], t.paper) for t in ledger if t.paper)
    sources = [f"- **{prefix}**: {paper.authors}, *{paper.title}*" for prefix, paper in papers]
    rows = [f"| {link(t)} | {t.standing} | {text(t.title)} |" for t in ledger]
    header = ["| Id | Standing | Claim |", "|---|---|---|"]
    picture = "![What each printed proof uses](dependencies.svg)"
    return "\n".join(["# The ledger", "", *sources, "", picture, "", *header, *rows])


def errata_page(ledger):
    parts = [
        "# Errata",
        "The main classification and connectivity results of both papers stand. Most faults are in "
        "auxiliary steps; the ones that matter are Le and Phung's Theorem 18 and Corollary 20. "
        "This audit is model-made and not peer-reviewed; `symmorse reproduce ID` recomputes each "
        "entry.",
    ]
    for theorem in ledger:
        if theorem.erratum:
            parts += [
                f"## {link(theorem, 'theorems/')} ({theorem.standing}): {text(theorem.title)}",
                text(theorem.erratum.problem),
                f"**Correction.** {text(theorem.erratum.correction)}",
            ]
    return "\n\n".join(parts)


def table_page(ledger):
    def content(cell):
        claims = [f"{link(ledger[id], 'theorems/')}: {text(ledger[id].title)}." for id in cell.by]
        examples = [f"**{name}**: {text(words)}" for name, (words, _) in cell.examples.items()]
        return "<br>".join(claims + examples)

    lines = ["| | MLP | Neural ODE |", "|---|---|---|"]
    for row in TABLE:
        kinds = " or ".join(dict.fromkeys(cell.kind for cell in row))
        lines.append(f"| {kinds} | {' | '.join(map(content, row))} |")
    checked = link(ledger["KK-Table-1"], "theorems/")
    introduction = (
        "Which classes each architecture allows, after Table 1 of Kuehn and Kuntz. MLPs are taken "
        f"to have matrices of full rank. {checked} proves the kind and the class of every example."
    )
    return "\n".join(["# Table 1", "", introduction, "", *lines])


def entry(name, value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except TypeError, ValueError:
        parameters = ()
    shown = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "draw")]
    shown = [re.sub(r"<([\w.]+): .*>", r"\1", str(p)) for p in shown]  # an enum's name
    call = f"({', '.join(shown)})" if inspect.isfunction(value) else ""
    words = (inspect.getdoc(value) or "").partition(">>>")[0]
    return f"- `{name}{call}` {text(words)}"


def members(kind):
    for name in getattr(kind, "__dataclass_fields__", ()):
        yield f"    - `.{name}`"
    for name, value in vars(kind).items():
        value = getattr(value, "__func__", value)
        if not name.startswith("_") and (
            inspect.isfunction(value) or inspect.isdatadescriptor(value)
        ):
            yield f"    {entry(f'.{name}', value)}"


def api_page():
    modules = [symmorse.morse, symmorse.regions, symmorse.decide, symmorse.conditions]
    modules += [symmorse.strategies, symmorse.certificates]
    lines = ["# Python API", "", "Bad input raises `symmorse.InputError`, a `ValueError`."]
    for module in (symmorse, *modules):
        title = ".".join(dict.fromkeys(["symmorse", module.__name__.rpartition(".")[2]]))
        lines += ["", f"## `{title}`", "", text(inspect.getdoc(module)), ""]
        own = [n for n, v in vars(module).items() if inspect.getmodule(v) is module and n[0] != "_"]
        for name in sorted(getattr(module, "__all__", own), key=lambda n: (n[0].isupper(), n)):
            value = getattr(module, name)
            is_described = module is not symmorse and getattr(symmorse, name, None) is value
            if inspect.isfunction(value) or (inspect.isclass(value) and not is_described):
                lines += [entry(name, value), *(members(value) if inspect.isclass(value) else ())]
    return "\n".join(lines)


def on_files(files, config):
    ledger, picture = symmorse.ledger(), io.BytesIO()
    write_picture(ledger, picture, "svg")
    pages = {
        "index.md": (ROOT / "README.md").read_text(encoding="utf-8").replace("](docs/", "]("),
        "api.md": api_page(),
        "errata.md": errata_page(ledger),
        "table-1.md": table_page(ledger),
        "theorems/index.md": ledger_page(ledger),
        "theorems/dependencies.svg": picture.getvalue(),
        **{f"theorems/{theorem.id}.md": theorem_page(theorem, ledger) for theorem in ledger},
    }
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files
