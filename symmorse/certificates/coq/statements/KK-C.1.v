(** * Kuehn and Kuntz, Lemma C.1 *)

(** A chain is a list A₁, …, A_J of one or more real matrices that can be multiplied. *)
Inductive chain : nat -> nat -> Type :=
| Last m n (A : 'M[R]_(m, n)) : chain m n
| Times m k n (A : 'M[R]_(m, k)) (rest : chain k n) : chain m n.

Fixpoint product m n (factors : chain m n) : 'M[R]_(m, n) :=
  match factors with Last _ _ A => A | Times _ _ _ A rest => A *m product rest end.

Fixpoint each_factor (P : forall m n, 'M[R]_(m, n) -> Prop) m n (factors : chain m n) : Prop :=
  match factors with
  | Last _ _ A => P _ _ A
  | Times _ _ _ A rest => P _ _ A /\ each_factor P rest
  end.

Definition monotone m n (factors : chain m n) : Prop :=
  each_factor (fun rows columns _ => rows <= columns)%nat factors \/
  each_factor (fun rows columns _ => rows >= columns)%nat factors.

Lemma wide_product m n (factors : chain m n) : each_factor full_rank factors ->
  each_factor (fun rows columns _ => rows <= columns)%nat factors -> \rank (product factors) = m.
Proof.
  elim: factors => {m n} [m n A | m k n A rest IH] /=; first by move=> -> /minn_idPl.
  move=> [Full /IH Rest] [/minn_idPl Wide /Rest /eqP Free].
  by rewrite mxrankMfree // Full.
Qed.

Lemma tall_product m n (factors : chain m n) : each_factor full_rank factors ->
  each_factor (fun rows columns _ => rows >= columns)%nat factors -> \rank (product factors) = n.
Proof.
  elim: factors => {m n} [m n A | m k n A rest IH] /=; first by move=> -> /minn_idPr.
  move=> [Full /IH Rest] [/minn_idPr Tall /Rest Rank].
  by rewrite eqmxMfull // /row_full Full Tall.
Qed.

(** In words: if every factor has full rank, and the dimensions never decrease or never increase
    from left to right, then the product has full rank. *)
Theorem monotone_products_have_full_rank m n (factors : chain m n) :
  monotone factors -> each_factor full_rank factors -> full_rank (product factors).
Proof.
  move=> [Wide | Tall] Full; apply/eqP; rewrite eqn_leq leq_min rank_leq_row rank_leq_col /=.
  - by rewrite wide_product // geq_minl.
  - by rewrite tall_product // geq_minr.
Qed.

(** The hypotheses can be met: a 1×2 matrix times a 2×3 one. *)
Example a_monotone_product :
  let factors := Times (rows 1 2 [:: [:: 1; -2]]) (Last (rows 2 3 [:: [:: 1; 2; 3]; [:: 0; 1; -1]]))
  in monotone factors /\ each_factor full_rank factors.
Proof.
  split; first by left.
  split; apply/full_rank_onto => // y.
  - by exists (entries 2 [:: y ord0]); elim/each_of_1; write_out; lra.
  - by exists (entries 3 [:: y ord0 - 2 * y ord1; y ord1]); elim/each_of_2; write_out; lra.
Qed.
