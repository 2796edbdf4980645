"""Fuzzing: a parser returns a value that survives a round trip, or raises InputError."""

import json
import re
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symmorse import MLP, InputError, NeuralODE
from symmorse.exact import rational
from symmorse.exact.expressions import FUNCTIONS
from symmorse.exact.numbers import exact_decimal
from symmorse.networks import Expression, from_data, to_data
from symmorse.networks.readers import json_format, nnet
from symmorse.networks.readers.json_writing import to_text


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


NUMBERS = joined(*"0019-+./eE_ −٣", "999", "nan", "inf", "\n") | st.text(max_size=8)
ATOMS = st.sampled_from(["t", "h1", "e", "pi", "0", "1", "2", "0.5", "1e3", "1000", "θ", "1e-999"])
FORMULAS = st.recursive(
    ATOMS,
    lambda inner: (
        st.tuples(inner, st.sampled_from([*"+-*/^", "**", "**-"]), inner).map("".join)
        | st.builds("{}({})".format, st.sampled_from(["", "-", *sorted(FUNCTIONS)]), inner)
    ),
    max_leaves=10,
)
NOISE = joined(*"t1()+-*/.,[]'\"=:j \\\0\ud800", "**", "exp", "lambda", "if", "True", "0x")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | NUMBERS | FORMULAS | st.just("elu"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["W", "name", "alpha", "expr", "layers"]), inner)
    ),
    max_leaves=6,
)
SEEDS = [
    MLP.of([[[1], [2]], [[3, "a"]]], activation=[{"expr": "t**2"}, {"name": "elu", "alpha": 2}]),
    MLP.of([[[1, 2]]], domain=(0, 1)),
    NeuralODE([[1]], ["h1*t"], [[1]], domain=(0, 1), name="n"),
    NeuralODE([[1]], MLP.of([[[2]]]), [[1]]),
]


@given(NUMBERS)
def test_numbers_agree_with_fraction(text):
    with suppress(InputError):
        assert rational(text) == Fraction(re.sub(r"\s", "", text.replace("−", "-")))


@given(st.fractions() | st.decimals(-999, 999, places=6).map(Fraction))
def test_written_numbers_read_back(value):
    assert rational(str(value)) == rational(exact_decimal(value) or value) == value


@given(FORMULAS | NOISE | st.text(max_size=12))
def test_an_expression_parses_back_from_its_text(text):
    try:
        expression = Expression.parse(text)
    except InputError:
        return
    assert Expression.parse(str(expression)) == expression


@pytest.mark.parametrize(
    "text",
    ["9**9**9**9", "(t**999)**999", "(" * 500 + "t" + ")" * 500, "-" * 5000 + "t", "t.real", "1/0"],
    ids=lambda text: text[:15],
)
def test_expressions_past_the_limits_are_refused(text):
    with pytest.raises(InputError, match="expression"):
        Expression.parse(text)


def test_a_long_sum_is_not_a_deep_one():
    signs = [(-1) ** (k % 7 % 3) for k in range(700)]
    expression = Expression.parse("".join(f"{s * k:+}*t" for k, s in enumerate(signs)))
    assert expression.evaluate({"t": 1}, Fraction, None) == sum(k * s for k, s in enumerate(signs))
    assert Expression.parse(str(expression)) == expression


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@given(st.sampled_from(SEEDS), JSON, st.data())
def test_json_with_any_value_anywhere(seed, value, data):
    document = to_data(seed)
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[key] = value
    try:
        network = from_data(json_format.parse(json.dumps(document)))
    except InputError:
        return
    assert from_data(json_format.parse(to_text(network))) == network


@given(st.sampled_from(SEEDS), st.binary(max_size=3), st.data())
def test_json_with_damaged_bytes(seed, damage, data):
    content = to_text(seed).encode()
    cut = data.draw(st.integers(0, len(content)))
    with suppress(InputError):
        from_data(json_format.parse(content[:cut] + damage + content[cut + 1 :]))


@given(st.data())
def test_nnet_with_any_field_anywhere(data):
    fields = re.split("([,\n])", "2,1,1,2\n1,2,1\n0\n-1\n1\n0,0\n1,1\n1\n2\n0\n0\n3,4\n5\n")
    for _ in range(data.draw(st.integers(1, 3))):
        fields[data.draw(st.integers(0, len(fields) - 1))] = data.draw(NUMBERS | joined(*"01,\n"))
    with suppress(InputError):
        assert nnet.parse("".join(fields)).is_piecewise_linear
