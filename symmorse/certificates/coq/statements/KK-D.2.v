(** * Liouville's formula: Kuehn and Kuntz, Lemma D.2 *)

(** The open interval from a to b. Either end may be infinite. *)
Definition inside (a b : Rbar) (t : R) : Prop := Rbar_lt a t /\ Rbar_lt t b.

(** On the interval, every entry of A is continuous, and Y′ = AY entry by entry. *)
Definition solves m (a b : Rbar) (A Y : R -> 'M[R]_m) : Prop :=
  forall t, inside a b t -> forall i j,
    continuous (fun s => A s i j : R) t /\ is_derive (fun s => Y s i j : R) t ((A t *m Y t) i j).

Lemma big_product_derive (I : eqType) (r : seq I) (f : I -> R -> R) (slope : I -> R) (t : R) :
  uniq r -> (forall i, is_derive (f i) t (slope i)) ->
  is_derive (fun s => \prod_(i <- r) f i s : R) t
    (\sum_(k <- r) (slope k * \prod_(i <- r | k != i) f i t) : R).
Proof.
  move=> + Each; elim: r => [_ | k r IH /andP [New /IH {}IH]].
    rewrite big_nil; apply: (is_derive_ext (fun _ => 1)); last exact: is_derive_const.
    by move=> s; rewrite big_nil.
  have Other i : i \in r -> k != i by move=> In; apply: contraNneq New => ->.
  apply: (is_derive_ext (fun s => f k s * \prod_(i <- r) f i s)) => [s|]; first by rewrite big_cons.
  have := Derive.is_derive_mult _ _ _ _ _ (Each k) IH; congr is_derive.
  rewrite !big_cons eqxx /=; congr (_ * _ + _).
  - rewrite [LHS]big_seq [RHS]big_seq_cond; apply: eq_bigl => i.
    by case E: (i \in r); rewrite //= Other.
  - rewrite [LHS](@mulr_sumr real_ringType); apply: eq_big_seq => i /Other Differs.
    by rewrite big_cons eq_sym Differs mulrCA.
Qed.

(** Jacobi's formula, from Leibniz's. *)
Lemma det_derive m (Y : R -> 'M[R]_m) (Z : 'M[R]_m) (t : R) :
  (forall i j, is_derive (fun s => Y s i j : R) t (Z i j)) ->
  is_derive (fun s => \det (Y s) : R) t (\tr (Z *m \adj (Y t))).
Proof.
  move=> Each.
  have -> : \tr (Z *m \adj (Y t)) =
      \sum_(p : 'S_m) ((-1) ^+ p * \sum_k (Z k (p k) * \prod_(i | k != i) Y t i (p i))).
    under [RHS]eq_bigr do rewrite mulr_sumr.
    rewrite exchange_big; apply: eq_bigr => k _.
    rewrite mxE (partition_big (fun p : 'S_m => p k) predT) //; apply: eq_bigr => j _.
    rewrite mxE expand_cofactor mulr_sumr; apply: eq_bigr => p /eqP ->.
    by rewrite mulrCA.
  apply: big_sum_derive => p; apply: is_derive_scal.
  exact: (big_product_derive (f := fun i s => Y s i (p i)) (index_enum_uniq _)).
Qed.

Lemma trace_continuous m (A : R -> 'M[R]_m) (t : R) :
  (forall i j, continuous (fun s => A s i j : R) t) -> continuous (fun s => \tr (A s) : R) t.
Proof.
  move=> Each; rewrite /mxtrace; elim: (index_enum _) => [| i r IH].
  - by apply: continuous_ext (continuous_const 0 t) => s; rewrite big_nil.
  - by apply: continuous_ext (continuous_plus _ _ _ (Each i i) IH) => s; rewrite big_cons.
Qed.

Lemma inside_between a b s t u : inside a b s -> inside a b t ->
  Rmin s t <= u <= Rmax s t -> inside a b u.
Proof.
  rewrite /inside /Rmin /Rmax; case: (Rle_dec s t); case: a => [a||]; case: b => [b||] /=;
    intuition lra.
Qed.

Lemma scalar_equation a b (rate y : R -> R) t0 t1 : inside a b t0 -> inside a b t1 ->
  (forall t, inside a b t -> continuous rate t /\ is_derive y t (rate t * y t)) ->
  y t1 = y t0 * exp (RInt rate t0 t1).
Proof.
  move=> In0 In1 Solves.
  have Integrable t : inside a b t -> ex_RInt rate t0 t.
    by move=> In; apply: ex_RInt_continuous => u /(inside_between In0 In) /Solves [].
  have Flat t : inside a b t -> is_derive (fun t => y t * exp (- RInt rate t0 t)) t 0.
    move=> In; have [Continuous Slope] := Solves t In.
    have Integral : is_derive (RInt rate t0) t (rate t).
      apply: (is_derive_RInt rate _ t0) Continuous.
      apply: (locally_interval _ t a b (proj1 In) (proj2 In)) => u Above Below.
      exact/RInt_correct/Integrable.
    have := Derive.is_derive_mult _ _ _ _ _ Slope
      (is_derive_comp exp _ _ _ _ (is_derive_exp _) (is_derive_opp _ _ _ Integral)).
    by congr is_derive; rewrite /scal /= /mult /= /opp /=; ring.
  have [| |_ [_]] := MVT_gen (fun t => y t * exp (- RInt rate t0 t)) t0 t1 (fun _ => 0).
  - by move=> u Between; apply/Flat/(inside_between In0 In1); lra.
  - move=> u /(inside_between In0 In1) /Flat Slope.
    by apply/continuity_pt_filterlim/(ex_derive_continuous (fun t => _ : R)); exists 0.
  rewrite RInt_point /zero /= Ropp_0 exp_0 exp_Ropp => Equal.
  have -> : y t0 = y t1 * / exp (RInt rate t0 t1) by lra.
  by field; apply: Rgt_not_eq (exp_pos _).
Qed.

(** In words: let Y be a solution of Y′ = A(t)Y in m×m matrices on an open interval, where A is
    continuous. For any two times in it, det Y(t) = det Y(t₀) · exp ∫ tr A, integrated from t₀ to t.
    That a solution exists, the other part of the lemma, is not claimed. *)
Theorem liouville m (a b : Rbar) (A Y : R -> 'M[R]_m) (t0 t : R) :
  solves a b A Y -> inside a b t0 -> inside a b t ->
  \det (Y t) = \det (Y t0) * exp (RInt (fun s => \tr (A s) : R) t0 t).
Proof.
  move=> Solves In0 In.
  apply: (scalar_equation (y := fun s => \det (Y s)) In0 In) => s /Solves Each.
  split; first by apply: trace_continuous => i j; case: (Each i j).
  have := det_derive (fun i j => proj2 (Each i j)).
  by rewrite -mulmxA mul_mx_adj mul_mx_scalar mxtraceZ mulrC.
Qed.

(** The hypotheses can be met: A = (1 2t; 0 1) and Y = eᵗ(1 t²; 0 1), with Y(0) = I. *)
Example a_shear :
  let A t := rows 2 2 [:: [:: 1; 2 * t]; [:: 0; 1]] in
  let Y t := rows 2 2 [:: [:: exp t; t * t * exp t]; [:: 0; exp t]] in
  solves m_infty p_infty A Y /\ Y 0 = 1%:M.
Proof.
  move=> A Y; split; last first.
    by apply/matrixP; do 2 elim/each_of_2; rewrite !mxE /= ?exp_0 ?Rmult_0_l.
  move=> t _ i j; split.
  - apply: continuous_ext; first by move=> s; rewrite mxE; reflexivity.
    apply: (ex_derive_continuous (fun s => _ : R)).
    by elim/each_of_2: i; elim/each_of_2: j => /=; auto_derive.
  - apply: is_derive_ext; first by move=> s; rewrite mxE; reflexivity.
    have -> : (A t *m Y t) i j = linear (A t) (fun k => Y t k j) i by rewrite mxE.
    by elim/each_of_2: i; elim/each_of_2: j; rewrite /A /Y; write_out; auto_derive=> //; ring.
Qed.
