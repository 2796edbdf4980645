"""Statements of the ledger that Coq checks in general: for all widths and depths."""

from importlib.resources import files
from typing import NamedTuple

from symmorse.errors import InputError
from symmorse.files import PathLike, write_text
from symmorse.statements import ledger


class GeneralProof(NamedTuple):
    theorem: str
    """Its name in the Coq file."""
    example: str
    """A proved instance that meets its hypotheses or, for a false statement, refutes it."""
    says: str
    needs: tuple[str, ...]
    """The files of `statements/` that come between `matrices.v` and its own."""


_REGIONS = ("networks", "regions")

GENERAL_PROOFS = {
    "KK-C.1": GeneralProof(
        "monotone_products_have_full_rank",
        "a_monotone_product",
        "a product of matrices of full rank has full rank, if their dimensions are monotone",
        (),
    ),
    "KK-3.16": GeneralProof(
        "non_augmented_has_no_critical_point",
        "a_non_augmented_network",
        "a non-augmented MLP of full rank with σ′ ≠ 0 has no critical point",
        ("networks", "sums"),
    ),
    "KK-D.2": GeneralProof(
        "liouville",
        "a_shear",
        "a given solution of Y′ = AY has det Y(t) = det Y(t₀) exp ∫ tr A",
        ("sums",),
    ),
    "KK-4.10": GeneralProof(
        "jacobian_is_invertible",
        "a_shear",
        "a given solution of Y′ = AY with Y(0) = I has full rank; that the Jacobian of a flow is "
        "one (KK-D.1) is cited, not proved",
        ("sums", "KK-D.2"),
    ),
    "LP-A": GeneralProof(
        "convex_layer_images_give_connected_regions",
        "a_mixed_layer",
        "convex layer images give path-connected decision regions, with mixed layers too",
        _REGIONS,
    ),
    "LP-21": GeneralProof(
        "bijective_pyramids_have_connected_regions",
        "a_leaky_pyramid",
        "a pyramid of full rank with bijective activations has open, path-connected regions",
        (*_REGIONS, "LP-A", "whole_space"),
    ),
    "LP-30": GeneralProof(
        "one_narrow_relu_layer_has_connected_regions",
        "a_narrow_layer",
        "one narrow ReLU layer of full rank has open, path-connected regions",
        (*_REGIONS, "LP-A", "whole_space"),
    ),
    "LP-18": GeneralProof(
        "theorem_18_is_false",
        "a_fold_of_the_plane",
        "Theorem 18 of Le and Phung is false as printed",
        (*_REGIONS, "folds"),
    ),
    "LP-20": GeneralProof(
        "corollary_20_is_false",
        "a_fold_of_the_line",
        "Corollary 20 of Le and Phung is false as printed",
        (*_REGIONS, "folds"),
    ),
}


def export_statement(name: str, file: PathLike) -> GeneralProof:
    """Write a self-contained Coq proof of a statement of the ledger, or that it is false."""
    key = ledger()[name].id
    if key not in GENERAL_PROOFS:
        raise InputError(f"{key} has no Coq proof; these have one: {', '.join(GENERAL_PROOFS)}")
    proof, folder = GENERAL_PROOFS[key], files(__package__) / "statements"
    header = f"""\
(** {key}, written by symmorse. It needs Coq with Coquelicot and MathComp's algebra.
    Definitions and lemmas come first. At the end are
    - [{proof.theorem}]: {proof.says};
    - [{proof.example}]: an instance. *)
"""
    parts = ((folder / f"{part}.v").read_text("utf-8") for part in ("matrices", *proof.needs, key))
    write_text(file, "\n".join([header, *parts, f"Print Assumptions {proof.theorem}.\n"]))
    return proof
