"""The numbered definitions of Kuehn and Kuntz's Section 4."""

from symmorse import KK, Definition

DEFINITIONS = [
    Definition(
        "KK-4.2",
        "Neural ODE",
        KK,
        "Definition 4.2",
        "A scalar neural ODE on an open set $X ⊂ ℝⁿ$ is the map $Φ(x) = W̃h_a(T) + b̃$, where "
        "$a = Wx + b$ and $h_a$ solves $h′ = f(t, h)$ in $ℝᵐ$ with $h_a(0) = a$. The field $f$ is "
        "defined on a product of open sets. It is continuous, and so are its derivatives by $h$ up "
        "to an order $k ≥ 1$; we then call it $Cᵏ$ in the state. The solution from every $x ∈ X$ "
        "must exist up to the time $T$.\n\n"
        "If $W$ and $W̃$ have full rank, it is non-augmented for $m ≤ n$ and augmented for "
        "$m > n$. Otherwise it is degenerate.",
    ),
    Definition(
        "KK-4.7",
        "The weight space of a neural ODE",
        KK,
        "Definition 4.7",
        "The weight space $V$ consists of all $(W, W̃, b, b̃)$, and has dimension $mn + 2m + 1$. "
        "The field is no part of it. The subset $V*$ is where both $W$ and $W̃$ have full rank.",
    ),
    Definition(
        "KK-4.21",
        "Parameterised neural ODE",
        KK,
        "Definition 4.21",
        "Fix a map $f_θ(t, h, θ)$, and let its parameters be a function $θ(t)$ with values in "
        "$ℝᵖ$. This gives a parameterised neural ODE of order $k$ if the field "
        "$f(t, h) = f_θ(t, h, θ(t))$ gives a neural ODE of order $k$ as in Definition 4.2. The "
        "set $Θᵏ$ consists of the functions $θ$ for which it does.",
    ),
]
