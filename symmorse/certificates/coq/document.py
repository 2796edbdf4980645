"""A Coq file in the making. Only numbers and fixed words of ours ever reach it."""

from collections.abc import Iterable
from importlib.resources import files
from math import lcm

from flint import fmpq

from symmorse.certificates.checker.claim import Subject
from symmorse.certificates.checker.network import Box, Layer, Network
from symmorse.certificates.checker.outcomes import UndecidedError
from symmorse.certificates.coq.activations import in_coq

LIBRARY = (
    *("networks", "derivatives", "ranks", "pyramids", "intervals", "curves"),
    *("classes", "smooth_classes", "linear_classes"),
)
MOST_BITS = 500_000
"""In the weights of a file. Coq reads a number bit by bit."""


def listed(items: Iterable[object], separator: str = "; ") -> str:
    return f"[{separator.join(map(str, items))}]"


def real(value: fmpq | int) -> str:
    """A decimal where that is exact and short, else a fraction."""
    exact = fmpq(value)
    digits = next((k for k in range(40) if (exact * 10**k).q == 1), None)
    if digits is None:
        return f"{exact.p} / {exact.q}"
    text = str(abs((exact * 10**digits).p)).zfill(digits + 1)
    return "-" * (exact < 0) + (f"{text[:-digits]}.{text[-digits:]}" if digits else text)


def argument(value: fmpq) -> str:
    text = real(value)
    return f"({text})" if "/" in text or "-" in text else text


def rational(value: fmpq) -> str:
    return f"({value.p} # {value.q})"


def sides(box: Box) -> str:
    return listed(f"({rational(low)}, {rational(high)})" for low, high in box)


def variables(count: int) -> list[str]:
    return [f"x{i + 1}" for i in range(count)]


def in_box(box: Box, sign: str) -> list[str]:
    pairs = zip(variables(len(box)), box, strict=True)
    return [f"{real(low)} {sign} {x} {sign} {real(high)}" for x, (low, high) in pairs]


def denominator(layer: Layer) -> fmpq:
    return fmpq(lcm(*{int(entry.q) for entry in (*layer.W.entries(), *layer.b.entries())}))


def layer_text(layer: Layer, indent: str = "  ") -> str:
    scale = denominator(layer)
    neurons = (
        f"\n{indent}Neuron {in_coq(sigma)} {listed(w * scale for w in row)}%Z ({b * scale})"
        for sigma, row, b in zip(layer.sigmas, layer.rows, layer.b.entries(), strict=True)
    )
    return f"Layer {scale} {listed(neurons, ';')}"


class Document:
    """Each method that returns a name defines it on first use."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._library = {"networks"}
        self._definitions: dict[str, str] = {}
        self._proofs: dict[str, None] = {}
        self._bits = 0

    def layer(self, name: str, layer: Layer) -> str:
        if name not in self._definitions:
            size = layer.outputs * (layer.inputs + 1)
            if size < MOST_BITS:
                integers = (layer.W * denominator(layer)).entries()
                size += sum(entry.height_bits() for entry in integers)
            if self._bits + size > MOST_BITS:
                raise UndecidedError("the network is too large for Coq")
            self._definitions[name] = f"Definition {name} := {layer_text(layer)}."
            self._bits += size
        return name

    def network(self) -> str:
        layers = enumerate(self.subject.layered.layers, 1)
        names = [self.layer(f"layer{k}", layer) for k, layer in layers]
        self._definitions.setdefault("network", f"Definition network := {listed(names)}.")
        return "network"

    def scalar(self) -> str:
        return self._derived("scalar", self.subject.scalar, [self._chosen()])

    def classifier(self) -> str:
        level, chosen = self.subject.level, self._chosen()
        outputs = [] if level is None else [real(level), chosen]
        return self._derived("classifier", self.subject.classifier, outputs)

    def _chosen(self) -> str:
        indices = self.subject.output if self.subject.layered.layers[-1].outputs > 1 else None
        return " - ".join(f"run network x {k}%nat" for k in indices or [0])

    def _derived(self, name: str, derived: Network, outputs: list[str]) -> str:
        """The network with another end, and a proof that its outputs are these."""
        self.network()
        given = self.subject.layered.layers
        if derived.layers == given:
            return "network"
        shared = len(derived.layers) - 1
        names = [f"layer{k + 1}" for k in range(len(given))]
        front, end = listed(names[:shared]), self.layer(f"{name}_end", derived.layers[-1])
        equations = " /\\\n  ".join(f"run {name} x {k}%nat = {y}" for k, y in enumerate(outputs))
        self._definitions[name] = f"""\
Definition {name} := {listed([*names[:shared], end])}.

Theorem {name}_outputs x :
  {equations}.
Proof.
  change {name} with ({front} ++ [{end}]).
  change network with ({front} ++ {listed(names[shared:])}).
  rewrite !run_app. generalize (run {front} x). intro h. write_out. lra.
Qed."""
        return name

    def add(self, library: Iterable[str], *paragraphs: str) -> None:
        """A paragraph that several theorems share is written once."""
        self._library.update(library)
        self._proofs.update(dict.fromkeys(paragraphs))

    def text(self, summary: Iterable[str]) -> str:
        folder = files(__package__) / "library"
        used = [part for part in LIBRARY if part in self._library]
        paragraphs = [
            "(** " + "\n    ".join(summary) + " *)",
            *((folder / f"{part}.v").read_text(encoding="utf-8").strip() for part in used),
            "(** * The network *)",
            *self._definitions.values(),
            "(** * The claims *)",
            *self._proofs,
        ]
        return "\n\n".join(paragraphs) + "\n"
