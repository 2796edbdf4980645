(** * Theorem A on all of Rᵈ *)

Lemma open_and_connected d k M (hidden : network d k) (W : 'M[R]_(M, k)) b m :
  each_activation admissible hidden -> convex_images hidden everything ->
  open (region hidden W b m) /\ path_connected (region hidden W b m).
Proof.
  move=> Admissible Images.
  split; first exact/region_open/(each_activation_weaken admissible_continuous).
  move=> p q P Q; have [//| g [G [G0 [G1 Inside]]]] :=
    convex_layer_images_give_connected_regions (K := everything) _ Admissible Images
      (conj I P) (conj I Q).
  by exists g; do 3 split=> //; move=> t /Inside [].
Qed.
