"""Settling a statement for all real weights of one shape, as docs/methods/proving.md describes."""

from symmorse.statements.proving.attempt import ProofAttempt, prove

__all__ = ["ProofAttempt", "prove"]
