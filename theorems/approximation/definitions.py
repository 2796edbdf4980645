"""The definitions of Kuehn and Kuntz's Section 2."""

from symmorse import KK, Definition

DEFINITIONS = [
    Definition(
        "KK-2.1",
        "Morse function",
        KK,
        "Definition 2.1",
        "Let $Φ$ be a real $C²$ function on an open set $X ⊂ ℝⁿ$. A point $p$ is critical if "
        "$∇Φ(p) = 0$. A critical point is degenerate if the Hessian $H_Φ(p)$ is singular. $Φ$ is "
        "a Morse function if it has no degenerate critical point.",
    ),
    Definition(
        "KK-2.3",
        "The classes C1, C2 and C3",
        KK,
        "Definition 2.3",
        "A real $C¹$ function on an open set is of class C1 if it has no critical point. A $C²$ "
        "function is of class C2 if it has critical points and none is degenerate, and of class "
        "C3 if it has a degenerate one. So each $C²$ function is in exactly one class, and the "
        "Morse functions are those of C1 and C2. The names of the classes say nothing about "
        "smoothness.",
    ),
    Definition(
        "KK-2.4",
        "Universal approximation",
        KK,
        "Definition 2.4",
        "A family of networks $Φ_θ$ from $X$ to a metric space $Y$ is a universal approximator of "
        "$Cᵏ(X, Y)$ if, for every $Ψ$ in that space and every $ε > 0$, some $Φ_θ$ is within $ε$ "
        "of $Ψ$ at every point of $X$.",
    ),
    Definition(
        "KK-2.5",
        "Universal embedding",
        KK,
        "Definition 2.5",
        "A family of networks $Φ_θ$ from $X$ to $Y$ has the universal embedding property for "
        "$Cᵏ(X, Y)$ if every function of that space is exactly some $Φ_θ$.",
    ),
]
