(** * Derivatives of finite sums *)

Lemma big_sum_derive (I : Type) (r : seq I) (f : I -> R -> R) (slope : I -> R) (t : R) :
  (forall i, is_derive (f i) t (slope i)) ->
  is_derive (fun s => \sum_(i <- r) f i s : R) t (\sum_(i <- r) slope i : R).
Proof.
  move=> Each; elim: r => [| i r IH]; rewrite ?big_nil ?big_cons.
  - by apply: (is_derive_ext (fun _ => 0)); [move=> s; rewrite big_nil | apply: is_derive_const].
  - by apply: is_derive_ext (is_derive_plus _ _ _ _ _ (Each i) IH) => s; rewrite big_cons.
Qed.
