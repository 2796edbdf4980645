Set Warnings "-ambiguous-paths,-notation-overridden".
From Coq Require Import Reals Lra Classical ClassicalEpsilon FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From mathcomp Require Import ssreflect ssrfun ssrbool eqtype ssrnat seq choice fintype bigop.
From mathcomp Require Import fingroup perm ssralg matrix mxalgebra.
Import GRing.Theory.
Set Implicit Arguments.
Unset Strict Implicit.
Open Scope ring_scope.
Open Scope R_scope.

(** * Real matrices

    Coq's real numbers are declared a field of MathComp, so that the product [*m], [\rank], [\det]
    and [\tr] are that library's own. *)

Definition real_eq (x y : R) : bool := Req_EM_T x y.
Lemma real_eqP : Equality.axiom real_eq.
Proof. exact (fun x y => sumboolP (Req_EM_T x y)). Qed.
Canonical real_eqType := EqType R (EqMixin real_eqP).

Definition real_find (P : pred R) (_ : nat) : option R :=
  let x := epsilon (inhabits 0) P in if P x then Some x else None.
Lemma real_choice : choiceMixin R.
Proof.
  exists real_find; rewrite /real_find.
  - by move=> P n x; case E: (P _) => // - [<-].
  - by move=> P /(epsilon_spec (inhabits 0) P) ->; exists O.
  - by move=> P Q /functional_extensionality ->.
Qed.
Canonical real_choiceType := ChoiceType R real_choice.

Canonical real_zmodType :=
  ZmodType R (ZmodMixin (fun x y z => esym (Rplus_assoc x y z)) Rplus_comm Rplus_0_l Rplus_opp_l).
Canonical real_ringType :=
  RingType R (RingMixin (fun x y z => esym (Rmult_assoc x y z)) Rmult_1_l Rmult_1_r
    Rmult_plus_distr_r Rmult_plus_distr_l (introN (real_eqP 1 0) R1_neq_R0)).
Canonical real_comRingType := ComRingType R Rmult_comm.

Lemma real_inverse : GRing.Field.axiom Rinv.
Proof. by move=> x /eqP; apply: Rinv_l. Qed.
Canonical real_unitRingType := UnitRingType R (FieldUnitMixin real_inverse Rinv_0).
Canonical real_comUnitRingType := [comUnitRingType of R].
Canonical real_idomainType := IdomainType R (FieldIdomainMixin (FieldMixin real_inverse Rinv_0)).
Canonical real_fieldType := FieldType R (FieldMixin real_inverse Rinv_0).

(** ['M[R]_(m, n)] has m rows and n columns, and ['I_n] is the set of indices 0, …, n − 1. *)
Definition full_rank m n (W : 'M[R]_(m, n)) : Prop := \rank W = minn m n.

Notation vector n := ('I_n -> R).
Definition sum n (terms : vector n) : R := \sum_j terms j.
Definition linear m n (W : 'M[R]_(m, n)) (x : vector n) : vector m :=
  fun i => sum (fun j => W i j * x j).
Definition affine m n (W : 'M[R]_(m, n)) (b : vector m) (x : vector n) : vector m :=
  fun i => linear W x i + b i.

(** A vector from its entries, and a matrix from its rows. *)
Definition entries n (x : seq R) : vector n := fun i => nth 0 x i.
Definition rows m n (W : seq (seq R)) : 'M[R]_(m, n) := \matrix_(i, j) nth 0 (nth [::] W i) j.
Arguments entries n x i : clear implicits.

Lemma sum_none (f : vector 0) : sum f = 0.
Proof. exact: big_ord0. Qed.

Lemma sum_first n (f : vector n.+1) : sum f = f ord0 + sum (fun j => f (lift ord0 j)).
Proof. exact: big_ord_recl. Qed.

Lemma sum_ext n (f g : vector n) : (forall j, f j = g j) -> sum f = sum g.
Proof. by move=> Same; apply: eq_bigr => j _. Qed.

Lemma sum_scaled n c (f : vector n) : c * sum f = sum (fun j => c * f j).
Proof. exact: (@mulr_sumr real_ringType). Qed.

Lemma sum_plus n (f g : vector n) : sum f + sum g = sum (fun j => f j + g j).
Proof. by rewrite /sum (big_split (GRing.add_comoid real_zmodType)). Qed.

Lemma sum_single n (f : vector n) i : (forall j, j != i -> f j = 0) -> sum f = f i.
Proof. by move=> Zero; rewrite /sum (bigD1 i) //= big1 // addr0. Qed.

Lemma full_rank_onto m n (W : 'M[R]_(m, n)) : (m <= n)%nat ->
  full_rank W <-> forall y, exists x, forall i, linear W x i = y i.
Proof.
  rewrite /full_rank => /minn_idPl ->; split.
  - move=> /eqP /row_freeP [B Inverse] y; exists (fun j => (B *m \col_i y i) j ord0) => i.
    have: (W *m (B *m \col_i y i)) i ord0 = y i by rewrite mulmxA Inverse mul1mx mxE.
    by rewrite mxE.
  - move=> Onto; have [B Inverse] := fin_all_exists (fun k => Onto (fun i => (1%:M : 'M_m) i k)).
    apply/eqP/row_freeP; exists (\matrix_(j, k) B k j); apply/matrixP => i k.
    by rewrite -Inverse mxE; apply: eq_bigr => j _; rewrite mxE.
Qed.

Lemma affine_onto m n (W : 'M[R]_(m, n)) b y : (m <= n)%nat -> full_rank W ->
  exists x, affine W b x = y.
Proof.
  move=> Narrow /(full_rank_onto W Narrow) /(_ (fun i => y i - b i)) [x Maps].
  by exists x; extensionality i; rewrite /affine Maps; ring.
Qed.

Lemma each_of_1 (P : 'I_1 -> Prop) : P ord0 -> forall i, P i.
Proof. by move=> First i; rewrite (_ : i = ord0) //; apply: val_inj; case: i => [[]]. Qed.

Notation ord1 := (lift ord0 ord0).
Lemma each_of_2 (P : 'I_2 -> Prop) : P ord0 -> P ord1 -> forall i, P i.
Proof. by move=> First Second i; case: (unliftP ord0 i) => [j|] -> //; elim/each_of_1: j. Qed.

Ltac write_out := rewrite /affine /linear ?sum_first ?sum_none /rows ?mxE /entries /=.
