"""Reading networks from files and live models, and writing them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from symmorse.errors import InputError, at, quoted
from symmorse.exact import Number
from symmorse.files import PathLike, write_text
from symmorse.networks.graph import Network
from symmorse.networks.layers import ActivationLike
from symmorse.networks.readers import json_format, nnet, pytorch, scikit, state_dicts
from symmorse.networks.readers.json_format import from_data
from symmorse.networks.readers.json_writing import to_data, to_text
from symmorse.networks.readers.sources import is_gzipped, within_text_limits
from symmorse.runtime import isolated

__all__ = ["from_data", "load", "save", "to_data"]

FORMATS = {
    ".json": "JSON",
    "": "JSON",
    ".onnx": "ONNX",
    ".nnet": "NNet",
    ".safetensors": "safetensors",
    ".npz": "npz",
}
PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".joblib", ".ckpt", ".bin")


@isolated()
def load(
    source: Any,
    activation: ActivationLike = None,
    *,
    inputs: int | Sequence[int] | None = None,
    times: Sequence[Number] | None = None,
) -> Network:
    """Read a path, a dictionary in the file format, a state dict, or a live model.

    A live model is a PyTorch module or a scikit-learn MLP; a Network is returned as it is.
    `activation` is for sources that name none: state dicts, safetensors, npz and NNet.

    For a PyTorch module, `inputs` is the width or shape of one sample, if that cannot be found by
    trying. With `times`, a start and an end, the module is a field, and its flow is read.
    """
    if pytorch.is_module(source):
        _refuse(activation)
        with at("PyTorch module"):
            return pytorch.from_module(source, inputs, times)
    if inputs is not None or times is not None:
        raise InputError("inputs and times are only for PyTorch modules")
    if isinstance(source, str | os.PathLike):
        return _read(Path(source), activation)
    if isinstance(source, Mapping) and state_dicts.is_state_dict(source):
        with at("state dict"):
            return state_dicts.from_state_dict(source, activation)
    _refuse(activation)
    if isinstance(source, Network):
        return source
    if isinstance(source, Mapping):
        return from_data(source)
    if scikit.is_estimator(source):
        with at("scikit-learn model"):
            return scikit.from_estimator(source)
    raise InputError(
        "expected a path, a network, a dictionary, a PyTorch module or a scikit-learn MLP, "
        f"got {quoted(source)}"
    )


def _read(path: Path, activation: ActivationLike) -> Network:
    suffix = (Path(path.stem) if is_gzipped(path) else path).suffix.lower()
    if suffix in PICKLES:
        raise InputError(
            f"{_shown(path)}: a {suffix} file is a pickle, which can run code, so it is never "
            "opened. Export the model to ONNX or safetensors; or, if you trust the file, load it "
            "yourself in Python and pass the model or its state dict to symmorse.load"
        )
    if suffix not in FORMATS:
        raise InputError(
            f"{_shown(path)}: unknown format {quoted(suffix)}; "
            f"the name must end in one of {', '.join(filter(None, FORMATS))}"
        )
    with at(f"{FORMATS[suffix]} file {_shown(path)}"):
        match suffix:
            case ".nnet":
                return nnet.read(path, activation)
            case ".safetensors":
                return state_dicts.read_safetensors(path, activation)
            case ".npz":
                return state_dicts.read_npz(path, activation)
        _refuse(activation)
        if suffix != ".onnx":
            return json_format.read(path)
        from symmorse.networks.readers import onnx_format  # large, and seldom needed

        return onnx_format.read(path)


def _refuse(activation: ActivationLike) -> None:
    if activation is not None:
        raise InputError(
            f"the activation {quoted(activation)} is only for bare weights, "
            "and this network names its own"
        )


def _shown(path: Path) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))


@isolated()
def save(network: Network, path: PathLike) -> None:
    """Write symmorse's JSON format, exactly. A failure leaves an existing file as it was."""
    target = Path(path)
    with at(f"JSON file {_shown(target)}"):
        if FORMATS.get(target.suffix.lower()) != "JSON":
            raise InputError("networks are saved as JSON, so the name must end in .json")
        text = to_text(load(network))
        within_text_limits(text.encode())
        try:
            write_text(target, text)
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}") from None
