"""PyTorch modules as people write them, by name, and random ones."""

import math

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations


class Model(nn.Module):
    """Three inputs, some layers and constants, and any forward."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        self.second, self.first, self.wide = nn.Linear(3, 3), nn.Linear(3, 3), nn.Linear(6, 2)
        self.register_buffer("mean", torch.randn(3))
        self.P = nn.Parameter(torch.randn(3, 3))
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def around(*middle):
    return nn.Sequential(nn.Linear(3, 4), *middle, nn.Linear(4, 2))


def trained_norm():
    norm = nn.BatchNorm1d(4)
    norm(torch.randn(8, 4))
    nn.init.normal_(norm.weight)
    return norm


def in_place(m, x):
    h = m.first(x)
    view = h[:, 1:]
    view.tanh_()
    h += x
    h[:, 0] = 2 * h[:, 2]
    return m.second(h)


def filled(m, x):
    y = torch.zeros(x.shape[0], 6)
    y[:, :3], y[:, 4] = m.first(x).relu(), x[:, 0] * x[:, 1]
    return m.wide(y)


def changed_constant(m, x):
    c = torch.ones(3)
    h = m.first(x) * c
    c.mul_(3)
    return h + c


def coupling(m, x):
    mask = torch.tensor([1.0, 0.0, 1.0])
    kept = x * mask
    return kept + (1 - mask) * (x * torch.exp(m.first(kept).tanh()) + m.second(kept))


def own_layer_norm(m, x):
    h = m.first(x)
    mean, variance = h.mean(-1, keepdim=True), h.var(-1, keepdim=True, unbiased=False)
    return m.second(m.mean * (h - mean) / torch.sqrt(variance + 1e-5))


def own_gelu(m, x):
    h = m.first(x)
    return m.second(0.5 * h * (1 + torch.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h**3))))


def energy_gradient(m, x):
    x = x.requires_grad_()
    energy = m.second(F.softplus(m.first(x))).tanh().sigmoid().sum()
    return torch.autograd.grad(energy, x, create_graph=True)[0]


FORWARDS = {
    "scaled": lambda m, x: 1 - m.second(m.first((x - m.mean) / 2).tanh()) * 3,
    "reshaped": lambda m, x: F.elu(m.first(x.view(x.size(0), -1))).squeeze(-1),
    "skip": lambda m, x: torch.add(x, m.first(x).relu(), alpha=2),
    "dense block": lambda m, x: m.wide(torch.cat([x, m.first(x).tanh()], dim=1)),
    "highway": lambda m, x: (t := m.first(x).sigmoid()) * m.second(x).relu() + (1 - t) * x,
    "glu": lambda m, x: F.glu(m.wide(x.repeat(1, 2))),
    "dueling": lambda m, x: m.first(x)[:, :1] + (a := m.second(x)) - a.mean(1, keepdim=True),
    "ensemble": lambda m, x: torch.stack([m.first(x).tanh(), m.second(x).relu()]).mean(0),
    "columns": lambda m, x: m.first(torch.stack([x[:, 0].sin(), x[:, 1] * x[:, 2], x[:, 0]], 1)),
    "unbound": lambda m, x: sum(m.first(x).tanh().unbind(-1)),
    "permuted": lambda m, x: m.first(x)[:, [2, 0, 0]].flip(1).roll(1, 1) * x,
    "padded": lambda m, x: m.wide(F.pad(m.first(x).tanh(), (1, 2), value=0.5)),
    "quadratic form": lambda m, x: ((x @ m.P) * x).sum(1) + 0.1 * m.first(x).pow(2).sum(1),
    "einsum": lambda m, x: torch.einsum("bi,ij,bj->b", x, m.P, m.first(x)),
    "outer": lambda m, x: torch.bmm(m.first(x).unsqueeze(2), x.unsqueeze(1)).flatten(1),
    "radial": lambda m, x: m.first(torch.exp(-((x[:, None] - m.P) ** 2).sum(-1))),
    "siren": lambda m, x: m.second(torch.sin(30 * m.first(x))),
    "snake": lambda m, x: (h := m.first(x)) + torch.sin(m.mean * h) ** 2 / m.mean,
    "rational": lambda m, x: m.first(x) / (1 + m.second(x).square()),
    "unit sphere": lambda m, x: F.normalize(m.first(x)),
    "maxout": lambda m, x: torch.maximum(m.first(x), m.second(x)).max(dim=1).values,
    "clamped": lambda m, x: m.first(x).clamp(min=-0.3).clamp(max=0.4) + x.clamp(max=0),
    "positive weights": lambda m, x: F.linear(m.first(x).tanh(), F.softplus(m.P), m.mean.exp()),
    "mixture": lambda m, x: (m.first(x).relu() * m.mean.softmax(0)).sum(-1),
    "low rank": lambda m, x: x @ (m.P @ m.P.T).tril() + m.first(x),
    "masked": lambda m, x: torch.where(m.mean > 0, m.first(x), x).masked_fill(m.mean < -1, 2.0),
    "logarithm": lambda m, x: torch.log(1 + m.first(x).exp()) + F.logsigmoid(x),
    "final softmax": lambda m, x: F.log_softmax(m.first(x) + x, dim=1),
    "in place": in_place,
    "filled": filled,
    "changed constant": changed_constant,
    "coupling": coupling,
    "own LayerNorm": own_layer_norm,
    "own GELU": own_gelu,
}
ACTIVATIONS = [
    *(nn.Softplus(), nn.Softplus(2), nn.ELU(0.5), nn.PReLU(4), nn.LeakyReLU(0.2), nn.SELU()),
    *(nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Mish(), nn.CELU(2), nn.ReLU(inplace=True)),
    *(nn.ReLU6(), nn.Hardtanh(-0.2, 0.3), nn.Hardsigmoid(), nn.Hardswish(), nn.Softsign()),
    *(nn.Tanhshrink(), nn.LayerNorm(4), nn.RMSNorm(4), nn.GroupNorm(2, 4)),
]
MODULES = {
    **{name: lambda function=function: Model(function) for name, function in FORWARDS.items()},
    **{str(part): lambda part=part: around(part) for part in ACTIVATIONS},
    "no bias": lambda: nn.Linear(3, 2, bias=False),
    "batch norm": lambda: around(nn.Flatten(), trained_norm(), nn.ReLU(), nn.Dropout()),
    "weight norm": lambda: around(nn.Tanh(), parametrizations.weight_norm(nn.Linear(4, 4))),
    "spectral norm": lambda: around(nn.Tanh(), parametrizations.spectral_norm(nn.Linear(4, 4))),
    "convolution": lambda: around(
        nn.Unflatten(1, (2, 2)), nn.Conv1d(2, 2, 3, padding=1, groups=2), nn.Tanh(), nn.Flatten()
    ),
    "gru cell": lambda: Model(lambda m, x: m.cell(x, m.cell(x)), cell=nn.GRUCell(3, 2)),
}
LIVE_ONLY = {
    "energy gradient": lambda: Model(energy_gradient),
    "bilinear": lambda: Model(lambda m, x: m.form(x, m.first(x)), form=nn.Bilinear(3, 3, 2)),
    "orthogonal": lambda: around(nn.Tanh(), parametrizations.orthogonal(nn.Linear(4, 4))),
    "cumulative": lambda: Model(lambda m, x: F.softshrink(m.first(x), 0.1).cumsum(1).prod(1)),
    "isinstance": lambda: Model(
        lambda m, x: m.first(x) * (2 if isinstance(x, torch.Tensor) else 1)
    ),
    "logged": lambda: Model(lambda m, x: (m.first(x), setattr(m, "seen", x.median()))[0]),
}


def random_module(random):
    """A program over the earlier values, each of shape (batch, 3)."""
    torch.manual_seed(random.getrandbits(32))
    unary = [torch.tanh, torch.relu, torch.sin, F.gelu, F.silu, F.mish, F.softplus, F.relu6]
    unary += [F.hardtanh, F.elu, torch.abs, torch.neg, lambda h: h.tanh() ** 2]
    unary += [lambda h: F.layer_norm(h, [3], eps=0.1), lambda h: h[:, [1, 1, 0]], lambda h: 0.3 - h]
    unary += [lambda h: h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 0.1)]
    unary += [lambda h: F.pad(h[:, 1:], (1, 0)), lambda h: h - h.sum(1, keepdim=True) / 4]
    steps = [
        *(lambda m, a, b, f=f: f(a) for f in random.sample(unary, 8)),
        *[lambda m, a, b: m.first(a), lambda m, a, b: m.second(b)] * 2,
        lambda m, a, b: a + b,
        lambda m, a, b: a - 0.5 * b,
        lambda m, a, b: a * b.sigmoid(),
        lambda m, a, b: a * (1 + torch.erf(b / random_divisor)),
        lambda m, a, b: a * b.tanh()[:, :1],
        lambda m, a, b: a / (2 + b.cos()),
        lambda m, a, b: torch.minimum(a, b),
        lambda m, a, b: a.clamp(min=bounds[0]),
        lambda m, a, b: a.clamp(max=bounds[1]),
        lambda m, a, b: a * m.mean + m.P[0],
        lambda m, a, b: torch.cat([a, b], 1)[:, 1::2],
        lambda m, a, b: torch.cat([m.wide(torch.cat([b, a], 1)), a[:, 2:]], 1),
    ]
    random_divisor = random.choice([math.sqrt(2), 1.4])
    bounds = [random.uniform(-1, 1) for _ in range(2)]
    program = [
        (random.choice(steps), *(max(0, k - random.choice([0, 0, 0, 1, 2, 3])) for _ in range(2)))
        for k in range(random.randint(1, 9))
    ]

    def forward(m, x):
        values = [x]
        for step, i, j in program:
            values.append(step(m, values[i], values[j]))
        return values[-1]

    return Model(forward)


def forward_pass(module, x):
    return module.eval()(torch.tensor(np.atleast_2d(x))).detach().numpy().ravel()
