r"""Unicode text and mathematics as ASCII that pdflatex prints rather than obeys.

Mathematics is written as it reads, in Unicode, with `_{…}` and `^{…}` where no script letter
exists. A backslash in it is a backslash: no command of the writer's reaches TeX.

>>> print(mathematics("∇Φᵀ = W̃₁σ′(a_{L−1})"))
\nabla \Phi ^{\top }=\tilde{W}_{1}\sigma {}'(a_{L-1})
"""

import re
import unicodedata
from itertools import groupby

DOCUMENT = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\begin{document}
BODY
\end{document}
"""

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau"
    "|upsilon|phi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Upsilon|Phi|Psi|Omega"
)
_COMMANDS = {
    "∂": "partial", "∇": "nabla", "∫": "int", "∑": "sum", "∏": "prod", "×": "times", "·": "cdot",
    "∘": "circ", "±": "pm", "∓": "mp", "÷": "div", "⊗": "otimes", "⊕": "oplus", "⊙": "odot",
    "≠": "ne", "≤": "le", "≥": "ge", "≈": "approx", "≡": "equiv", "≅": "cong", "~": "sim",
    "→": "to", "↦": "mapsto", "⇒": "Rightarrow", "⇔": "Leftrightarrow", "∞": "infty",
    "∈": "in", "∉": "notin", "⊂": "subset", "⊆": "subseteq", "⊃": "supset", "⊇": "supseteq",
    "∪": "cup", "∩": "cap", "⋃": "bigcup", "⋂": "bigcap", "∅": "emptyset", "∖": "setminus",
    "∀": "forall", "∃": "exists", "¬": "neg", "∧": "wedge", "∨": "vee", "⊥": "perp", "√": "surd",
    "⟨": "langle", "⟩": "rangle", "⌊": "lfloor", "⌋": "rfloor", "‖": "Vert", "ℓ": "ell",
    "…": "ldots", "⋯": "cdots", "\\": "backslash", "^": "wedge", "ᵀ": "top", "∎": "blacksquare",
}  # fmt: skip
_OTHERS = {"−": "-", "′": "{}'", "″": "{}''", "‴": "{}'''", "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}"}
_PUNCTUATION = {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''"}
_ACCENTS = {"\u0303": ("tilde", "~"), "\u0304": ("bar", "="), "\u0302": ("hat", "^")}
_ACCENTS |= {"\u0307": ("dot", "."), "\u0308": ("ddot", '"'), "\u0301": ("acute", "'")}
_FUNCTIONS = (
    "artanh|clip|leaky|sin|cos|tanh|cosh|sinh|tan|exp|log|det|rank|diag|tr|max|min|sup|inf|lim|ker|dim|im|span|sign"
    "|erf|relu|ReLU|elu|softplus|sigmoid|gelu|silu|mish|conv|int|cl|id"
)
_TOKEN = re.compile(
    rf"(?P<script>[_^](?:\{{[^{{}}]*\}}|[^\s{{]))"
    rf"|(?P<function>(?<![A-Za-z])(?:{_FUNCTIONS})(?![A-Za-z]))"
    r"|(?P<words>\s*\b(?:[A-Za-z]*[a-z]{3}[A-Za-z_]*|if|or|is|at|on|in)(?![A-Za-z])\s*)"
    r"|(?P<plain>.)",
    re.S,
)


def letter(name: str) -> str | None:
    """One Latin or Greek letter in math mode, from the letter itself or its English name."""
    if len(name) == 1 and name.isascii():
        return name if name.isalpha() else None
    if len(name) == 1:
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(name, ""))
        word = greek[2].replace("LAMDA", "LAMBDA") if greek else ""
        name = word.lower() if name.islower() else word.title()
    return "\\" + name if _GREEK.fullmatch(name) else None


def _script_of(character: str) -> str:
    """ "_" for a subscript letter, "^" for a superscript, and else nothing."""
    kind = unicodedata.decomposition(character).partition(" ")[0]
    return {"<sub>": "_", "<super>": "^"}.get(kind, "")


def _clusters(text: str) -> list[str]:
    """Characters, each with its accents. ≠ and its like stay whole."""
    parts = (c if c in _COMMANDS else unicodedata.normalize("NFD", c) for c in text)
    return re.findall(r".[\u0300-\u036f]*", "".join(parts), re.S)


def _symbol(cluster: str) -> str:
    base, accents = cluster[0], cluster[1:]
    if base in _COMMANDS:
        written = f"\\{_COMMANDS[base]} "
    elif base in "#$%&_{}":
        written = "\\" + base
    elif " " <= base <= "~" or base in _OTHERS:
        written = _OTHERS.get(base, base).replace(" ", "")
    else:
        written = f"{greek} " if (greek := letter(base)) else rf"\text{{(U+{ord(base):04X})}}"
    for accent in filter(_ACCENTS.__contains__, accents):
        written = rf"\{_ACCENTS[accent][0]}{{{written}}}"
    return written


def mathematics(text: str) -> str:
    """For TeX's math mode."""
    pieces: list[tuple[str, str]] = []
    for token in _TOKEN.finditer(text):
        match token.lastgroup:
            case "script":
                inner = token[0][2:-1] if token[0][1] == "{" else token[0][1]
                pieces.append((token[0][0], mathematics(inner)))
            case "function":
                pieces.append(("", rf"\operatorname{{{token[0]}}}"))
            case "words":
                pieces.append(("", rf"\text{{{escaped(token[0])}}}"))
            case _ if script := _script_of(character := token[0]):
                plain = character if character == "ᵀ" else unicodedata.normalize("NFKC", character)
                pieces.append((script, _symbol(plain)))
            case _ if unicodedata.combining(token[0]) and pieces and token[0] in _ACCENTS:
                pieces[-1] = pieces[-1][0], rf"\{_ACCENTS[token[0]][0]}{{{pieces[-1][1]}}}"
            case _:
                pieces.append(("", "".join(map(_symbol, _clusters(token[0])))))
    written, scripts = "", ""
    for script, run in groupby(pieces, lambda piece: piece[0]):
        inner = "".join(part for _, part in run)
        # TeX refuses a second script of one kind, and a script on nothing reads badly.
        is_bare = script in scripts or not written or (script == "^" and written.endswith("'"))
        written += f"{'{}' * is_bare}{script}{{{inner}}}" if script else inner
        scripts = (script if is_bare else scripts + script) if script else ""
    return written


def escaped(text: str) -> str:
    """For TeX's text mode."""

    def in_text(cluster: str) -> str | None:
        base, accents = cluster[0], cluster[1:]
        if base in "#$%&_{}":
            return "\\" + base
        if base == "^":
            return r"\^{}"
        if accents and base in "aeiouAEIOU" and accents in ("\u0308", "\u0301"):
            return rf"\{_ACCENTS[accents][1]}{{{base}}}"
        is_plain = " " <= base <= "~" and base not in "<>|\\~" and not accents
        return base if is_plain else " " if base == "\n" else _PUNCTUATION.get(base)

    runs = groupby(_clusters(text), lambda cluster: in_text(cluster) is not None)
    return "".join(
        "".join(in_text(cluster) or "" for cluster in run)
        if is_text
        else rf"\({mathematics(''.join(run))}\)"
        for is_text, run in runs
    )
