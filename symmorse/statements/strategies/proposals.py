"""Designs at random, from the ordinary to the unusual, for the hypotheses to choose from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from random import Random
from typing import Any

from symmorse.networks import MLP, Activation, Graph, NeuralODE, activation
from symmorse.networks.catalogue import NAMED
from symmorse.statements.strategies.designs import Biases, Design, Field, Form, Pattern, Scope
from symmorse.statements.strategies.specimens import Specimen


def _activations(*descriptions: object) -> tuple[Activation, ...]:
    return tuple(map(activation, descriptions))


def _is_a_width(value: object) -> bool:
    return type(value) is int and 0 < value <= 64


def _leaky(alpha: str) -> dict[str, str]:
    return {"name": "leaky_relu", "alpha": alpha}


OF_FUNCTIONS = ("tanh", "softplus", "sigmoid")
OF_CLASSIFIERS = ("relu", _leaky("1/2"), "relu", _leaky("1/4"), "relu", _leaky("1/10"), "tanh")
UNUSUAL = (
    *("tanh", "softplus", "sigmoid", "relu", "leaky_relu", "elu", "elu", "identity"),
    *("gelu", "silu", "mish", "sin", "cos", "square", {"expr": "t**3"}, {"expr": "t**3"}),
    *(_leaky("-1"), _leaky("-1"), _leaky("2"), {"name": "elu", "alpha": 4}),
)
THIN = (Fraction(-1, 8), Fraction(1, 8))
BOXES = (((-1, 1),), ((-2, 2),), ((-4, 4),), ((0, 1),), ((-4, 4), THIN), ((-4, 4), (-1, 1)))
FIELDS = (*[Field.SHEAR] * 4, *[Field.TRIANGULAR] * 3, *Field)
UNRESTRICTED: list[tuple[str, Any]] = [
    ("pattern", Pattern.ANY),
    ("biases", Biases.ANY),
    ("bound", None),
    ("deficient", None),
]
TRAITS = tuple(trait.name for trait in fields(Design))


@dataclass(frozen=True)
class Shape:
    """What the caller of a search fixes. With either, networks are plain chains on all of Rⁿ."""

    widths: tuple[int, ...] = ()
    activations: tuple[Activation, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.widths or self.activations)

    def imposed_on(self, design: Design, random: Random) -> Design:
        if self.widths:
            inputs, *hidden, outputs = self.widths
            states = hidden[0] if design.form == Form.FLOW else None
            design = replace(
                design, inputs=inputs, hidden=tuple(hidden), outputs=outputs, states=states
            )
        if self.activations and not set(design.palette) <= set(self.activations):
            palette = random.choices(self.activations, k=len(design.palette))
            design = replace(design, palette=tuple(palette))
        form = Form.DENSE if design.form in (Form.BLOCKS, Form.ACTIVATED) else design.form
        return replace(design, form=form, box=None) if self else design

    def keeps(self, specimen: Specimen, simpler: Specimen) -> bool:
        """Whether a simplification leaves alone what is fixed."""
        pairs = list(zip(specimen.layers, simpler.layers, strict=True))
        if self.widths and any(old.W.shape != new.W.shape for old, new in pairs):
            return False
        used = {sigma for layer in simpler.layers for sigma in layer.activations or ()}
        return not self.activations or used <= set(self.activations)


class Proposals:
    """`mentioned` are values from the hypotheses, among which may be widths and activations."""

    def __init__(
        self, kinds: Sequence[type], shape: Shape, mentioned: Sequence[Any], random: Random
    ) -> None:
        self.kinds, self.shape, self.random = kinds, shape, random
        lists = [tuple(value) for value in mentioned if isinstance(value, tuple | list)]
        self.hints = [w for w in lists if len(w) > 2 and all(map(_is_a_width, w))]
        words = (word for values in [mentioned, *lists] for word in values if type(word) is str)
        self.named = [NAMED[word] for word in words if word in NAMED]
        self.unusual = _activations(*UNUSUAL)
        self.ordinary = {True: _activations(*OF_FUNCTIONS), False: _activations(*OF_CLASSIFIERS)}

    def fresh(self, boldness: float) -> Design:
        """At boldness 0 it is small and ordinary, and at 1 a few of its traits are not."""
        random, pick = self.random, self.random.choice

        def rarely[T](chance: float, options: Sequence[T], usual: T) -> T:
            return pick(options) if random.random() < chance * boldness else usual

        kind = pick(self.kinds)
        inputs = rarely(0.2, [3, 3, 3, 4, 5], pick([1, 2]))
        outputs = rarely(0.15, [3, 3, 4], pick([1, 1, 2]))
        if kind is MLP:
            form = rarely(0.25, [Form.BLOCKS, Form.BLOCKS, Form.ACTIVATED], Form.DENSE)
        else:
            form = Form.RESIDUAL if kind is Graph else Form.FLOW
        depth = 3 if form == Form.BLOCKS else rarely(0.45, [2, 2, 2, 2, 3, 3, 4], 1)
        hidden = [rarely(0.3, [4, 4, 4, 5, 5, 6, 8], pick([1, 2, 2, 3, 3])) for _ in range(depth)]
        alike = [sorted(hidden, reverse=True), hidden[:1] * depth, [inputs] * depth]
        hidden = rarely(0.3, alike, hidden)
        if form == Form.BLOCKS and random.random() < 0.5:  # a wide layer between two blocks
            hidden[1] = max(hidden) + 1
        states = rarely(0.4, [inputs + 1, inputs + 1, max(1, inputs - 1), inputs + 2], None)
        if kind is NeuralODE:
            states = rarely(0.2, [1, 2, 3, 4], pick([inputs, inputs + 1, inputs + 1]))
        if self.hints and random.random() < 0.5:
            inputs, *hidden, outputs = pick(self.hints)
            states = hidden[0] if kind is NeuralODE else None
        ordinary = self.ordinary[outputs == 1 or kind is NeuralODE]
        ordinary = tuple(self.named) if self.named and random.random() < 0.5 else ordinary
        colours = rarely(0.25, [2], 1)
        design = Design(
            inputs,
            tuple(hidden),
            outputs,
            palette=tuple(rarely(0.3, self.unusual, pick(ordinary)) for _ in range(colours)),
            is_mixed=random.random() < 0.5,
            form=form,
            states=states,
            pattern=rarely(0.3, [*Pattern, Pattern.NONNEGATIVE, Pattern.NONNEGATIVE], Pattern.ANY),
            scope=pick([*Scope, Scope.ALL]),
            bound=rarely(0.15, [1, 1, 1 / 2, 1 / 4, 2], None),
            biases=rarely(0.25, [*Biases, Biases.ZERO, Biases.ZERO], Biases.ANY),
            # Mending the ranks would undo a product that cancels.
            full_rank=form != Form.BLOCKS and rarely(0.25, [False], True),
            deficient=rarely(0.2, range(6), None),
            box=rarely(0.4, BOXES, None),
            field=rarely(1, FIELDS, pick([Field.SHEAR, Field.TRIANGULAR])),
        )
        return self.shape.imposed_on(design, random)

    def near(self, design: Design, boldness: float) -> Design:
        """The design with a few traits of a fresh one, which is of the same kind of network."""
        other = self.fresh(boldness)
        traits = self.random.sample(TRAITS, self.random.choice([1, 3, 5]))
        traits.append(
            self.random.choice(
                ["hidden", "hidden", "palette", "inputs", "outputs", "states", "box"]
            )
        )
        if self.random.random() < 0.5:  # or else restrictions would pile up that nothing asks for
            design = replace(design, **dict(self.random.sample(UNRESTRICTED, 3)))
        if {design.form, other.form} & {Form.RESIDUAL, Form.FLOW}:
            traits = [trait for trait in traits if trait != "form"]
        return replace(design, **{trait: getattr(other, trait) for trait in traits})

    def plainer(self, design: Design) -> Design:
        """The design with some neurons, layers or inputs fewer, and some traits ordinary."""
        pick = self.random.choice
        ordinary = replace(self.fresh(boldness=0), palette=(pick(self._ordinary_for(design)),))
        hidden = design.hidden[: pick([1, 2, None])]
        traits = self.random.sample(["palette", "pattern", "bound", "deficient", "box", "field"], 3)
        plainer = replace(
            design,
            inputs=pick([1, max(1, design.inputs - 1), design.inputs]),
            hidden=tuple(max(1, width - pick([0, 0, 1, 2])) for width in hidden),
            outputs=min(design.outputs, pick([2, design.outputs])),
            states=design.states and max(1, design.states - pick([0, 1])),
            **{trait: getattr(ordinary, trait) for trait in traits},
        )
        return self.shape.imposed_on(plainer, self.random)

    def _ordinary_for(self, design: Design) -> tuple[Activation, ...]:
        return self.ordinary[design.outputs == 1 or design.form == Form.FLOW]

    def oddity(self, design: Design) -> tuple[bool, int, bool]:
        """Smaller for a design that makes a more telling witness."""
        usual = set(self._ordinary_for(design))
        return not usual.issuperset(design.palette), design.size, design.box is not None
