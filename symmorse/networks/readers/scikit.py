"""scikit-learn's MLPClassifier and MLPRegressor, alone or after scalers in a Pipeline."""

from collections.abc import Callable
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.networks.graph import Network
from symmorse.networks.readers.algebra import add, divide, matmul, multiply, subtract
from symmorse.networks.readers.functions import MULTILABEL, PLAIN, without_softmax
from symmorse.networks.readers.sources import STORED
from symmorse.networks.readers.tensors import Tensor


def is_estimator(source: Any) -> bool:
    return hasattr(source, "get_params") and hasattr(source, "fit")


def from_estimator(estimator: Any) -> Network:
    *steps, (_, model) = getattr(estimator, "steps", [("", estimator)])
    if not hasattr(model, "hidden_layer_sizes"):
        raise InputError(f"expected an MLPClassifier or MLPRegressor, got {type(model).__name__}")
    if not hasattr(model, "coefs_"):
        raise InputError(f"the {type(model).__name__} is not fitted; call fit first")
    if model.out_activation_ == "logistic" and model.n_outputs_ > 1:
        raise InputError(
            f"{MULTILABEL}, such as MLP.of([W.T for W in model.coefs_], model.intercepts_, "
            '"relu").then([[1, 0, …]])'
        )
    steps = [(name, step) for name, step in steps if step not in (None, "passthrough")]
    for name, step in steps:  # first, since a step that cannot be read may change the width
        with at(f"step {quoted(name)}"):
            _require_scaler(step)
    h = Tensor.input([len(model.coefs_[0])], notes=[STORED])
    for name, step in steps:
        with at(f"step {quoted(name)}"):
            h = SCALERS[type(step).__name__](h, step)
    activations = [model.activation] * (len(model.coefs_) - 1) + [model.out_activation_]
    layers = zip(model.coefs_, model.intercepts_, activations, strict=True)
    for number, (W, b, activation) in enumerate(layers, 1):
        with at(f"layer {number}"):
            h = add(matmul(h, W), b)
            if activation == "softmax":
                h = without_softmax(h, [0], "softmax")
            elif activation != "identity":
                h = PLAIN["sigmoid" if activation == "logistic" else activation](h)
            elif number < len(activations):
                h = h.apply(activation)
    if hasattr(model, "classes_"):
        classes = model.classes_.tolist()
        h = h.noting(
            f"The output is the probability p of class {quoted(classes[-1])}; the other has 1 − p."
            if h.node.size == 1
            else f"The outputs stand for the classes {quoted(classes, 200)}, in that order."
        )
    return h.network()


def _require_scaler(step: Any) -> None:
    kind = type(step).__name__
    if kind not in SCALERS or getattr(step, "clip", False):
        raise InputError(f"{kind} cannot be read; a StandardScaler or unclipped MinMaxScaler can")
    if not hasattr(step, "scale_"):
        raise InputError(f"the {kind} is not fitted; call fit first")


def _standardised(x: Tensor, scaler: Any) -> Tensor:
    centred = subtract(x, scaler.mean_) if scaler.with_mean else x
    return divide(centred, scaler.scale_) if scaler.with_std else centred


SCALERS: dict[str, Callable[[Tensor, Any], Tensor]] = {
    "StandardScaler": _standardised,
    "MinMaxScaler": lambda x, scaler: add(multiply(x, scaler.scale_), scaler.min_),
}
