(** * Kuehn and Kuntz, Theorem 3.16 *)

(** σ has a derivative everywhere, and it is never zero. It need not even be continuous. *)
Definition regular (sigma : R -> R) : Prop := forall t, ex_derive sigma t /\ Derive sigma t <> 0.

(** Along every curve c that passes through x with velocity v, Φ changes at the rate g·v. For the
    lines along the axes, this says that the entries of g are the partial derivatives. *)
Definition is_gradient n (Phi : vector n -> R) (x g : vector n) : Prop :=
  forall (c : R -> vector n) (v : vector n),
    c 0 = x -> (forall j, is_derive (fun t => c t j) 0 (v j)) ->
    is_derive (fun t => Phi (c t)) 0 (sum (fun j => g j * v j)).

Lemma dot_transposed k n (W : 'M[R]_(k, n)) (z : vector k) (v : vector n) :
  sum (fun j => sum (fun i => z i * W i j) * v j) = sum (fun i => z i * linear W v i).
Proof.
  rewrite (@sum_ext _ _ (fun j => sum (fun i => z i * (W i j * v j)))).
  - by rewrite {1 2}/sum exchange_big; apply: eq_bigr => i _; rewrite /linear sum_scaled.
  - by move=> j; rewrite Rmult_comm sum_scaled; apply: sum_ext => i; ring.
Qed.

Lemma backpropagation k n (W : 'M[R]_(k, n)) b sigma Phi x g :
  (forall i t, ex_derive (sigma i) t) -> is_gradient Phi (activate sigma (affine W b x)) g ->
  is_gradient (fun x => Phi (activate sigma (affine W b x))) x
    (fun j => sum (fun i => g i * Derive (sigma i) (affine W b x i) * W i j)).
Proof.
  move=> Smooth Outer c v Start Moves; rewrite dot_transposed.
  rewrite (@sum_ext _ _ (fun i => g i * (linear W v i * Derive (sigma i) (affine W b x i))));
    last by move=> i; ring.
  apply: (Outer (fun t => activate sigma (affine W b (c t)))) => [| i]; first by rewrite Start.
  apply: (is_derive_comp (sigma i) (fun t => affine W b (c t) i)).
  - by rewrite Start; apply: Derive_correct.
  - rewrite -[linear W v i]Rplus_0_r; apply: is_derive_plus (is_derive_const _ _).
    by apply: big_sum_derive => j; apply: is_derive_scal.
Qed.

Lemma no_output_has_a_critical_point n m (f : network n m) :
  never_widens f -> each_matrix full_rank f -> each_activation regular f ->
  forall output x, exists g, is_gradient (fun x => run f x output) x g /\ exists j, g j <> 0.
Proof.
  elim: f => {n m} [n _ _ _ output x | n k m W b sigma rest IH] /=.
    exists (fun j => if j == output then 1 else 0); split; last by exists output; rewrite eqxx; lra.
    move=> c v _ Moves; rewrite (@sum_single _ _ output) ?eqxx ?Rmult_1_l // => j /negbTE ->; ring.
  move=> [Narrow /IH {}IH] [Full /IH {}IH] [Regular /IH {}IH] output x.
  have [g [Gradient [i Nonzero]]] := IH output (activate sigma (affine W b x)).
  eexists; split; first by apply: backpropagation Gradient => j t; case: (Regular j t).
  (* W is onto, so some direction v moves neuron i alone. *)
  have [v Moves] := proj1 (full_rank_onto W Narrow) Full (fun j => if j == i then 1 else 0).
  apply: not_all_ex_not => Zero.
  have := dot_transposed W (fun i => g i * Derive (sigma i) (affine W b x i)) v.
  rewrite [RHS](@sum_single _ _ i) => [| j /negbTE Other]; last by rewrite Moves Other; ring.
  rewrite (@sum_ext _ _ (fun j => 0 * v j)) => [| j]; last by rewrite Zero.
  rewrite -sum_scaled Moves eqxx Rmult_0_l Rmult_1_r => /esym /Rmult_integral [//|].
  by case: (Regular i (affine W b x i)).
Qed.

(** In words: take a network with one output, whose widths never increase, whose matrices all have
    full rank, and whose activations have σ′ ≠ 0. At every x in Rⁿ it has a gradient, and that is
    not zero. A block W̃σ(Wh + b) + b̃ of the paper is two layers here, the second with σ = [id]. *)
Theorem non_augmented_has_no_critical_point n (f : network n 1) :
  never_widens f -> each_matrix full_rank f -> each_activation regular f ->
  forall x, exists g, is_gradient (fun x => run f x ord0) x g /\ exists j, g j <> 0.
Proof. by move=> *; apply: no_output_has_a_critical_point. Qed.

(** The hypotheses can be met: a 3-2-1 network with softplus. *)
Example a_non_augmented_network :
  let f :=
    Layer (rows 2 3 [:: [:: 1; 2; 3]; [:: 0; 1; -1]]) (entries 2 [:: 1; -1])
      (fun _ t => ln (1 + exp t))
    (Layer (rows 1 2 [:: [:: 1; -2]]) (entries 1 [:: 0]) (fun _ => id) Done)
  in never_widens f /\ each_matrix full_rank f /\ each_activation regular f.
Proof.
  have by_slope (s : R -> R) (slope : R -> R) :
      (forall t, is_derive s t (slope t)) -> (forall t, 0 < slope t) -> regular s.
    move=> Slope Positive t; split; first by exists (slope t).
    by rewrite (is_derive_unique _ _ _ (Slope t)); apply: Rgt_not_eq (Positive t).
  split=> //; split; (split; [| split=> //]).
  - apply/full_rank_onto => // y.
    by exists (entries 3 [:: y ord0 - 2 * y ord1; y ord1]); elim/each_of_2; write_out; lra.
  - apply/full_rank_onto => // y.
    by exists (entries 2 [:: y ord0]); elim/each_of_1; write_out; lra.
  - move=> _; apply: (by_slope _ (fun t => exp t / (1 + exp t))) => t; have Positive := exp_pos t.
    + by auto_derive; [lra | field; lra].
    + by apply: Rdiv_lt_0_compat; lra.
  - by move=> _; apply: (by_slope _ (fun _ => 1)) => t; [apply: is_derive_id | lra].
Qed.
