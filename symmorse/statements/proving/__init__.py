"""Settling a statement for all real weights of one shape. docs/methods/proving.md has the method."""

from symmorse.statements.proving.attempt import ProofAttempt, prove

__all__ = ["ProofAttempt", "prove"]
