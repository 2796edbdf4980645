(** * Theorem A *)

(** ** Paths *)

Lemma joined_trans n (S : vector n -> Prop) p q r : joined S p q -> joined S q r -> joined S p r.
Proof.
  move=> [f [F [F0 [F1 InF]]]] [g [G [G0 [G1 InG]]]].
  pose h t i := f (1 - relu (1 - 2 * t)) i + g (relu (2 * t - 1)) i - q i.
  have Early t : t <= 1 / 2 -> h t = f (2 * t).
    move=> Time; extensionality i; rewrite /h (_ : relu (2 * t - 1) = 0) ?G0; last by_cases.
    by rewrite (_ : 1 - relu _ = 2 * t); [ring | by_cases].
  have Late t : 1 / 2 <= t -> h t = g (2 * t - 1).
    move=> Time; extensionality i; rewrite /h (_ : 1 - relu _ = 1) ?F1; last by_cases.
    by rewrite (_ : relu _ = 2 * t - 1); [ring | by_cases].
  exists h; split; [| split; [| split]].
  - move=> i t; apply: (continuous_minus (fun _ => _ : R)) (continuous_const _ _).
    apply: (continuous_plus (fun _ => _ : R)).
    + apply: (continuous_comp _ (fun s => f s i)) (F _ _).
      apply: (continuous_minus (fun _ => 1)) (continuous_const _ _) _.
      by apply: continuous_max; by_calculus.
    + by apply: (continuous_comp _ (fun s => g s i)) (G _ _); apply: continuous_max; by_calculus.
  - by rewrite Early ?Rmult_0_r //; lra.
  - by rewrite Late -?G1; [congr g | ]; lra.
  - move=> t Range; case: (Rle_dec t (1 / 2)) => Time.
    + by rewrite Early //; apply: InF; lra.
    + by rewrite Late; [apply: InG |]; lra.
Qed.

(** What is locally constant on [0, 1] is constant. *)
Lemma along_the_interval (P : R -> Prop) :
  (forall s, 0 <= s <= 1 -> locally s (fun t => 0 <= t <= 1 -> (P s <-> P t))) -> P 0 -> P 1.
Proof.
  move=> Local Start; pose E t := 0 <= t <= 1 /\ P t.
  have E0 : E 0 by split=> //; lra.
  have Bound : is_upper_bound E 1 by move=> t [[]].
  have [s [Upper Least]] := completeness E (ex_intro _ 1 Bound) (ex_intro _ 0 E0).
  have Range : 0 <= s <= 1 by split; [apply: Upper | apply: Least].
  have [e Near] := Local s Range; have Positive := cond_pos e.
  have {}Near t : s - e < t < s + e -> 0 <= t <= 1 -> (P s <-> P t).
    by move=> Close; apply: Near; change (Rabs (t - s) < e); split_Rabs; lra.
  have Ps : P s.
    apply: NNPP => Fails; suff: s <= s - e by lra.
    apply: Least => t Et; have Below := Upper t Et; apply: Rnot_lt_le => Close.
    by case: Et => Unit Pt; apply/Fails/(Near t) => //; lra.
  case: (Rlt_dec 1 (s + e)) => [Close | Far]; first by apply/(Near 1) => //; lra.
  suff /Upper: E (s + e / 2) by lra.
  by split; [| apply/(Near (s + e / 2)) => //]; lra.
Qed.

(** ** Pulling a connected set back through one layer *)

Definition between (a b t : R) : Prop := a <= t <= b \/ b <= t <= a.
Definition keeps_order (sigma : R -> R) : Prop :=
  forall a b t, between a b t -> between (sigma a) (sigma b) (sigma t).

Lemma affine_segment m n (W : 'M[R]_(m, n)) b p q t :
  affine W b (segment p q t) = segment (affine W b p) (affine W b q) t.
Proof.
  extensionality i; rewrite /affine /segment /linear.
  rewrite (@sum_ext _ _ (fun j => (1 - t) * (W i j * p j) + t * (W i j * q j))) => [| j]; last ring.
  by rewrite -sum_plus -!sum_scaled; ring.
Qed.

(** Cover a path of images by boxes inside U. If two points have their images in one box, so has
    the segment between them, as each activation is monotone. *)
Lemma pull_back n k (W : 'M[R]_(k, n)) b sigma (K : vector n -> Prop) (U : vector k -> Prop) :
  let h x := activate sigma (affine W b x) in
  convex K -> open U -> (forall i, keeps_order (sigma i)) ->
  path_connected (fun y => image h K y /\ U y) -> path_connected (fun x => K x /\ U (h x)).
Proof.
  move=> h Convex Open Monotone Connected p q [Kp Up] [Kq Uq]; set S := fun x => _.
  have [| | g [G [G0 [G1 Inside]]]] := Connected (h p) (h q).
  - by split=> //; exists p.
  - by split=> //; exists q.
  have InBox (c : vector k) (e : posreal) x y : (forall z, ball c e z -> U z) ->
      K x -> K y -> ball c e (h x) -> ball c e (h y) -> joined S x y.
    move=> Box Kx Ky X Y; apply: joined_by_segment => t Range; split; first exact: Convex.
    apply: Box => i; have: between (h x i) (h y i) (h (segment x y t) i).
      rewrite /h affine_segment; apply: Monotone; rewrite /between /segment.
      by case: (Rle_dec (affine W b x i) (affine W b y i)); [left | right]; nra.
    move: (X i) (Y i); rewrite /between /ball /= /AbsRing_ball /abs /minus /plus /opp /=.
    by move=> *; split_Rabs; lra.
  pose P t := forall x, K x -> h x = g t -> joined S p x.
  suff: P 1 by apply.
  apply: (@along_the_interval P) => [s Range | x Kx].
  - have [[x [Kx X]] /Open [e Box]] := Inside s Range.
    have: locally s (fun t => ball (g s) e (g t)) by apply/(by_coordinates (G^~ s))/locally_ball.
    apply: filter_imp => t Near /Inside [[y [Ky Y]] _]; have Centre := ball_center (g s) e.
    split=> Reached z Kz Z.
    + by apply: joined_trans (Reached x Kx X) (InBox _ _ _ _ Box _ _ _ _); rewrite ?X ?Z.
    + by apply: joined_trans (Reached y Ky Y) (InBox _ _ _ _ Box _ _ _ _); rewrite ?Y ?Z.
  - have [e Box] := Open _ Up; rewrite G0 => X.
    by apply: (InBox _ _ _ _ Box); rewrite ?X //; apply: ball_center.
Qed.

Lemma injective_keeps_order sigma : is_continuous sigma -> injective sigma -> keeps_order sigma.
Proof.
  move=> Continuous Injective.
  have Takes a b y : between (sigma a) (sigma b) y -> exists t, between a b t /\ sigma t = y.
    move=> Y; have [| |t [T Value]] := IVT_gen sigma a b y.
    - by move=> t; apply/continuity_pt_filterlim/Continuous.
    - by move: Y; rewrite /between /Rmin /Rmax; case: Rle_dec; lra.
    - by exists t; split=> //; move: T; rewrite /between /Rmin /Rmax; case: Rle_dec; lra.
  have Beyond a b t : between a b t -> between (sigma t) (sigma b) (sigma a) -> sigma t = sigma a.
    move=> T /Takes [u [U /Injective Same]]; congr sigma; move: T U; rewrite /between; lra.
  move=> a b t T; have := Beyond a b t T; have := Beyond b a t; move: T; rewrite /between; lra.
Qed.

Lemma affine_image_convex m n (W : 'M[R]_(m, n)) b K : convex K -> convex (image (affine W b) K).
Proof.
  move=> Convex _ _ t [p [P <-]] [q [Q <-]] Range; exists (segment p q t).
  by rewrite affine_segment; split=> //; apply: Convex.
Qed.

(** ** The statement *)

Definition admissible (sigma : R -> R) : Prop :=
  sigma = relu \/ (is_continuous sigma /\ injective sigma).

(** The ReLU neurons alone, with the identity in place of the others, map a to z. *)
Definition clips k (sigma : 'I_k -> R -> R) (a z : vector k) : Prop :=
  forall i, (sigma i = relu -> z i = relu (a i)) /\ (sigma i <> relu -> z i = a i).

(** For each layer in turn, given its set K of inputs: A is its set of pre-activations, and F its
    image. The ReLU neurons map A into itself. F is convex, which need not be shown for a layer
    that has only ReLU and the identity. *)
Fixpoint convex_images n m (hidden : network n m) : (vector n -> Prop) -> Prop :=
  match hidden with
  | Done _ => fun _ => True
  | Layer _ _ _ W b sigma rest => fun K =>
      let A := image (affine W b) K in
      let F := image (fun x => activate sigma (affine W b x)) K in
      (forall a z, A a -> clips sigma a z -> A z) /\
      ((forall i, sigma i = relu \/ sigma i = id) \/ convex F) /\
      convex_images rest F
  end.

(** Such a layer only cuts A by an orthant. *)
Lemma clipped_image_convex n k (W : 'M[R]_(k, n)) b sigma K : convex K ->
  (forall a z, image (affine W b) K a -> clips sigma a z -> image (affine W b) K z) ->
  (forall i, sigma i = relu \/ sigma i = id) ->
  convex (image (fun x => activate sigma (affine W b x)) K).
Proof.
  move=> Convex Invariant Kinds _ _ t [p [P <-]] [q [Q <-]] Range.
  have Stays x : K x -> image (affine W b) K (activate sigma (affine W b x)).
    move=> X; apply: (Invariant (affine W b x)); first by exists x.
    by move=> i; rewrite /activate; split=> [-> //|]; case: (Kinds i) => ->.
  have [x [X Lifts]] := affine_image_convex Convex (Stays p P) (Stays q Q) Range.
  exists x; split=> //; rewrite Lifts; extensionality i; rewrite /segment /activate.
  case: (Kinds i) => -> //; apply: Rmax_right.
  by have := Rmax_l 0 (affine W b p i); have := Rmax_l 0 (affine W b q i); rewrite /relu; nra.
Qed.

Lemma admissible_continuous sigma : admissible sigma -> is_continuous sigma.
Proof. by case=> [-> | []] //; apply: relu_continuous. Qed.

(** In words: let the domain K be convex, and every hidden activation be ReLU, or continuous and
    injective; a layer may mix them. If the layers meet [convex_images], then the part of every
    decision region that lies in K is path-connected. The output layer is arbitrary. *)
Theorem convex_layer_images_give_connected_regions
    d k M (hidden : network d k) (W : 'M[R]_(M, k)) (b : vector M) (K : vector d -> Prop) :
  convex K -> each_activation admissible hidden -> convex_images hidden K ->
  forall m, path_connected (fun x => K x /\ region hidden W b m x).
Proof.
  move=> + + + m; elim: hidden W K => {d k} [n | n k l V c sigma rest IH] W K Convex /=.
    move=> _ _; apply: convex_is_connected => p q t [Kp P] [Kq Q] Range; split; first exact: Convex.
    by rewrite /region /outputs /= affine_segment; apply: wins_convex.
  move=> [First Rest] [Invariant [Image Later]].
  apply: (pull_back (U := region rest W b m) Convex).
  - exact/region_open/(each_activation_weaken admissible_continuous).
  - move=> i; case: (First i) => [-> | []]; last exact: injective_keeps_order.
    by move=> x y t; rewrite /between; by_cases.
  - by apply: IH => //; case: Image => //; apply: clipped_image_convex.
Qed.

(** The hypotheses can be met: on the half-plane x₂ > 0, a layer that mixes ReLU and exp. *)
Example a_mixed_layer :
  let K (x : vector 2) := 0 < x ord1 in
  let sigma (i : 'I_2) := nth id [:: relu; exp] i in
  let hidden := Layer (rows 2 2 [:: [:: 1; 1]; [:: 0; 1]]) (entries 2 [::]) sigma Done in
  convex K /\ each_activation admissible hidden /\ convex_images hidden K.
Proof.
  move=> K sigma hidden; rewrite /K.
  have Mix a b t : 0 <= t <= 1 -> forall c, c < a -> c < b -> c < a + t * (b - a).
    by move=> Range c; case: (Rle_dec t (1 / 2)); nra.
  split; [by move=> p q t P Q Range; apply: Mix | split; split=> //].
  - elim/each_of_2; [by left | right]; split; [exact: continuous_exp | exact: exp_inv].
  - move=> _ z [x [X <-]] /(_ ord1) [_ Second].
    exists (entries 2 [:: z ord0 - z ord1; z ord1]); split.
    + rewrite /entries /= Second; first by write_out; lra.
      by move/(f_equal (@^~ 0)); rewrite /sigma /= exp_0; by_cases.
    + by extensionality i; elim/each_of_2: i; write_out; lra.
  - split=> //; right=> _ _ t [p [P <-]] [q [Q <-]] Range; set y := segment _ _ _.
    have Y0 : 0 <= y ord0.
      rewrite /y /segment /activate /sigma /= /relu.
      by move: (affine _ _ p _) (affine _ _ q _) => u v; move: (Rmax_l 0 u) (Rmax_l 0 v); nra.
    have Y1 : exp 0 < y ord1 by apply: Mix => //; apply: exp_increasing; write_out; lra.
    have Positive := exp_pos 0; clearbody y.
    exists (entries 2 [:: y ord0 - ln (y ord1); ln (y ord1)]); split.
    + by rewrite /entries /= -(ln_exp 0); apply: ln_increasing.
    + extensionality i; elim/each_of_2: i; rewrite /activate /sigma; write_out; first by_cases.
      by rewrite -[RHS]exp_ln; [congr exp |]; lra.
Qed.
