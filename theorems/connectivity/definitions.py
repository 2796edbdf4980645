"""Le and Phung's numbered definitions."""

from symmorse import LP, Definition

DEFINITIONS = [
    Definition(
        "LP-1",
        "Preimage",
        LP,
        "Definition 1",
        "Under a map $f: U → V$, the preimage $f⁻¹(A)$ of a set $A ⊂ V$ consists of the points "
        "$u ∈ U$ with $f(u) ∈ A$. It holds no point outside the domain $U$.",
    ),
    Definition(
        "LP-3",
        "Path-connected set",
        LP,
        "Definition 3",
        "A set $A ⊂ ℝᵐ$ is path-connected if any two of its points are the ends $γ(0)$ and $γ(1)$ "
        "of a continuous map $γ: [0, 1] → A$. So the empty set is path-connected. In the titles of "
        "these statements, connected means path-connected.",
    ),
    Definition(
        "LP-6",
        "Decision region",
        LP,
        "Definition 6",
        "A network has layers $l = 1, …, L$, of widths $n_l$, with affine maps "
        "$h_l(y) = W_l y + b_l$. Starting from $f₀(x) = x ∈ ℝᵈ$, a hidden layer computes "
        "$f_l = σ_l(h_l(f_{l−1}))$, and the outputs are $f_L = h_L(f_{L−1})$.\n\n"
        "Let $D_m$ be the open convex set of outputs $o$ with $o_m > o_j$ for all $j ≠ m$. The "
        "decision region of class $m$ is $C_m = f_L⁻¹(D_m)$. It is open if the activations are "
        "continuous.\n\n"
        "The paper counts classes from 1, and symmorse from 0: $C₁$ is the region of label 0. "
        "Before symmorse tests a hypothesis, it folds a layer without an activation into the next, "
        "and drops an increasing activation that all outputs share. Neither changes a region.",
    ),
    Definition(
        "LP-8",
        "Piecewise-connected set",
        LP,
        "Definition 8",
        "A set $A ⊂ ℝᵐ$ is piecewise-connected, or polygonally connected, if any two of its points "
        "are joined by a chain of finitely many segments that lie in $A$.",
    ),
]
