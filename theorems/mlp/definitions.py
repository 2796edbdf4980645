"""The definitions of Kuehn and Kuntz's Section 3."""

from symmorse import KK, Definition

DEFINITIONS = [
    Definition(
        "KK-3.2",
        "Multilayer perceptron",
        KK,
        "Definition 3.2",
        "An MLP $Φ$ on an open set $X ⊂ ℝⁿ$ starts from $h₀ = x$ and has $L$ blocks "
        "$h_l = W̃_l σ_l(a_l) + b̃_l$, where $a_l = W_l h_{l−1} + b_l$. Its output $Φ(x) = h_L$ is "
        "a number. Each neuron has its own activation, which is $Cᵏ$ and strictly monotone; for "
        "$k ≥ 1$ the paper means by this that $σ′ > 0$ throughout, or $σ′ < 0$. These networks "
        "form the set $Ξᵏ(X, ℝ)$. The paper also numbers $h₀, a₁, h₁, …, a_L, h_L$ as the layers "
        "$0, …, 2L$, with widths $d₀, …, d_{2L}$, and $W₁, W̃₁, …, W̃_L$ as $V₁, …, V_{2L}$.",
    ),
    Definition(
        "KK-3.4",
        "Vectorization",
        KK,
        "Definition 3.4",
        "The operator $vec$ writes the columns of a $p×q$ matrix one below the other, and so "
        "identifies these matrices with $ℝ^{pq}$.",
    ),
    Definition(
        "KK-3.5",
        "The parameter space of an MLP",
        KK,
        "Definition 3.5",
        "For fixed widths, the entries of all matrices form a point of $ℝ^{N_W}$, with "
        "$N_W = ∑ d_j d_{j−1}$, and those of all biases a point of $ℝ^{N_B}$, with "
        "$N_B = d₁ + ⋯ + d_{2L}$. A claim holds for almost all weights if it fails only on a set "
        "of Lebesgue measure zero in the product of these spaces. A star on the weight space "
        "marks the part in which every matrix has full rank, that is, a rank equal to the smaller "
        "of its dimensions.",
    ),
    Definition(
        "KK-3.7",
        "Equivalent MLPs",
        KK,
        "Definition 3.7",
        "Two MLPs on $X$ are equivalent if they agree at every point of $X$. One has a smaller "
        "architecture than the other if none of its layers is wider and it has fewer nodes in "
        "all. A missing layer counts as one of width 0.",
    ),
]
