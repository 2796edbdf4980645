"""Results as plain data, for `--json`. Exact numbers are integers or text such as "1/3"."""

import dataclasses
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import singledispatch
from typing import Any

from flint import arb

from symmorse.analysis import Analysis, Evaluation
from symmorse.exact import Matrix, float_bounds
from symmorse.networks import MLP, Activation, Box, Graph, NeuralODE, to_data
from symmorse.networks.architecture import given_widths
from symmorse.regions.result import DecisionPath
from symmorse.runtime import isolated
from symmorse.surveys import Survey
from symmorse.verdict import Verdict


@singledispatch
def as_data(value: Any) -> Any:
    """Any result, or value of a counterexample, in JSON's types."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 else str(value)
    if isinstance(value, Mapping):
        return {str(key): as_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_data(entry) for entry in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, Activation):
        return {
            f.name: as_data(getattr(value, f.name)) for f in dataclasses.fields(value) if f.repr
        }
    return str(value)


as_data.register(MLP | NeuralODE | Graph, to_data)
as_data.register(Box, lambda box: as_data(box.sides))
as_data.register(Matrix, lambda m: as_data(m.to_sympy().tolist() if m.is_symbolic else m.rows))
as_data.register(arb, isolated()(lambda ball: as_data(float_bounds(ball))))


@as_data.register
def _verdict(verdict: Verdict) -> Any:
    return as_data({key: getattr(verdict, key) for key in ("status", "reason", "evidence")})


@as_data.register
def _analysis(analysis: Analysis) -> Any:
    critical, regions, form = analysis.critical_points, analysis.regions, analysis.normal_form
    cells = analysis.critical_cells
    has_list = critical and (critical.points or critical.complete)
    return as_data(
        {
            "name": analysis.network.name,
            "widths": analysis.network.widths,
            "layer_widths": given_widths(analysis.network),
            "domain": analysis.network.domain,
            "architecture": analysis.architecture,
            "ranks": analysis.ranks,
            "distances_to_lower_rank": [W.distance_to_lower_rank() for W in analysis.matrices],
            "normal_form_widths": form and form.widths,
            "constant": analysis.constant,
            "flow_exists": analysis.existence,
            "theorems": analysis.theorems,
            "morse_class": analysis.morse_class,
            "morse_verdict": critical and critical.verdict,
            "critical_points": critical.points if critical and has_list else None,
            "complete": critical and critical.complete,
            "searched": critical and critical.searched,
            "open_boxes": critical and critical.open_boxes,
            "critical_cells": cells.cells if cells and cells.complete else None,
            "linear_regions": analysis.linear_regions,
            "components": analysis.components,
            "component_bounds": regions and regions.bounds,
            "component_points": regions and regions.components,
            "regions_verdict": regions and regions.verdict,
            "level": analysis.level,
            "window": analysis.window,
            "notes": [*analysis.notes, *(critical.notes if critical else ())],
        }
    )


@as_data.register
def _evaluation(result: Evaluation) -> Any:
    determinant = result.determinant
    return as_data(
        {
            "value": result.floats,
            "bounds": result.values,
            "exact": result.exact,
            "jacobian_determinant": None if determinant is None else float(determinant),
            "jacobian_determinant_bounds": determinant,
            "notes": result.notes,
        }
    )


@as_data.register
def _path(result: DecisionPath) -> Any:
    return as_data({"path": result.vertices, "class": result.label, "verdict": result.verdict})


@as_data.register
def _survey(result: Survey) -> Any:
    classes = result.classes
    return as_data(
        {
            "population": result.population,
            "samples": result.samples,
            "finished": len(result.rows),
            "classes": classes,
            "intervals": classes and {name: result.interval(n) for name, n in classes.items()},
            "critical_points": result.critical_points,
            "components": result.components,
            "holes": result.holes,
        }
    )
