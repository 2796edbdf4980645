"""ONNX files: loading the model and following its graph from the input to the output."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from symmorse.errors import InputError, at, quoted
from symmorse.networks.graph import Network
from symmorse.networks.readers.entries import Entries
from symmorse.networks.readers.functions import COMPUTED
from symmorse.networks.readers.onnx_messages import FLOAT_TYPES, Decoder, read_model
from symmorse.networks.readers.onnx_operators import EITHER, Label, evaluate
from symmorse.networks.readers.onnx_shapes import Step
from symmorse.networks.readers.patterns import coefficients
from symmorse.networks.readers.sources import STORED
from symmorse.networks.readers.tensors import MixesSamples, Tensor, numbered

STANDARD_DOMAINS = ("", "ai.onnx")
CONVERSIONS = ("Cast", "Scaler", "Shape")
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
"""What NumPy raises for shapes, types and attributes that break the specification."""


def read(path: Path) -> Network:
    model = read_model(path)
    if not model.graph.output:
        raise InputError("has no graph with an output; it may be cut short")
    with np.errstate(all="ignore"):
        return _Graph(model, path.parent).network()


class _Graph:
    def __init__(self, model: Any, folder: Path) -> None:
        self.graph = model.graph
        self.decoder = Decoder(folder)
        self.notes: list[str] = []
        versions = [
            entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS
        ]
        if not versions and model.ir_version >= 3:
            raise InputError("names no operator set; it may be cut short")
        self.opset = max(versions, default=1)
        self.needed = {output.name for output in self.graph.output}
        self.nodes: list[tuple[int, Any]] = []
        for number, node in reversed(list(enumerate(self.graph.node, 1))):
            if not self.needed.isdisjoint(node.output):
                self.nodes.append((number, node))
                self.needed.update(filter(None, node.input))
        self.nodes.reverse()

    def network(self) -> Network:
        """A fixed first axis is a batch if the graph treats its entries alike and apart."""
        name, shape = self._input()
        if len(shape) > 1 and shape[0] > 1:
            note = f"The first axis of the input, of size {shape[0]}, is read as a batch."
            with suppress(MixesSamples):
                return self._follow(name, Tensor.input(shape, shape[0], [STORED, note]))
        with at(f"input {quoted(name)}"):
            data = Tensor.input(shape, notes=[STORED])
        return self._follow(name, data)

    @cached_property
    def constants(self) -> dict[str, Any]:
        constants = {}
        for tensor in self.graph.initializer:
            if tensor.name in self.needed:
                with at(f"initializer {quoted(tensor.name)}"):
                    constants[tensor.name] = self.decoder.tensor(tensor)
        return constants

    def _input(self) -> tuple[str, tuple[int, ...]]:
        used = [v for v in self.graph.input if v.name in self.needed - self.constants.keys()]
        if len(used) != 1:
            raise InputError(f"needs exactly one input, got {quoted([v.name for v in used])}")
        tensor = used[0].type.tensor_type
        self._require_no_integer_division(used[0].name, tensor.elem_type)
        sizes = [axis.dim_value for axis in tensor.shape.dim]
        if not tensor.HasField("shape") or sum(size <= 0 for size in sizes) > 1:
            shape = [size if size > 0 else "?" for size in sizes]
            raise InputError(
                f"input {quoted(used[0].name)}: only the batch axis may be of unknown size, "
                f"got the shape {quoted(shape)}"
            )
        return used[0].name, tuple(max(size, 1) for size in sizes)

    def _require_no_integer_division(self, name: str, kind: int) -> None:
        integers = set() if kind in FLOAT_TYPES else {name}
        for _, node in self.nodes:
            if node.op_type not in CONVERSIONS and not integers.isdisjoint(node.input):
                if node.op_type in ("Div", "ReduceMean", "Pow"):
                    raise InputError(
                        f"node {quoted(node.name)}: computes in integers, which rounds"
                    )
                integers.update(node.output)

    def _follow(self, name: str, data: Tensor) -> Network:
        values = {**self.constants, "": None, name: data}
        last_uses = {edge: number for number, node in self.nodes for edge in node.input if edge}
        outputs = [output.name for output in self.graph.output]
        for number, node in self.nodes:
            label = quoted(node.name or node.output[0])
            with at(f"node {label} ({quoted(node.op_type)[1:-1]}, number {number})"):
                values |= self._evaluate(node, values)
            for edge in set(node.input).difference(outputs):
                if last_uses.get(edge) == number:
                    del values[edge]
        return _result({name: values.get(name) for name in outputs}, self.notes)

    def _evaluate(self, node: Any, values: dict[str, Any]) -> dict[str, Any]:
        for edge in node.input:
            if edge not in values:
                raise InputError(f"its input {quoted(edge)} is not defined before it")
        domain = "" if node.domain in STANDARD_DOMAINS else f"{node.domain}."
        try:
            attributes = {given.name: self.decoder.attribute(given) for given in node.attribute}
            count = len(node.output) if node.op_type == "Split" else sum(map(bool, node.output))
            step = Step(domain + node.op_type, attributes, self.opset, count)
            result = evaluate(step, [values[edge] for edge in node.input])
        except InputError:
            raise
        except MALFORMED as error:
            raise InputError(
                f"has invalid inputs or attributes: {quoted(str(error), 120)}"
            ) from None
        results = result if isinstance(result, tuple) else (result,)
        if not self.needed.isdisjoint(node.output[len(results) :]):
            raise InputError("only its first output can be read, but another is in use")
        is_float = isinstance(result, np.ndarray) and result.dtype.kind == "f"
        if is_float and step.operator not in (*EITHER, "Constant", "ConstantOfShape", "Cast"):
            self.notes = [COMPUTED]
        return {edge: value for edge, value in zip(node.output, results, strict=False) if edge}


def _result(outputs: dict[str, Any], notes: list[str]) -> Network:
    """The scores. Their label, or their softmax, is the same network."""
    scores = [value for value in outputs.values() if isinstance(value, Tensor)]
    labelled = [value.scores for value in outputs.values() if isinstance(value, Label)]
    if not scores:
        note = "The final choice of a label is dropped, so the outputs are the scores."
        labelled = [tensor.noting(note) for tensor in labelled]
    networks = [_probability(tensor).noting(*notes).network() for tensor in (*scores, *labelled)]
    if not networks or any(network != networks[0] for network in networks[1:]):
        raise InputError(
            "needs one output that depends on the input, alone or with its softmax or label; "
            f"got {quoted(list(outputs))}"
        )
    return max(networks, key=lambda network: len(network.notes))


def _probability(scores: Tensor) -> Tensor:
    """[1 − p, p], which scikit-learn's binary classifiers output, is read as p."""
    pair = scores.flat()
    if [source.size for source in pair.sources] != [1, 1] or not isinstance(pair, Entries):
        return scores
    other, p = pair.sources
    if pair.is_move and pair.order.tolist() == [0, 1] and coefficients(other, p) == [1, -1]:
        note = "The outputs [1 − p, p] of a binary classifier are read as the scalar p."
        return Tensor(p, numbered([1]), scores.notes).noting(note)
    return scores
