"""Finite-size corrections written as text, such as `1/N + ln(N)/N`. Nothing is executed."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError

BUILT_IN = ("1/N", "1/N + 1/N^2", "ln(N)/N", "1/N + ln(N)/N", "1/N + 1/sqrt(N)")

_MAX_LENGTH = 120
_FUNCTIONS = {"ln": np.log, "log": np.log, "sqrt": np.sqrt, "exp": np.exp}
_OPERATORS: dict[type, Callable[..., NDArray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_WAY_OUT = (
    "write a sum of terms made of N, numbers, + - * / ^, ln, sqrt and exp, such as "
    "'1/N + ln(N)/N^2'; each term gets an amplitude of its own, so name no parameters"
)


@dataclass(frozen=True)
class Form:
    """α_N = limit + Σ amplitude × term(N)."""

    text: str
    terms: tuple[ast.expr, ...]

    def __call__(self, N: ArrayLike) -> NDArray:
        """The terms at these sizes, as (size, term)."""
        sizes = np.asarray(N, np.float64)
        with np.errstate(all="ignore"):
            return np.stack([_value(term, sizes) for term in self.terms], axis=-1)


def parse_form(text: str) -> Form:
    """The form with these terms, each of which must vanish as N grows.

    >>> parse_form("1/N + 1/N^2")([2, 4]).tolist()
    [[0.5, 0.25], [0.25, 0.0625]]
    """
    text = " ".join(str(text).split())
    if len(text) > _MAX_LENGTH:
        raise InputError(f"a form has {len(text)} characters: use at most {_MAX_LENGTH}")
    python = text.replace("²", "^2").replace("−", "-").replace("^", "**")
    python = re.sub(r"\b(ln|log|sqrt) N\b", r"\1(N)", python)
    try:
        form = Form(text, _summands(ast.parse(python, mode="eval").body))
        large, larger = np.abs(form([1e15, 1e30]))
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read the form {text!r}: {_WAY_OUT}") from None
    if not np.all(larger <= 0.95 * large) or np.isinf(larger).any():
        raise InputError(
            f"a term of the form {text!r} does not vanish as N grows: give only the corrections, "
            "since the limit is always fitted"
        )
    return form


def _summands(node: ast.expr) -> tuple[ast.expr, ...]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return (*_summands(node.left), node.right)
    return (node,)


def _value(node: ast.expr, N: NDArray) -> NDArray:
    match node:
        case ast.Name("N"):
            return N
        case ast.Constant(int(number) | float(number)):
            return np.full_like(N, number)
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_value(operand, N))
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _OPERATORS[type(operator)](_value(left, N), _value(right, N))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument, N))
    raise ValueError("not arithmetic in N")
