"""How the Morse engine divides its budget. Each share is a fraction of what is then left.

A share that is not used up goes back to the arguments that follow. The last one gets all the rest.
"""

# For the whole network, in this order.
SEARCH_AT_ONCE = 0.9
"""A search before any structure is sought, if the weights show none."""
CONSTANCY = 0.5

# For each part that the structure splits off, in this order.
SUMMAND = 0.5
BOTTLENECK = 0.9
FACTOR_OF_COMPOSITION = 0.8
"""First the inner and then the outer one; the rest joins their points."""
OTHER_COORDINATES = 0.5
ALGEBRA = 0.3
BEFORE_FACTORING, FACTORING = 0.3, 0.5
"""With one input: the roots of the derivative as it stands, and then of its factors."""
BRIEF_SEARCH = 0.3
FAR_FIELD, FAR_SEARCH = 0.5, 0.5
"""On all of Rⁿ: confining the critical points to a box, and searching that."""
LONG_SEARCH = 0.95
"""The rest is for exact arguments on the boxes that it leaves open."""
