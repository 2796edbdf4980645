"""Claims about ranks, the architecture, the normal form and constancy."""

from collections.abc import Sequence
from itertools import pairwise
from operator import ne

from flint import arb, fmpq_mat

from symmorse.certificates.checker import reading
from symmorse.certificates.checker.cells import cells, essential
from symmorse.certificates.checker.claim import (
    CLASS,
    CONSTANT,
    Claim,
    Implied,
    Known,
    Subject,
    exactly,
    require_equal,
)
from symmorse.certificates.checker.derivatives import enclose, exact_jet
from symmorse.certificates.checker.network import (
    Flow,
    Layer,
    Network,
    identity,
    product,
    rank,
    read_layers,
    samples,
)
from symmorse.certificates.checker.outcomes import (
    Clock,
    FalseClaimError,
    UndecidedError,
    UnsupportedError,
)
from symmorse.certificates.checker.reading import Fields, list_of
from symmorse.certificates.checker.segments import outputs_at


def _joined(numbers: Sequence[int], separator: str = ", ") -> str:
    return separator.join(map(str, numbers))


class Ranks(Claim):
    kind = "ranks"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.layers = subject.layered.layers
        self.ranks = fields.take("ranks", list_of(reading.count, len(self.layers)))
        sizes = ", ".join(f"{layer.outputs}×{layer.inputs}" for layer in self.layers)
        self.statement = f"the weight matrices ({sizes}) have ranks {_joined(self.ranks)}"

    def check(self, known: Known) -> None:
        for number, (layer, claimed) in enumerate(zip(self.layers, self.ranks, strict=True), 1):
            known.clock.tick()
            require_equal(claimed, layer.rank, f"the rank of layer {number}")


class Architecture(Claim):
    kind = "architecture"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.layered
        names = ["non-augmented", "augmented", "bottleneck", "degenerate"]
        self.name = fields.take("architecture", reading.one_of(names))
        self.statement = f"the architecture is {self.name}"

    def check(self, known: Known) -> None:
        require_equal(self.name, self._actual(), "it")

    def _actual(self) -> str:
        if isinstance(self.network, Flow):
            if not all(layer.has_full_rank for layer in self.network.layers):
                return "degenerate"
            widths = [self.network.layers[0].inputs, self.network.layers[0].outputs]
        else:
            widths = self.network.widths
        widenings = [after > before for before, after in pairwise(widths) if after != before]
        if not any(widenings):
            return "non-augmented"
        return "bottleneck" if (False, True) in pairwise(widenings) else "augmented"


def normal_widths(network: Network) -> list[int] | None:
    """Where W̃ₗ or Wₗ₊₁ is deficient, the width between them drops to the rank of their product.

    None if a width drops to zero, which makes the network constant.
    """
    first, blocks = network.layers[0], network.blocks
    widths = [first.inputs if first.has_full_rank else first.rank]
    for (inner, outer), following in zip(blocks, [*(b[0] for b in blocks[1:]), None], strict=True):
        between = [layer for layer in (outer, following) if layer]
        if all(layer.has_full_rank for layer in between):
            width = (outer or inner).outputs
        else:
            width = rank(product(following.W, outer.W)) if following and outer else between[0].rank
        widths += [inner.outputs, width]
    return None if 0 in widths else widths


def _links(layers: Sequence[Layer], clock: Clock) -> list[Layer]:
    """The affine maps before, between and after the activations. They determine the network."""
    merged: list[Layer] = []
    for layer in layers:
        clock.tick()
        is_open = merged and not merged[-1].activations
        merged.append(layer.after(merged.pop()) if is_open else layer)
    size = merged[-1].outputs
    return [*merged, Layer(identity(size), fmpq_mat(size, 1))] if merged[-1].activations else merged


class NormalForm(Claim):
    """With `layers`, the factors are checked too: coordinates, the normal form, a read-out."""

    kind = "normal_form"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.chosen
        self.widths = fields.optional("widths", list_of(reading.count))
        self.layers = fields.optional("layers", read_layers)
        self.statement = f"{subject.name} has no normal form, as a link between activations is zero"
        if self.widths is not None:
            self.statement = (
                f"the normal form of {subject.name} has widths {_joined(self.widths, '-')}"
            )
        if self.layers:
            self.statement += ", and the listed matrices of full rank give the same map"

    def check(self, known: Known) -> None:
        require_equal(self.widths, normal_widths(self.network), "the widths")
        if self.layers is None:
            return
        if [layer.outputs for layer in self.layers[:-1]] != self.widths:
            raise UnsupportedError("the listed layers have other widths")
        if not all(layer.has_full_rank for layer in self.layers):
            raise FalseClaimError("a listed matrix is deficient")
        if _links(self.layers, known.clock) != _links(self.network.layers, known.clock):
            raise UnsupportedError("the listed layers compose to other affine maps")


class Constancy(Claim):
    kind = "constant"

    def __init__(self, fields: Fields, subject: Subject) -> None:
        self.network = subject.chosen
        self.is_constant = fields.take("constant", reading.flag)
        verb = "is" if self.is_constant else "is not"
        self.statement = f"{subject.name} {verb} constant {subject.place}"

    def check(self, known: Known) -> None:
        if self._decide(known) != self.is_constant:
            raise FalseClaimError("it takes two values" if self.is_constant else "it is constant")
        if self.is_constant:
            if not self._is_defined_throughout(known):
                raise UndecidedError("a formula may be undefined on a part of the domain")
            known.has_degenerate_point = True

    def implies(self) -> Implied:
        if self.is_constant:
            return {CONSTANT: exactly(True), CLASS: exactly(3)}
        return {CONSTANT: exactly(False)}

    def _decide(self, known: Known) -> bool:
        has_no_critical_point = known.has_no_others and not known.points
        if has_no_critical_point or known.points or len(dict(known.class_points)) > 1:
            return False
        if normal_widths(self.network) is None:
            return True
        if self._takes_two_values(known):
            return False
        if self.network.is_piecewise_linear:
            maps = (rows for _, rows in cells(essential(self.network), known.clock))
            return not any(any(row[1:]) for rows in maps for row in rows)
        for row in identity(self.network.outputs).tolist():
            output = self.network.then(fmpq_mat([row]))
            if any(slope != 0 for slope in exact_jet(output, None, 1, known.clock).gradient):
                raise UndecidedError("no two values differ, but no identity makes it constant")
        return True

    def _is_defined_throughout(self, known: Known) -> bool:
        if self.network.is_total or not self.network.domain:
            return self.network.is_total
        box = [arb(low).union(arb(high)) for low, high in self.network.domain]
        return all(map(arb.is_finite, enclose(self.network, box, 0, known.clock).values))

    def _takes_two_values(self, known: Known) -> bool:
        values = (outputs_at(self.network, x, known.clock) for x in samples(self.network))
        first = next(values)
        return any(any(map(ne, first, other, strict=True)) for other in values)
