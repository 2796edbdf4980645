"""Rigorous integration of neural ODEs with Taylor models. docs/methods/integrator.md gives the method."""

from symmorse.enclosure.flow.existence import flow_reaches_end
from symmorse.enclosure.flow.point import FlowAt, Stopped, flow_at

__all__ = ["FlowAt", "Stopped", "flow_at", "flow_reaches_end"]
