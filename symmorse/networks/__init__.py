"""Networks, their activations and domains, and the files that hold them."""

from symmorse.exact.expressions import Expression
from symmorse.networks.activations import (
    ELU,
    IDENTITY,
    LEAKY_RELU,
    RELU,
    SIGMOID,
    SOFTPLUS,
    TANH,
    Activation,
    Elu,
    PiecewiseLinear,
)
from symmorse.networks.architecture import Architecture, architecture, bottlenecks
from symmorse.networks.custom import Custom
from symmorse.networks.domain import Box, DomainLike
from symmorse.networks.graph import Graph, Network
from symmorse.networks.layering import around_flow, as_written, has_flow, layered
from symmorse.networks.layers import ActivationLike, Layer, activation
from symmorse.networks.mlp import MLP, Block
from symmorse.networks.node import NeuralODE, substituted
from symmorse.networks.normal_form import NormalForm, normal_form
from symmorse.networks.operations import Input, Node, concatenate
from symmorse.networks.readers import from_data, load, save, to_data
from symmorse.networks.walk import Arithmetic, estimates

__all__ = [
    "ELU",
    "IDENTITY",
    "LEAKY_RELU",
    "MLP",
    "RELU",
    "SIGMOID",
    "SOFTPLUS",
    "TANH",
    "Activation",
    "ActivationLike",
    "Architecture",
    "Arithmetic",
    "Block",
    "Box",
    "Custom",
    "DomainLike",
    "Elu",
    "Expression",
    "Graph",
    "Input",
    "Layer",
    "Network",
    "NeuralODE",
    "Node",
    "NormalForm",
    "PiecewiseLinear",
    "activation",
    "architecture",
    "around_flow",
    "as_written",
    "bottlenecks",
    "concatenate",
    "estimates",
    "from_data",
    "has_flow",
    "layered",
    "load",
    "normal_form",
    "save",
    "substituted",
    "to_data",
]
