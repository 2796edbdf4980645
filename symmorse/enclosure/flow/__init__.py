"""Rigorous integration of neural ODEs. docs/methods/integrator.md gives the method."""

from symmorse.enclosure.flow.estimates import estimate_flow, trajectories
from symmorse.enclosure.flow.existence import flow_reaches_end
from symmorse.enclosure.flow.model import FlowModel
from symmorse.enclosure.flow.point import FlowAt, Stopped, flow_at

__all__ = [
    "FlowAt",
    "FlowModel",
    "Stopped",
    "estimate_flow",
    "flow_at",
    "flow_reaches_end",
    "trajectories",
]
