import io
import random
import threading

import numpy as np
import pytest

from symmorse import InputError, load
from tests.oracles.readers import outputs

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn.utils import prune  # noqa: E402

from tests.oracles.modules import LIVE_ONLY, MODULES, Model, around, forward_pass  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.float32([0.7, -1.3, 0.4])
NO_LEGACY_EXPORT = ("in place", "spectral norm", "RMSNorm")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def assert_agrees(network, module, x=X):
    y = outputs(network, x)
    y -= np.logaddexp.reduce(y) * any("softmax" in note.lower() for note in network.notes)
    np.testing.assert_allclose(y, forward_pass(module, x), atol=1e-5)


@pytest.mark.parametrize("name", MODULES | LIVE_ONLY)
def test_live_modules_agree_with_their_forward_pass(name):
    module = (MODULES | LIVE_ONLY)[name]()
    assert_agrees(load(module), module)


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in MODULES if not n.startswith(NO_LEGACY_EXPORT)])
def test_exports_to_older_operator_sets_agree(tmp_path, name):
    module, path = MODULES[name]().eval(), tmp_path / "m.onnx"
    options = {"dynamo": False, "opset_version": 14, "do_constant_folding": False}
    torch.onnx.export(module, (torch.zeros(2, 3),), path, **options)
    assert_agrees(load(path), module)


@pytest.mark.slow
def test_compiled_and_exported_modules():
    module = around(nn.LayerNorm(4), nn.GELU()).eval()
    batch = ({0: torch.export.Dim("batch")},)
    for form in (
        torch.compile(module, fullgraph=True),
        torch.fx.symbolic_trace(module),
        torch.export.export(module, (torch.zeros(5, 3),)),
        torch.export.export(module, (torch.zeros(5, 3),), dynamic_shapes=batch).module(),
    ):
        assert load(form) == load(module)


@pytest.mark.parametrize(
    ("name", "described"),
    [
        ("own GELU", "3-3-3 gelu_tanh MLP"),
        ("own LayerNorm", "3-3-3 network with 1 LayerNorm"),
        ("batch norm", "3-4-2 relu MLP"),
        ("skip", "3-3-3 relu network with 1 skip connection"),
    ],
)
def test_a_module_is_described_as_it_was_written(name, described):
    assert str(load(MODULES[name]())) == described


def test_notes_and_half_precision():
    module = nn.Sequential(nn.Linear(3, 4), nn.Softplus(), nn.Linear(4, 2), nn.LogSoftmax(1))
    network = load(module.bfloat16())
    assert all(word in " ".join(network.notes) for word in ("dyadic", "above 20", "softmax"))
    assert network.layers[0].W[0, 0] == module[0].weight[0, 0].item()
    assert load(module.state_dict(), "softplus") == network
    assert "exp(-20)/0.01" in " ".join(load(around(nn.Softplus(0.01))).notes)
    assert "float16" in " ".join(load(Model(lambda m, x: m.first(x).half().float())).notes)


def test_a_subnormal_weight_is_read_or_refused():
    module = nn.Linear(1, 1)
    nn.init.constant_(module.weight, 1e-40)
    assert load(module).layers[0].W[0, 0] == float(np.float32(1e-40))
    if torch.set_flush_denormal(True):
        try:
            for source in (module, module.state_dict()):
                with pytest.raises(InputError, match="subnormal"):
                    load(source)
        finally:
            torch.set_flush_denormal(False)


def test_hooks_are_part_of_the_map():
    module = nn.Linear(3, 1)
    module.register_forward_hook(lambda _, __, y: 2 * y if isinstance(y, torch.Tensor) else y)
    assert_agrees(load(module), module)


class Adapter(nn.Linear):
    def train(self, mode=True):
        self.weight.data += 0 if mode else 1
        return super().train(mode)


def test_the_module_is_read_in_evaluation_mode_and_left_as_it_was():
    layers = [prune.l1_unstructured(nn.Linear(4, 4), "weight", 0.5), Adapter(4, 4), nn.Dropout()]
    module = around(*layers, nn.utils.weight_norm(nn.Linear(4, 4)), nn.BatchNorm1d(4))
    module[0].eval()

    def state():
        torch.save([module, torch.get_rng_state()], file := io.BytesIO())
        return file.getvalue()

    before = state()
    network = load(module)
    assert state() == before
    module.lock = threading.Lock()
    assert load(module) == network
    assert_agrees(network, module)


def test_a_closure_cannot_change_the_original():
    module = Model(lambda m, x: m.first(x) + module.mean.add_(1))
    before = module.mean.clone()
    with pytest.raises(InputError, match="would change the module's own"):
        load(module)
    assert module.mean.equal(before)


OUTSIDE = np.random.default_rng(0)


@pytest.mark.parametrize(
    "noise",
    [
        lambda m: torch.randn(3),
        lambda m: torch.randn(3, generator=torch.Generator()),
        lambda m: 1e-20 * np.random.normal(),
        lambda m: random.random() < 1e-9,
        lambda m: m.own.random() < 1e-9,
        lambda m: 1e-20 * OUTSIDE.normal(),
        lambda m: torch.manual_seed(1).initial_seed(),
        lambda m: m.mean.mul_(1.00001),
    ],
)
def test_noise_and_drift_are_refused_and_no_generator_moves(noise):
    module = Model(lambda m, x: m.first(x) + 1.0 * noise(m), own=np.random.default_rng(1))

    def states():
        generators = np.random.get_state(), random.getstate(), module.own.bit_generator.state
        return str(generators), torch.get_rng_state().tolist()

    before = states()
    with pytest.raises(InputError, match="not a fixed map"):
        load(module)
    assert states() == before


def test_another_threads_random_numbers_are_not_the_modules():
    def forward(m, x):
        (thread := threading.Thread(target=lambda: (np.random.normal(), random.random()))).start()
        thread.join()
        return m.first(x)

    assert load(Model(forward), inputs=3).inputs == 3


def swallowed(m, x):
    try:
        return m.first(x) if x.sum() < 100 else x
    except ValueError:
        return m.first(x)


def first_call(m, x):
    if not hasattr(m, "size"):
        m.size = x.detach().abs().sum()
    return m.first(x) / m.size


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda m, x: m.first(x) if x.sum() < 100 else x, "as a branch on it does"),
        (lambda m, x: m.first(x) if x.tolist()[0][0] < 100 else x, "tolist turns the data"),
        (lambda m, x: m.first(x) * (1 + len(x[x > 100])), "gt: this operator"),
        (swallowed, "as a branch on it does"),
        (first_call, "does something that was not recorded"),
        (lambda m, x: m.first(x).floor(), "floor: this operator cannot be read"),
        (lambda m, x: m.first(x).long().float(), "casts the data to int64"),
        (lambda m, x: m.second(m.first(x).softmax(1)), "module 'second': .*follows a softmax"),
        (lambda m, x: m.first(x).softmax(0), "axis 0"),
        (lambda m, x: m.first(x) / x.size(0), "rest of the batch"),
        (lambda m, x: m.first(x - x.mean(0)), "rest of the batch"),
        (lambda m, x: (m.first(x), x), "one tensor, but returns 2"),
        (lambda m, x: m.mean, "not computed from its input"),
        (lambda m, x: m.first(x).missing, "cannot be run: .*AttributeError"),
        (lambda m, x: x.sum(1), "say which is meant"),
    ],
)
def test_what_is_not_a_fixed_map_of_one_sample_is_refused(forward, message):
    with pytest.raises(InputError, match=f"PyTorch module: .*{message}"):
        load(Model(forward))


def test_the_shape_of_a_sample_may_be_given():
    assert load(Model(lambda m, x: x.sum(1)), inputs=5).exact_value([1] * 5) == (5,)
    module = nn.Sequential(nn.Conv2d(2, 2, 2, stride=2), nn.ReLU(), nn.Flatten(), nn.Linear(8, 2))
    x = np.random.default_rng(0).normal(size=(1, 2, 4, 5)).astype(np.float32)
    assert_agrees(load(module, inputs=(2, 4, 5)), module, x)
    with pytest.raises(InputError, match="give the shape of one sample"):
        load(module)


def test_cancellation_in_single_precision_is_no_mismatch():
    module = Model(lambda m, x: m.second((m.first(x) + 1e5) - 1e5))
    assert load(module) == load(nn.Sequential(module.first, module.second))
