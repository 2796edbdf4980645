(** * Networks of any widths and depth *)

(** A [network n m] maps Rⁿ to Rᵐ. It is a list of layers x ↦ σ(Wx + b), ended by [Done]. Each
    neuron has its own activation, which is any real function; in a plain layer it is [id]. *)
Inductive network : nat -> nat -> Type :=
| Done n : network n n
| Layer n k m (W : 'M[R]_(k, n)) (b : vector k) (sigma : 'I_k -> R -> R) (rest : network k m)
  : network n m.
Arguments Done {n}.

Definition activate k (sigma : 'I_k -> R -> R) (a : vector k) : vector k := fun i => sigma i (a i).

Fixpoint run n m (f : network n m) : vector n -> vector m :=
  match f with
  | Done _ => fun x => x
  | Layer _ _ _ W b sigma rest => fun x => run rest (activate sigma (affine W b x))
  end.

Fixpoint each_matrix (P : forall k n, 'M[R]_(k, n) -> Prop) n m (f : network n m) : Prop :=
  if f is Layer _ _ _ W _ _ rest then P _ _ W /\ each_matrix P rest else True.

Fixpoint each_activation (P : (R -> R) -> Prop) n m (f : network n m) : Prop :=
  if f is Layer _ _ _ _ _ sigma rest then (forall i, P (sigma i)) /\ each_activation P rest
  else True.

(** No layer has more neurons than it has inputs. *)
Definition never_widens := each_matrix (fun neurons inputs _ => neurons <= inputs)%nat.

Lemma each_activation_weaken (P Q : (R -> R) -> Prop) n m (f : network n m) :
  (forall s, P s -> Q s) -> each_activation P f -> each_activation Q f.
Proof.
  by move=> Weaker; elim: f => {n m} //= n k m W b sigma rest IH [First /IH Rest]; auto.
Qed.
