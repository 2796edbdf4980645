"""How an error in one layer reaches the others, with the cancellation in the weights kept."""

import numpy as np

from symmorse.exact import Floats


class Paths:
    """Per box, the matrices ∂aₖ/∂hⱼ for j < k: products of weights and slopes at the centre.

    Arguments and results have a row per neuron and a column per box. Nothing is rounded outward
    here: the error is a small share of the same sums taken through |W|, which the caller adds.
    """

    def __init__(self, count: int) -> None:
        self._sizes: list[Floats] = []
        self._signed, self._errors = np.empty((count, 0, 0)), np.empty((count, 0))
        self._pending: Floats | float = 0.0

    def forward(self, W: Floats, slope: Floats, error: Floats) -> Floats:
        """Σⱼ |∂aₖ/∂hⱼ| errorⱼ for the next layer k, given the slope and error of layer k − 1."""
        count, earlier = self._errors.shape
        signed = np.empty((count, len(W), earlier + len(error)))
        signed[..., earlier:] = W
        if earlier:
            np.matmul(W * slope.T[:, None], self._signed, out=signed[..., :earlier])
        self._signed, self._errors = signed, np.concatenate([self._errors, error.T], 1)
        self._sizes.append(np.abs(signed))
        return np.asarray(self._sizes[-1] @ self._errors[..., None])[..., 0].T

    def backward(self, k: int, error: Floats, width: int) -> Floats:
        """Σᵢ |∂aᵢ/∂hₖ₋₁|ᵀ errorᵢ over i ≥ k. Call it for each k, from the last down to 1."""
        total: Floats = (error.T[:, None] @ self._sizes[k - 1])[:, 0].T
        if k < len(self._sizes):
            total += self._pending
        self._pending = total[:-width]
        return total[-width:]
