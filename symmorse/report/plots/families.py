"""Bifurcation and phase diagrams."""
