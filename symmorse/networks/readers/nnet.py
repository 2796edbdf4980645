"""Stanford's NNet text format: a header, then each layer's rows of weights and its biases."""

from fractions import Fraction
from io import StringIO
from itertools import pairwise
from pathlib import Path

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Vector, rational, vector
from symmorse.networks.domain import Box
from symmorse.networks.graph import Network
from symmorse.networks.layers import ActivationLike
from symmorse.networks.operations import Input, Node
from symmorse.networks.readers.entries import rescaled
from symmorse.networks.readers.folding import network_of
from symmorse.networks.readers.sources import TYPED, read_text


def read(path: Path, activation: ActivationLike = None) -> Network:
    return parse(read_text(path).decode("utf-8-sig", "replace"), activation)


def parse(text: str, activation: ActivationLike = None) -> Network:
    """The format names no activation: it is ReLU unless another is given."""
    lines = _Lines(text)
    depth, inputs, outputs, _ = lines.sizes("the counts of layers, inputs, outputs and neurons", 4)
    widths = lines.sizes("the layer sizes", depth + 1, may_repeat_last=True)
    if (widths[0], widths[-1]) != (inputs, outputs):
        raise InputError(
            f"{lines.place}: they run from {widths[0]} to {widths[-1]}, "
            f"but the line before gives {inputs} inputs and {outputs} outputs"
        )
    lines.take("the unused flag")
    domain = _domain(lines, inputs)
    means = lines.header("the means", inputs + 1)
    ranges = lines.header("the ranges", inputs + 1)
    if (any(means) or any(ranges)) and not (ranges and all(ranges)):
        raise InputError(f"{lines.place}: a range of 0 cannot normalise a value")

    layers = []
    for k, (n, m) in enumerate(pairwise(widths), 1):
        W = [lines.numbers(f"layer {k}, row {i + 1}", n) for i in range(m)]
        layers.append((W, [lines.numbers(f"layer {k}, bias {i + 1}", 1)[0] for i in range(m)]))
    lines.require_end()

    h: Node = Input(inputs)
    notes = [TYPED]
    means = means or (Fraction(0),) * (inputs + 1)
    if any(ranges):
        h = rescaled(rescaled(h, shift=[-m for m in means[:-1]]), [1 / r for r in ranges[:-1]])
    for W, b in layers[:-1]:
        h = h.dense(W, b, "relu" if activation is None else activation)
    h = h.dense(*layers[-1])
    if any(means) or any(size not in (0, 1) for size in ranges):
        h = rescaled(h, ranges[-1], means[-1])
        notes.append("The header's normalisation is folded into the first and last layers.")
    if domain:
        notes.append("The header's bounds are the domain; inputs are not clipped to them.")
    return network_of(h, notes, domain)


class _Lines:
    """The lines that hold data, each split at its commas."""

    def __init__(self, text: str) -> None:
        self.place = ""
        self._rest = (
            (number, [field.strip() for field in content.split(",")])
            for number, line in enumerate(StringIO(text, newline=None), 1)
            if (content := line.partition("//")[0].strip().rstrip(", \t"))
        )

    def take(self, meaning: str) -> list[str]:
        number, fields = next(self._rest, (None, []))
        if number is None:
            raise InputError(f"the file ends before {meaning}")
        self.place = f"line {number} ({meaning})"
        return fields

    def numbers(self, meaning: str, count: int) -> Vector:
        return self.convert(self.take(meaning), count)

    def header(self, meaning: str, count: int) -> Vector:
        """As `numbers`, but a lone zero stands for none."""
        fields = self.take(meaning)
        return () if self.is_lone_zero(fields) else self.convert(fields, count)

    def is_lone_zero(self, fields: list[str]) -> bool:
        with at(self.place):
            return len(fields) == 1 and rational(fields[0]) == 0

    def sizes(self, meaning: str, count: int, may_repeat_last: bool = False) -> list[int]:
        """Some published controllers repeat the last size, which the format's own reader skips."""
        fields = self.take(meaning)
        is_repeated = may_repeat_last and fields[count:] == fields[count - 1 : count]
        values = self.convert(fields[:count] if is_repeated else fields, count)
        for value in values:
            if value.denominator > 1 or not 0 < value < 2**31:
                raise InputError(f"{self.place}: {quoted(str(value)[:20])} is not a size")
        return list(map(int, values))

    def convert(self, fields: list[str], count: int) -> Vector:
        with at(self.place):
            if len(fields) != count:
                raise InputError(
                    f"expected {count} between commas, got {len(fields)} numbers: "
                    + quoted(",".join(fields[:20]))
                )
            return vector(fields)

    def require_end(self) -> None:
        if extra := next(self._rest, None):
            raise InputError(f"line {extra[0]}: {quoted(extra[1][0])} follows the last layer")


def _domain(lines: _Lines, inputs: int) -> Box | None:
    ends: list[Vector | None] = []
    for meaning, infinite in (("the lower bounds", "-inf"), ("the upper bounds", "inf")):
        fields = lines.take(meaning)
        if all(field.lower().removesuffix("inity").lstrip("+") == infinite for field in fields):
            ends.append(None)
        else:
            ends.append(() if lines.is_lone_zero(fields) else lines.convert(fields, inputs))
    lower, upper = ends
    if not any(lower or ()) and not any(upper or ()) and (lower is None) == (upper is None):
        return None
    with at(lines.place):
        if lower is None or upper is None:
            raise InputError("the domain must be a bounded box or the whole space")
        zeros = (Fraction(0),) * len(lower or upper)
        return Box(zip(lower or zeros, upper or zeros, strict=True))
