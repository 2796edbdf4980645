(** * What the two counterexamples share *)

(** Every hidden layer has one activation for all its neurons, a continuous bijection of R. This
    is the strictest reading of the paper's hypothesis, so a refutation covers any other. *)
Fixpoint bijective_layers n m (hidden : network n m) : Prop :=
  if hidden is Layer _ _ _ _ _ sigma rest
  then (exists s, sigma = (fun _ => s) /\ is_continuous s /\ bijective s) /\ bijective_layers rest
  else True.

Lemma leaky_layer k :
  exists s, (fun _ : 'I_k => leaky) = (fun _ => s) /\ is_continuous s /\ bijective s.
Proof. by exists leaky; split=> //; split; [apply: leaky_continuous | apply: leaky_bijective]. Qed.

Lemma fold t : leaky t + leaky (- t) = Rabs t / 2.
Proof. by split_Rabs; by_cases. Qed.

Lemma wins_first (y : vector 2) : wins ord0 y <-> y ord1 < y ord0.
Proof. by split=> [Wins | Ahead]; [apply: Wins | elim/each_of_2]. Qed.

(** A path from x₁ = −3 to x₁ = 3 crosses x₁ = 0, by the intermediate value theorem. *)
Lemma two_sides n (S : vector n.+1 -> Prop) :
  (forall x, S x <-> 2 < Rabs (x ord0)) -> ~ path_connected S.
Proof.
  move=> Is /(_ (fun _ => -3) (fun _ => 3)) [| |g [G [G0 [G1 Inside]]]];
    try by apply/Is; split_Rabs; lra.
  have [| | | |t [/Inside /Is Far Zero]] := IVT (fun t => g t ord0) 0 1; rewrite ?G0 ?G1; try lra.
  - by move=> t; apply/continuity_pt_filterlim/G.
  - by move: Far; rewrite Zero Rabs_R0; lra.
Qed.
