"""Coq proofs of the claims in a certificate, and of the main statements in general."""

from symmorse.certificates.coq.export import CoqExport, export_coq
from symmorse.certificates.coq.general import GENERAL_PROOFS, export_statement

__all__ = ["GENERAL_PROOFS", "CoqExport", "export_coq", "export_statement"]
