(** * Le and Phung, Theorem 18, is false *)

(** The set f(Rᵈ) ∩ D_m of the outputs that choose class m. *)
Definition class_outputs d k M (hidden : network d k) (W : 'M[R]_(M, k)) b m (y : vector M) :=
  image (outputs hidden W b) everything y /\ wins m y.

(** As printed: if the activations are continuous bijections, then C_m is open and path-connected
    exactly when f(Rᵈ) ∩ D_m is. *)
Definition theorem_18_as_printed : Prop :=
  forall d k M (hidden : network d k) (W : 'M[R]_(M, k)) (b : vector M) (m : 'I_M),
    bijective_layers hidden ->
    (open (region hidden W b m) /\ path_connected (region hidden W b m) <->
     open (class_outputs hidden W b m) /\ path_connected (class_outputs hidden W b m)).

(** With λ = [leaky], the outputs are (λ(x₁) + λ(−x₁) + λ(x₂), 1 + λ(x₂)). *)
Definition hidden18 :=
  Layer (rows 3 2 [:: [:: 1; 0]; [:: -1; 0]; [:: 0; 1]]) (entries 3 [::]) (fun _ => leaky) Done.
Definition W18 := rows 2 3 [:: [:: 1; 1; 1]; [:: 0; 0; 1]].
Definition b18 := entries 2 [:: 0; 1].

Lemma outputs18 x : outputs hidden18 W18 b18 x =
  entries 2 [:: Rabs (x ord0) / 2 + leaky (x ord1); 1 + leaky (x ord1)].
Proof.
  extensionality i; rewrite -fold /outputs /W18 /b18 /= /activate.
  by elim/each_of_2: i; write_out; by_cases.
Qed.

Lemma class_outputs18 y : class_outputs hidden18 W18 b18 ord0 y <-> wins ord0 y.
Proof.
  split=> [[] // | Wins]; split=> //; move/wins_first: Wins => Ahead.
  have [inverse _ Cancels] := leaky_bijective.
  exists (entries 2 [:: 2 * (y ord0 - y ord1 + 1); inverse (y ord1 - 1)]); split=> //.
  rewrite outputs18; extensionality i.
  by elim/each_of_2: i; rewrite /entries /= Cancels ?Rabs_pos_eq; lra.
Qed.

(** This network meets every hypothesis: its outputs of class 0 are a whole open half-plane. Yet
    its region is |x₁| > 2. So the failure owes nothing to how "open" is read. *)
Example a_fold_of_the_plane :
  bijective_layers hidden18 /\
  open (class_outputs hidden18 W18 b18 ord0) /\
  path_connected (class_outputs hidden18 W18 b18 ord0) /\
  ~ path_connected (region hidden18 W18 b18 ord0).
Proof.
  split; [by split=> //; apply: leaky_layer | split; [| split]].
  - by apply: open_ext (@wins_open 2 ord0) => y; rewrite class_outputs18.
  - apply: convex_is_connected => p q t [_ P] [_ Q] Range.
    exact/class_outputs18/wins_convex.
  - by apply: two_sides => x; rewrite /region wins_first outputs18 /entries /=; lra.
Qed.

(** In words: the printed Theorem 18 does not hold. *)
Theorem theorem_18_is_false : ~ theorem_18_as_printed.
Proof.
  have [Bijective [Open [Connected Split]]] := a_fold_of_the_plane.
  by move=> /(_ _ _ _ _ W18 b18 ord0 Bijective) [_ /(_ (conj Open Connected)) []].
Qed.
