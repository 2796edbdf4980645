"""Families of networks: ranks under conditions, bifurcation diagrams and robustness."""
