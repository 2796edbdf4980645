(** * Le and Phung, Corollary 20, is false *)

Definition closure n (S : vector n -> Prop) (y : vector n) : Prop :=
  forall e, 0 < e -> exists z, S z /\ forall i, Rabs (z i - y i) < e.

(** An intersection of finitely many closed half-spaces. *)
Definition polyhedron n (S : vector n -> Prop) : Prop :=
  exists r (N : 'M[R]_(r, n)) c, forall y, S y <-> forall i, 0 <= affine N c y i.

(** As printed: if the image A of the last hidden layer is convex, or its closure is a polyhedron,
    then every C_m is open and path-connected. The corollary names no condition on the activations.
    We grant it that of Theorem 18, from which it is drawn, which only makes it harder to refute. *)
Definition corollary_20_as_printed : Prop :=
  forall d k M (hidden : network d k) (W : 'M[R]_(M, k)) (b : vector M) (m : 'I_M),
    bijective_layers hidden ->
    let A := image (run hidden) everything in
    convex A \/ polyhedron (closure A) ->
    open (region hidden W b m) /\ path_connected (region hidden W b m).

(** With λ = [leaky], the outputs are (λ(λ(x) + λ(−x)), 1). *)
Definition hidden20 :=
  Layer (rows 2 1 [:: [:: 1]; [:: -1]]) (entries 2 [::]) (fun _ => leaky)
  (Layer (rows 1 2 [:: [:: 1; 1]]) (entries 1 [::]) (fun _ => leaky) Done).
Definition W20 := rows 2 1 [:: [:: 1]; [:: 0]].
Definition b20 := entries 2 [:: 0; 1].

Lemma run20 x : run hidden20 x = fun _ => Rabs (x ord0) / 2.
Proof.
  extensionality i; elim/each_of_1: i; rewrite /= /activate; write_out.
  rewrite [X in leaky X](_ : _ = Rabs (x ord0) / 2); split_Rabs; by_cases.
Qed.

Lemma image20 y : image (run hidden20) everything y <-> 0 <= y ord0.
Proof.
  split=> [[x [_ <-]] | Positive]; first by rewrite run20; split_Rabs; lra.
  exists (fun _ => 2 * y ord0); split=> //; rewrite run20; extensionality i.
  by elim/each_of_1: i; split_Rabs; lra.
Qed.

(** This network meets both alternatives, as A = [0, ∞). Yet its region is |x| > 2. *)
Example a_fold_of_the_line :
  let A := image (run hidden20) everything in
  bijective_layers hidden20 /\ convex A /\ polyhedron (closure A) /\
  ~ path_connected (region hidden20 W20 b20 ord0).
Proof.
  split; [by do 2 (split; first exact: leaky_layer) | split; [| split]].
  - by move=> p q t /image20 P /image20 Q Range; apply/image20; rewrite /segment; nra.
  - exists 1%nat, (rows 1 1 [:: [:: 1]]), (entries 1 [::]) => y; split.
    + move=> Close; elim/each_of_1; write_out; apply: Rnot_lt_le => Negative.
      by have [| z [/image20 Z /(_ ord0) Near]] := Close (- y ord0); [| split_Rabs]; lra.
    + move=> /(_ ord0); write_out=> Y e Positive; exists y.
      by split=> [| i]; [apply/image20 | split_Rabs]; lra.
  - apply: two_sides => x; rewrite /region wins_first /outputs run20 /W20 /b20.
    by write_out; lra.
Qed.

(** In words: the printed Corollary 20 does not hold. *)
Theorem corollary_20_is_false : ~ corollary_20_as_printed.
Proof.
  have [Bijective [Convex [_ Split]]] := a_fold_of_the_line.
  by move=> /(_ _ _ _ _ W20 b20 ord0 Bijective (or_introl Convex)) [].
Qed.
