(** * Le and Phung, Theorem 21 *)

Definition continuous_bijection (sigma : R -> R) : Prop := is_continuous sigma /\ bijective sigma.

Lemma every_image_is_everything n m (hidden : network n m) (K : vector n -> Prop) :
  (forall x, K x) -> never_widens hidden -> each_matrix full_rank hidden ->
  each_activation continuous_bijection hidden -> convex_images hidden K.
Proof.
  elim: hidden K => {n m} //= n k m W b sigma rest IH K All [Narrow ?] [Full ?] [Bijective ?].
  have Onto y : image (fun x => activate sigma (affine W b x)) K y.
    have /fin_all_exists [a Inverse] i : exists t, sigma i t = y i.
      by case: (Bijective i) => _ [inverse _ Cancels]; exists (inverse (y i)).
    have [x X] := affine_onto b a Narrow Full.
    by exists x; split=> //; rewrite X; apply: functional_extensionality.
  split; first by move=> _ z _ _; have [x X] := affine_onto b z Narrow Full; exists x.
  by split; [right=> * | apply: IH].
Qed.

(** In words: on all of Rᵈ, let the widths never increase up to the last hidden layer, the hidden
    matrices have full rank, and the activations be continuous bijections of R. Then every decision
    region is open and path-connected. *)
Theorem bijective_pyramids_have_connected_regions
    d k M (hidden : network d k) (W : 'M[R]_(M, k)) (b : vector M) :
  never_widens hidden -> each_matrix full_rank hidden ->
  each_activation continuous_bijection hidden ->
  forall m, open (region hidden W b m) /\ path_connected (region hidden W b m).
Proof.
  move=> Narrow Full Bijective m; apply: open_and_connected; last exact: every_image_is_everything.
  by apply: each_activation_weaken Bijective => sigma [Continuous /bij_inj Injective]; right.
Qed.

(** The hypotheses can be met: widths 3-2-1 with leaky ReLU. *)
Example a_leaky_pyramid :
  let hidden :=
    Layer (rows 2 3 [:: [:: 1; 2; 3]; [:: 0; 1; -1]]) (entries 2 [:: 1; -1]) (fun _ => leaky)
    (Layer (rows 1 2 [:: [:: 1; -2]]) (entries 1 [:: 0]) (fun _ => leaky) Done)
  in never_widens hidden /\ each_matrix full_rank hidden /\
     each_activation continuous_bijection hidden.
Proof.
  have Leaky := conj leaky_continuous leaky_bijective.
  split=> //; split=> //; split; [| split=> //]; apply/full_rank_onto => // y.
  - by exists (entries 3 [:: y ord0 - 2 * y ord1; y ord1]); elim/each_of_2; write_out; lra.
  - by exists (entries 2 [:: y ord0]); elim/each_of_1; write_out; lra.
Qed.
