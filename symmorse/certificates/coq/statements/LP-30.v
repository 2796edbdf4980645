(** * Le and Phung, Theorem 30 *)

(** In words: on all of Rᵈ, take one hidden layer of k ≤ d ReLU neurons whose matrix has full rank.
    Then every decision region is open and path-connected. *)
Theorem one_narrow_relu_layer_has_connected_regions
    d k M (W1 : 'M[R]_(k, d)) (b1 : vector k) (W2 : 'M[R]_(M, k)) (b2 : vector M) :
  (k <= d)%nat -> full_rank W1 ->
  forall m, let C := region (Layer W1 b1 (fun _ => relu) Done) W2 b2 m in
    open C /\ path_connected C.
Proof.
  move=> Narrow Full m; apply: open_and_connected; first by split=> // i; left.
  split; last by split=> //; left; left.
  by move=> _ z _ _; have [x X] := affine_onto b1 z Narrow Full; exists x.
Qed.

(** The hypotheses can be met: two neurons on three inputs. *)
Example a_narrow_layer : (2 <= 3)%nat /\ full_rank (rows 2 3 [:: [:: 1; 2; 3]; [:: 0; 1; -1]]).
Proof.
  split=> //; apply/full_rank_onto => // y.
  by exists (entries 3 [:: y ord0 - 2 * y ord1; y ord1]); elim/each_of_2; write_out; lra.
Qed.
