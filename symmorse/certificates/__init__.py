"""Certificates: writing them, rechecking them without the engines, and exporting them to Coq."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symmorse.certificates import checker
from symmorse.certificates.checker import Finding, Outcome, Verification
from symmorse.runtime import isolated

if TYPE_CHECKING:
    from symmorse.certificates.coq import GENERAL_PROOFS, CoqExport, export_coq, export_statement
    from symmorse.certificates.writing import certificate, save_certificate

__all__ = [
    "GENERAL_PROOFS",
    "CoqExport",
    "Finding",
    "Outcome",
    "Verification",
    "certificate",
    "export_coq",
    "export_statement",
    "save_certificate",
    "verify",
]

verify = isolated()(checker.verify)


def __getattr__(name: str) -> Any:
    """The writers use the engines, which importing the checker must not bring in."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "writing" if name.endswith("certificate") else "coq"
    return getattr(import_module(f"{__name__}.{module}"), name)
