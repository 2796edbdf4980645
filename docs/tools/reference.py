"""The reference pages, made from the code: `python docs/tools/reference.py` rewrites them."""

import inspect
import re
from annotationlib import Format
from html import escape
from pathlib import Path

import symmorse
import symmorse.certificates
from symmorse.report.notation import plain
from symmorse.report.of_theorems import assurance_of
from theorems.overview import TABLE

DOCS = Path(__file__).parent.parent
MADE = "<!-- Made by docs/tools/reference.py. Change the code, and run that again. -->"


def text(words):
    """Prose that Markdown and HTML leave alone, apart from its spans of `code`."""
    parts = " ".join(plain(words).split()).split("`")
    parts[::2] = [re.sub(r"([\\*_|\[\]])", r"\\\1", escape(p, quote=False)) for p in parts[::2]]
    return "`".join(parts)


def ledger_page(ledger, link):
    papers = dict.fromkeys((t.id.partition("-")[0], t.paper) for t in ledger if t.paper)
    sources = [f"- **{prefix}**: {paper.authors}, *{paper.title}*" for prefix, paper in papers]
    introduction = (
        "`symmorse theorems ID` prints a statement with its proof, and `symmorse reproduce ID` "
        "recomputes its examples. A standing is that of the printed statement. It *holds*; or it "
        "is true but its proof is *faulty*; or it needs a *reading*; or it is *false*, *open* or "
        "only *cited*. [The errata](errata.md) explain each fault."
    )
    rows = [
        f"| {link(t.id)} | {t.standing} | {text(t.title)} | {assurance_of(t) if t.proof else ''} |"
        for t in ledger
    ]
    header = ["| Id | Standing | Claim | The steps of our proof |", "|---|---|---|---|"]
    ours = "- **LP-A** and **SM**: statements that go beyond the papers"
    return "\n".join(["# The ledger", "", introduction, "", *sources, ours, "", *header, *rows])


def errata_page(ledger, link):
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
                f"## {link(theorem.id)} ({theorem.standing}): {text(theorem.title)}",
                text(theorem.erratum.problem),
                f"**Correction.** {text(theorem.erratum.correction)}",
            ]
    return "\n\n".join(parts)


def table_page(ledger, link):
    def content(cell):
        claims = [f"{link(id)}: {text(ledger[id].title)}." for id in cell.by]
        examples = [f"**{name}**: {text(words)}" for name, (words, _) in cell.examples.items()]
        return "<br>".join(claims + examples)

    lines = ["| | MLP | Neural ODE |", "|---|---|---|"]
    for row in TABLE:
        kinds = " or ".join(dict.fromkeys(cell.kind for cell in row))
        lines.append(f"| {kinds} | {' | '.join(map(content, row))} |")
    checked = link("KK-Table-1")
    introduction = (
        "Which classes each architecture allows, after Table 1 of Kuehn and Kuntz. MLPs are taken "
        f"to have matrices of full rank. {checked} proves the kind and the class of every example."
    )
    return "\n".join(["# Table 1", "", introduction, "", *lines])


def entry(name, value):
    try:
        parameters = inspect.signature(value, annotation_format=Format.STRING).parameters.values()
    except TypeError, ValueError:
        parameters = ()
    shown = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "draw")]
    shown = [re.sub(r"<([\w.]+): .*>", r"\1", str(p)) for p in shown]  # an enum's name
    shown = [re.sub(r"=<.* at 0x.*>", "=…", p) for p in shown]  # an address would vary
    call = f"({', '.join(shown)})" if inspect.isfunction(value) else ""
    words = (inspect.getdoc(value) or "").partition(">>>")[0]
    return f"- `{name}{call}` {text(words)}".rstrip()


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
    modules = [symmorse.morse, symmorse.regions, symmorse.topology, symmorse.families]
    modules += [symmorse.decide, symmorse.conditions]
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


def pages(link=str):
    """By file name. `link` makes Markdown of an id: only the built manual has a page for each."""
    ledger = symmorse.ledger()
    made = {
        "api.md": api_page(),
        "ledger.md": ledger_page(ledger, link),
        "errata.md": errata_page(ledger, link),
        "table-1.md": table_page(ledger, link),
    }
    return {name: f"{MADE}\n\n{page}\n" for name, page in made.items()}


if __name__ == "__main__":
    for name, page in pages().items():
        (DOCS / name).write_text(page, "utf-8")
