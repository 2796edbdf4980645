"""Full rank by an exact one-sided inverse, and from it a gradient that is nowhere zero."""

from flint import fmpq_mat, fmpz, fmpz_mat

from symmorse.certificates.checker.network import Layer
from symmorse.certificates.checker.outcomes import UndecidedError
from symmorse.certificates.coq.activations import is_in_coq
from symmorse.certificates.coq.document import Document, denominator, listed

MOST_INVERSE_BITS = 11_000_000


def _right_inverse(wide: fmpq_mat) -> tuple[fmpz_mat, fmpz]:
    """Integers B and d with wide·B = d·I: the inverse of the pivot columns, among zero rows."""
    size = wide.nrows()
    if size**3 * max(entry.height_bits() for entry in wide.entries()) > MOST_INVERSE_BITS:
        raise UndecidedError("an exact inverse of the weights is too large for Coq")
    pivots = [next(j for j, x in enumerate(row) if x) for row in wide.rref()[0].tolist()]
    inverse = fmpq_mat([[row[j] for j in pivots] for row in wide.tolist()]).inv()
    rows = dict(zip(pivots, inverse.tolist(), strict=True))
    return fmpq_mat([rows.get(j, [0] * size) for j in range(pivots[-1] + 1)]).numer_denom()


def _full_rank(name: str, layer: Layer) -> str:
    """A lemma that the layer is onto or, if it widens, one to one."""
    integers = layer.W * denominator(layer)
    if layer.outputs <= layer.inputs:
        claim, rule, (inverse, d) = "onto", "by_right_inverse", _right_inverse(integers)
    else:
        inverse, d = _right_inverse(integers.transpose())
        claim, rule, inverse = "one_to_one", "by_left_inverse", inverse.transpose()
    rows = listed((f"\n    {listed(row)}" for row in inverse.tolist()), ";")
    return f"""\
Lemma {name}_{claim} : {claim} {name}.
Proof.
  apply ({rule} _ {d} {rows}%bigZ).
  compute_it.
Qed."""


def full_rank(document: Document, number: int) -> str:
    layer, name = document.subject.layered.layers[number - 1], f"layer{number}"
    if not layer.has_full_rank:
        raise UndecidedError("only full rank is exported")
    if not all(map(is_in_coq, layer.sigmas)):
        layer, name = Layer(layer.W, layer.b), f"affine_part{number}"
    lemma = _full_rank(name, layer)
    document.layer(name, layer)
    proof = "left. exact {}_onto" if layer.outputs <= layer.inputs else "right. exact {}_one_to_one"
    document.add(
        ["ranks"],
        lemma,
        f"Theorem {name}_has_full_rank : full_rank {name}.\nProof. {proof.format(name)}. Qed.",
    )
    return f"{name}_has_full_rank"


def gradient_by_rank(document: Document) -> str:
    network, name = document.subject.scalar, document.scalar()
    layers = [f"layer{k + 1}" for k in range(len(network.layers))]
    if name != "network":
        layers[-1] = f"{name}_end"
    onto = ", ".join(f"{layer}_onto" for layer in layers)
    theorem = f"""\
Theorem gradient_is_nowhere_zero :
  forall x, gradient_is_not_zero (fun x => run {name} x O) x.
Proof.
  apply (by_full_rank {network.inputs}); [| reflexivity].
  cbn [narrows_to_one {name}]. repeat split; auto using {onto} with nocore.
Qed."""
    lemmas = map(_full_rank, layers, network.layers, strict=False)
    document.add(["derivatives", "ranks", "pyramids"], *lemmas, theorem)
    return "gradient_is_nowhere_zero"
