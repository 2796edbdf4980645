"""A picture to ask for by name."""

from dataclasses import dataclass

from symmorse.networks import Network


@dataclass(frozen=True)
class LayerByLayer:
    """For `plot` and `save_plot`: a domain of two inputs, and its image after each hidden layer."""

    network: Network
