(** * Decision regions

    A set is a predicate. [open], [locally] and [continuous] are Coquelicot's, for the largest
    distance between coordinates, which gives the usual topology of Rⁿ. *)

Definition image n m (h : vector n -> vector m) (S : vector n -> Prop) (y : vector m) : Prop :=
  exists x, S x /\ h x = y.
Definition everything n (x : vector n) : Prop := True.
Arguments everything {n}.

Definition segment n (p q : vector n) (t : R) : vector n := fun i => p i + t * (q i - p i).
Definition convex n (S : vector n -> Prop) : Prop :=
  forall p q t, S p -> S q -> 0 <= t <= 1 -> S (segment p q t).

(** A path is continuous on all of R here, as any path on [0, 1] is once it is held at its ends.
    The empty set counts as connected. *)
Definition joined n (S : vector n -> Prop) (p q : vector n) : Prop :=
  exists g : R -> vector n, (forall i t, continuous (fun s => g s i) t) /\
    g 0 = p /\ g 1 = q /\ forall t, 0 <= t <= 1 -> S (g t).
Definition path_connected n (S : vector n -> Prop) : Prop :=
  forall p q, S p -> S q -> joined S p q.

(** A classifier is a network of hidden layers, then the outputs Wh + b. [wins m] is the set D_m of
    outputs whose entry m alone is largest, and [region … m] is the decision region C_m. *)
Definition outputs d k M (hidden : network d k) (W : 'M[R]_(M, k)) (b : vector M) (x : vector d) :=
  affine W b (run hidden x).
Definition wins M (m : 'I_M) (y : vector M) : Prop := forall j, j <> m -> y j < y m.
Definition region d k M (hidden : network d k) (W : 'M[R]_(M, k)) b m (x : vector d) : Prop :=
  wins m (outputs hidden W b x).

Definition is_continuous (sigma : R -> R) : Prop := forall t, continuous sigma t.
Definition relu (t : R) : R := Rmax 0 t.
Definition leaky (t : R) : R := Rmax (t / 2) t.

Ltac by_cases := rewrite /relu /leaky /Rmax; repeat case: Rle_dec; intros; lra.

Lemma continuous_max (f g : R -> R) :
  is_continuous f -> is_continuous g -> is_continuous (fun t => Rmax (f t) (g t)).
Proof.
  move=> F G t; apply: (continuous_ext (fun t => (f t + g t + Rabs (f t - g t)) * / 2)).
    by move=> s; rewrite /Rmax; case: Rle_dec => ?; split_Rabs; lra.
  apply: (continuous_mult (fun t => _ : R)) (continuous_const _ _).
  apply: continuous_plus (continuous_plus _ _ _ (F t) (G t)) _.
  exact: continuous_Rabs_comp (continuous_minus _ _ _ (F t) (G t)).
Qed.

Ltac by_calculus := move=> ?; apply: (ex_derive_continuous (fun _ => _ : R)); by auto_derive.

Lemma relu_continuous : is_continuous relu.
Proof. by apply: continuous_max; by_calculus. Qed.

Lemma leaky_continuous : is_continuous leaky.
Proof. by apply: continuous_max; by_calculus. Qed.

Lemma leaky_bijective : bijective leaky.
Proof.
  by exists (fun y => Rmin (2 * y) y) => t; rewrite /Rmin /leaky /Rmax; do 2 case: Rle_dec; lra.
Qed.

Lemma near_all (T : UniformSpace) (x : T) (I : finType) (P : I -> T -> Prop) :
  (forall i, locally x (P i)) -> locally x (fun y => forall i, P i y).
Proof.
  move=> Each; suff: locally x (fun y => forall i, i \in enum I -> P i y).
    by apply: filter_imp => y All i; apply: All; rewrite mem_enum.
  elim: (enum I) => [| j r IH]; first exact: filter_forall.
  apply: filter_imp (filter_and _ _ (Each j) IH) => y [First Rest] i.
  by rewrite inE => /predU1P [-> | /Rest].
Qed.

Lemma by_coordinates (T : UniformSpace) n (h : T -> vector n) x :
  (forall i, continuous (fun y => h y i) x) -> continuous h x.
Proof.
  move=> Each; apply/filterlim_locally => e.
  by apply: (near_all (P := fun i y => ball (h x i) e (h y i))) => i; apply/Each/locally_ball.
Qed.

Lemma coordinate_continuous n i (x : vector n) : continuous (fun y : vector n => y i) x.
Proof. by apply/filterlim_locally => e; exists e => y; apply. Qed.

Lemma affine_continuous m n (W : 'M[R]_(m, n)) b x i : continuous (fun x => affine W b x i) x.
Proof.
  apply: (continuous_plus (fun x => linear W x i)) (continuous_const _ _).
  rewrite /linear /sum; elim: (index_enum _) => [| j r IH].
  - by apply: continuous_ext (continuous_const 0 x) => y; rewrite big_nil.
  - have Term := continuous_scal_r (W i j) _ _ (@coordinate_continuous n j x).
    by apply: continuous_ext (continuous_plus _ _ _ Term IH) => y; rewrite big_cons.
Qed.

Lemma open_preimage n m (h : vector n -> vector m) (U : vector m -> Prop) :
  (forall x i, continuous (fun y => h y i) x) -> open U -> open (fun x => U (h x)).
Proof. by move=> Each Open x /Open; apply: (by_coordinates (Each x)). Qed.

Lemma wins_open M (m : 'I_M) : open (wins m).
Proof.
  move=> y Wins; apply: near_all => j; case: (classic (j = m)) => [Same | /Wins Ahead].
    exact: filter_forall.
  have Half : 0 < (y m - y j) / 2 by lra.
  exists (mkposreal _ Half) => z Near _; move: (Near j) (Near m).
  by rewrite /ball /= /AbsRing_ball /abs /minus /plus /opp /= => *; split_Rabs; lra.
Qed.

Lemma wins_convex M (m : 'I_M) : convex (wins m).
Proof.
  move=> p q t P Q Range j Other; have := P j Other; have := Q j Other; rewrite /segment.
  by case: (Rle_dec t (1 / 2)); nra.
Qed.

Lemma region_open d k M (hidden : network d k) (W : 'M[R]_(M, k)) b m :
  each_activation is_continuous hidden -> open (region hidden W b m).
Proof.
  elim: hidden W => {d k} [n W _ | n k l V c sigma rest IH W [First Rest]].
  - exact: open_preimage (@affine_continuous _ _ W b) (@wins_open _ m).
  - apply: (open_preimage (h := fun x => activate sigma (affine V c x)) _ (IH W Rest)) => x i.
    exact: continuous_comp (@affine_continuous _ _ V c x i) (First i _).
Qed.

Lemma joined_by_segment n (S : vector n -> Prop) p q :
  (forall t, 0 <= t <= 1 -> S (segment p q t)) -> joined S p q.
Proof.
  exists (segment p q); split; first by rewrite /segment => i; by_calculus.
  by do 2 (split; first by extensionality i; rewrite /segment; ring).
Qed.

Lemma convex_is_connected n (S : vector n -> Prop) : convex S -> path_connected S.
Proof. by move=> Convex p q P Q; apply: joined_by_segment => t; apply: Convex. Qed.
