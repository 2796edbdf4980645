"""Exact Morse theory on the skeleton of a piecewise-linear network."""
