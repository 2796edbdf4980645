"""MkDocs hook: the README, a page per statement, and the lessons with their outputs."""

import io
import re
import sys
import tempfile
from html import escape
from pathlib import Path

import nbclient
import nbformat
from latex2mathml.converter import convert
from mkdocs.structure.files import File

import symmorse
from symmorse.report.html import fragment
from symmorse.report.outline import Outline, outline_of
from symmorse.report.plots import write_picture

sys.path.append(str(Path(__file__).parent))
from reference import DOCS, pages, text


def html_block(markup):
    """On one line, so that Markdown leaves it whole."""
    return re.sub(r"\s*\n\s*", " ", markup).strip()


def theorem_page(theorem, ledger):
    statement, checks = outline_of(theorem), outline_of(symmorse.reproduce(theorem))
    steps = [section for section in checks.sections[1:] if section not in statement.sections]
    leans = ", ".join(f"[{t.id}]({t.id}.md)" for t in ledger.false_supports(theorem))
    parts = [
        f"# {text(statement.title)}",
        html_block(fragment(Outline("", statement.answer, statement.sections))),
        f"Its printed proof leans on a false statement: {leans}." if leans else "",
        f"## `symmorse reproduce {theorem.id}`" if steps else "",
        html_block(fragment(Outline("", [], steps))),
    ]
    return "\n\n".join(parts)


def typeset(markdown):
    def mathml(match):
        markup = convert(match[2], display="block" if len(match[1]) == 2 else "inline")
        return re.sub(r"[*_|\[\]]", lambda sign: f"&#{ord(sign[0])};", markup)

    return re.sub(r"(\$\$?)([^$]+)\1", mathml, markdown)


def output_block(output):
    data = output.get("data", {})
    if "text/html" in data:
        return html_block(data["text/html"])
    if "image/png" in data:
        return f'<img src="data:image/png;base64,{data["image/png"].strip()}" alt="The picture">'
    return f"<pre>{escape(data.get('text/plain') or output.get('text', ''))}</pre>"


def lesson_page(path):
    notebook, parts = nbformat.read(path, as_version=4), []
    with tempfile.TemporaryDirectory() as folder:
        nbclient.execute(notebook, cwd=folder)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(typeset(cell.source))
        else:
            parts += [f"```python\n{cell.source}\n```", *map(output_block, cell.outputs)]
    return "\n\n".join([*parts, f'<a href="{path.name}" download>Download this notebook</a>'])


def on_files(files, config):
    ledger, picture = symmorse.ledger(), io.BytesIO()
    write_picture(ledger, picture, "svg")
    made = {
        "index.md": (DOCS.parent / "README.md").read_text("utf-8").replace("](docs/", "]("),
        **pages(lambda name: f"[{name}](theorems/{name}.md)"),
        "dependencies.svg": picture.getvalue(),
        **{f"theorems/{theorem.id}.md": theorem_page(theorem, ledger) for theorem in ledger},
        **{f"lessons/{path.stem}.md": lesson_page(path) for path in DOCS.glob("lessons/*.ipynb")},
    }
    made["ledger.md"] += "\n![What each proof uses](dependencies.svg)\n"
    for name, content in made.items():
        if old := files.get_file_from_path(name):
            files.remove(old)
        files.append(File.generated(config, name, content=content))
    return files


def on_page_markdown(markdown, **_):
    return markdown.replace(".ipynb)", ".md)")
