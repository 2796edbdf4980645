"""Homology the slow way: every relatively open face of the linear regions, by exact programmes.

A class is an open n-manifold and a union of open convex cells. By Poincaré duality, its bₖ is the
homology in degree n − k of the chain complex on those cells. Nothing is perturbed.
"""

from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
from flint import nmod_mat

from symmorse.exact import Matrix, dot, find_point


class Face(NamedTuple):
    """Where the affine `rows` have the `signs`, with the affine `outputs` there."""

    rows: tuple = ()
    signs: tuple = ()
    outputs: tuple = ()

    def where(self, row, sign):
        return self._replace(rows=(*self.rows, row), signs=(*self.signs, sign))

    def point(self, size):
        pairs = list(zip(self.rows, self.signs, strict=True))
        strict = [_scaled(sign, row) for row, sign in pairs if sign]
        equal = [_scaled(side, row) for row, sign in pairs if not sign for side in (1, -1)]
        return find_point(size, strict, equal)

    def codimension(self, *more):
        zeros = [row for row, sign in zip(self.rows, self.signs, strict=True) if not sign]
        normals = [row[:-1] for row in (*zeros, *more)]
        return Matrix(normals).rank() if normals else 0

    def is_in_closure_of(self, other):
        return all(own in (0, sign) for own, sign in zip(self.signs, other.signs, strict=True))


def _scaled(factor, row):
    return [factor * entry for entry in row]


def _minus(row, constant):
    return [*row[:-1], row[-1] - constant]


class Faces:
    """Of the open domain, or with `closed` of the closed box. The walls come first in each face."""

    def __init__(self, network, closed=False):
        self.size = size = network.inputs
        unit = [[Fraction(i == j) for j in range(size + 1)] for i in range(size + 1)]
        faces = [Face(outputs=tuple(unit[:-1]))]
        for axis, (low, high) in enumerate(network.domain.sides if network.domain else []):
            for wall in (_minus(unit[axis], low), _scaled(-1, _minus(unit[axis], high))):
                faces = self._existing(
                    f.where(wall, s) for f in faces for s in (1, 0)[: 1 + closed]
                )
        self.walls = len(faces[0].rows)
        for layer in network.layers:
            faces = [part for face in faces for part in self._split(face, layer, unit[-1])]
        self.faces = faces

    def _existing(self, faces):
        return [face for face in faces if face.point(self.size) is not None]

    def _split(self, face, layer, one):
        parts = [face._replace(outputs=())]
        for row, sigma in zip(layer.W.beside(layer.b).rows, layer.sigmas, strict=True):
            z = [dot(row, column) for column in zip(*face.outputs, one, strict=True)]
            if sigma.negative_slope == 1:
                parts = [part._replace(outputs=(*part.outputs, z)) for part in parts]
                continue
            values = {1: z, 0: z, -1: _scaled(sigma.negative_slope, z)}
            parts = self._existing(
                part.where(z, sign)._replace(outputs=(*part.outputs, value))
                for part in parts
                for sign, value in values.items()
            )
        return parts

    def components(self, label):
        """Each as the list of its cells."""
        cells = []
        for face in self.faces:
            cell = face
            for rival, output in enumerate(face.outputs):
                if rival != label:
                    lead = [a - b for a, b in zip(face.outputs[label], output, strict=True)]
                    cell = cell.where(lead, 1)
            cells += self._existing([cell])
        joined = nx.utils.UnionFind(range(len(cells)))
        for i, a in enumerate(cells):
            joined.union(i, *(j for j, b in enumerate(cells) if a.is_in_closure_of(b)))
        return [[cells[i] for i in group] for group in joined.to_sets()]

    def homology(self, cells):
        """The ranks in the degrees 0 to n, by the dual cells."""
        by_degree = [[] for _ in range(self.size + 1)]
        for cell in cells:
            by_degree[cell.codimension()].append(cell)
        ranks = [
            nmod_mat([[int(a.is_in_closure_of(b)) for b in wide] for a in thin], 2).rank()
            if wide and thin
            else 0
            for wide, thin in pairwise(by_degree)
        ]
        lost = pairwise([0, *ranks, 0])
        return tuple(len(own) - a - b for own, (a, b) in zip(by_degree, lost, strict=True))

    def is_bounded(self, cells):
        """Whether no closed cell meets a wall, or holds a ray."""
        unit = Matrix.identity(self.size + 1).rows[:-1]
        for cell in (cell for cell in cells if not cell.codimension()):
            sides = [_scaled(sign, row) for row, sign in zip(cell.rows, cell.signs, strict=True)]
            if self.walls:
                tests = [([], [*sides, _scaled(-1, wall)]) for wall in sides[: self.walls]]
            else:
                cone = [[*side[:-1], 0] for side in sides]
                tests = [([_scaled(sign, axis)], cone) for axis in unit for sign in (1, -1)]
            if any(find_point(self.size, *test) is not None for test in tests):
                return False
        return True

    @staticmethod
    def holds(cells, x):
        def signs(cell):
            return tuple((h > 0) - (h < 0) for h in (dot(row, [*x, 1]) for row in cell.rows))

        return any(signs(cell) == cell.signs for cell in cells)

    def value_on(self, face):
        """Of the only output, if it is constant on the face."""
        if face.codimension(face.outputs[0]) > face.codimension():
            return None
        return dot(face.outputs[0], [*face.point(self.size), 1])

    def levels(self):
        return sorted({value for value in map(self.value_on, self.faces) if value is not None})

    def relative_homology(self, low, high):
        """Of {Φ < high} relative to {Φ < low}."""
        return self.homology(
            self._existing(
                face.where(_minus(face.outputs[0], low), sign).where(
                    _minus(face.outputs[0], high), -1
                )
                for face in self.faces
                for sign in (0, 1)
            )
        )

    def bars(self):
        """Of degree 0 on the closed box, from the vertices and edges; None for no death."""
        ends = [face for face in self.faces if face.codimension() == self.size]
        values = list(map(self.value_on, ends))
        edges = [
            [k for k, end in enumerate(ends) if end.is_in_closure_of(face)]
            for face in self.faces
            if face.codimension() == self.size - 1
        ]
        return elder_bars(values, edges)


def elder_bars(values, edges):
    """The bars of positive length of a graph whose edges come with their higher end."""
    joined, births, bars = nx.utils.UnionFind(), list(values), [(min(values), None)]
    for a, b in sorted(edges, key=lambda edge: max(values[edge[0]], values[edge[1]])):
        if joined[a] != joined[b]:
            elder, younger = sorted([births[joined[a]], births[joined[b]]])
            joined.union(a, b)
            births[joined[a]] = elder
            if younger < (death := max(values[a], values[b])):
                bars.append((younger, death))
    return bars
