from tests.soundness.harness import Fault

DISTANCE = "symmorse/exact/distance.py"
READERS = "symmorse/networks/readers"
MATRIX = "tests/exact/test_matrix.py"
ONNX = "tests/networks/test_onnx.py"
PYTORCH = "tests/networks/test_pytorch.py"
FLOWS = "tests/networks/test_torchdiffeq.py"

FAULTS = [
    Fault(
        "Cholesky's rounding is ignored",
        DISTANCE,
        "2 * (norm(gram - L @ L.T) + rounding)",
        "0.0",
        MATRIX,
    ),
    Fault(
        "the rounding of the orthonormal columns is ignored",
        DISTANCE,
        "norm(Q.T @ Q - np.eye(n)) + rounding",
        "norm(Q.T @ Q - np.eye(n))",
        MATRIX,
    ),
    Fault(
        "the rank modulo one prime is trusted",
        "symmorse/exact/rank.py",
        "rank == tall.ncols() or _has_kernel(tall, residues)",
        "True",
        MATRIX,
    ),
    Fault(
        "rows that agree entry by entry up to sign count as one",
        "symmorse/exact/rank.py",
        "live * np.sign(leading)[:, None]",
        "abs(live)",
        MATRIX,
    ),
    Fault(
        "a product of doubles is taken for exact",
        "symmorse/exact/matrix.py",
        "self._stored is not None and tables.is_single(self._stored)",
        "self._stored is not None",
        MATRIX,
    ),
    Fault(
        "long integers are rounded to doubles",
        "symmorse/exact/entries.py",
        "<= 2**53",
        "<= 2**63",
        MATRIX,
    ),
    Fault(
        "a long sum loses its signs",
        "symmorse/exact/expressions.py",
        "left[0][0] == right[0][0]",
        "right[0][0]",
        "tests/networks/test_parsers.py",
    ),
    Fault(
        "Gemm ignores beta",
        f"{READERS}/onnx_operators.py",
        "add(product, scaled(C, beta))",
        "add(product, C)",
        ONNX,
    ),
    Fault(
        "batch normalisation ignores epsilon",
        f"{READERS}/functions.py",
        "variances + rational(epsilon)",
        "variances",
        ONNX,
    ),
    Fault(
        "a constant that varies over the batch is read from its first sample",
        f"{READERS}/tensors.py",
        "any((other != first).any() for other in others)",
        "False",
        ONNX,
    ),
    Fault(
        "NNet's means are added",
        f"{READERS}/nnet.py",
        "[-m for m in means[:-1]]",
        "means[:-1]",
        "tests/networks/test_files.py -k nnet",
    ),
    Fault(
        "layers are taken in alphabetical order",
        f"{READERS}/state_dicts.py",
        "sorted(layers, key=_numbers)",
        "sorted(layers)",
        "tests/networks/test_files.py -k order",
    ),
    Fault(
        "any divisor under erf makes a GELU",
        f"{READERS}/patterns.py",
        "<= SINGLE_ROUNDING * b",
        "<= b / 10",
        ONNX,
    ),
    Fault(
        "a sum of squares is taken for their mean",
        f"{READERS}/patterns.py",
        " or scale * squared.size != 1",
        "",
        ONNX,
    ),
    Fault(
        "a reversed clip is read as a clip",
        f"{READERS}/patterns.py",
        "sign * (other - bound) <= 0",
        "other == bound",
        ONNX,
    ),
    Fault(
        "a shift is lost when it folds into the next layer",
        f"{READERS}/folding.py",
        "b += W @ column(step.shift)",
        "pass",
        ONNX,
    ),
    Fault(
        "a label is not compared with the scores beside it",
        f"{READERS}/onnx_format.py",
        "in (*scores, *labelled)",
        "in scores or labelled",
        ONNX,
    ),
    Fault(
        "a constant is read after data was added into it",
        f"{READERS}/torch_tracing.py",
        "operator, before, kwargs, outputs)",
        "operator, args, kwargs, outputs)",
        PYTORCH,
    ),
    Fault(
        "a live module is not compared with its forward pass",
        f"{READERS}/pytorch.py",
        "compare(model, shape, network, output, rounding)",
        "pass",
        PYTORCH,
    ),
    Fault(
        "a module is run in place of its copy",
        f"{READERS}/torch_running.py",
        "self.module = _copied(original)",
        "self.module = original",
        PYTORCH,
    ),
    Fault(
        "a flow always starts at time 0",
        f"{READERS}/torch_flows.py",
        "np.arange(1)), sign, start)",
        "np.arange(1)), sign)",
        FLOWS,
    ),
    Fault(
        "a backward flow keeps the sign of its field",
        f"{READERS}/torch_flows.py",
        "rescaled(new[slope], sign)",
        "new[slope]",
        FLOWS,
    ),
]
