(** * Kuehn and Kuntz, Proposition 4.10 *)

(** In words: if Y′ = A(t)Y with A continuous on an open interval about 0 and T, and Y(0) = I, then
    Y(T) has a positive determinant and full rank. The Jacobian of a flow is such a Y, with A the
    Jacobian of the field along the trajectory. That is the cited Lemma D.1, not proved here.
    [a_shear] above meets the hypotheses. *)
Theorem jacobian_is_invertible m (a b : Rbar) (A Y : R -> 'M[R]_m) (T : R) :
  solves a b A Y -> inside a b 0 -> inside a b T -> Y 0 = 1%:M ->
  0 < \det (Y T) /\ full_rank (Y T).
Proof.
  move=> Solves In0 InT Start.
  have Positive : 0 < \det (Y T).
    by rewrite (liouville Solves In0 InT) Start det1 Rmult_1_l; apply: exp_pos.
  split=> //; rewrite /full_rank minnn mxrank_unit // unitmxE unitfE.
  exact/eqP/Rgt_not_eq.
Qed.
