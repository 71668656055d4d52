"""The text of a sample in OPB, DIMACS CNF and LP."""

import textwrap
from collections.abc import Callable, Iterator

from ...common.alphabets import Alphabet
from ...common.experiment import Experiment
from ..model.given import Given
from .clauses import clauses_of
from .constraints import Model, model_of
from .linear import Linear, linear_of

_MOST_TERMS = 2**22
# MILP solvers read floats, and some take 10^15 for infinite.
_LARGEST_IN_LP = 2**49
_WIDTH = 100


def text_of(given: Given, experiment: Experiment, suffix: str) -> str:
    """`suffix` is a key of FORMATS."""
    K, rows, n = given.inputs.shape
    if (terms := given.inputs.size * given.network.alphabet.width) > _MOST_TERMS:
        raise ValueError(
            f"this sample has {terms:,} terms, past the limit of {_MOST_TERMS:,}: "
            "give fewer patterns"
        )
    model = model_of(given)
    about = (
        f"Written by capsweep: can {experiment.network} with N = {K * n} weights of "
        f"{experiment.alphabet} store P = {rows // given.network.sides} patterns at kappa = "
        f"{experiment.kappa!r}? The models, projected on the variables 1 to {model.digits}, are "
        "exactly the solutions. With x(k) for the value, 0 or 1, of variable k,"
    )
    header = [*textwrap.wrap(about, _WIDTH - 2), _reading(given.network.alphabet)]
    return "\n".join(FORMATS[suffix](model, header)) + "\n"


def _reading(alphabet: Alphabet) -> str:
    width, terms = alphabet.width, [str(alphabet.values[-1] - sum(alphabet.steps))]
    for place, step in enumerate(alphabet.steps):
        variable = "i" if width == 1 else f"{width}*i - {width - 1 - place}".removesuffix(" - 0")
        terms.append(f"{step}*x({variable})")
    return f"weight i = {' + '.join(terms)}, for i from 1 to N."


def _cnf(model: Model, header: list[str]) -> Iterator[str]:
    variables, clauses = clauses_of(model)
    yield from (f"c {line}" for line in header)
    # As the model counting competition marks a projection. It must stand above the sizes:
    # below them drat-trim reads a comment as the empty clause, and then accepts any proof.
    yield f"c p show {' '.join(map(str, range(1, model.digits + 1)))} 0"
    yield f"p cnf {variables} {len(clauses)}"
    yield from (" ".join(map(str, [*clause, 0])) for clause in clauses)


def _opb(model: Model, header: list[str]) -> Iterator[str]:
    variables, rows = _with_every_digit(model)
    equalities, bits = sum(row.is_equality for row in rows), max(map(_size, rows)).bit_length()
    yield f"* #variable= {variables} #constraint= {len(rows)} #equal= {equalities} intsize= {bits}"
    yield from (f"* {line}" for line in header)
    yield from (f"{_written(row)} ;" for row in rows)


def _lp(model: Model, header: list[str]) -> Iterator[str]:
    variables, rows = _with_every_digit(model)
    if max(map(_size, rows)) > _LARGEST_IN_LP:
        raise ValueError(
            "as whole numbers, the inputs of a pattern add up to more than 2^49, which an LP file "
            "cannot hold exactly: write .opb or .cnf, or round the inputs to fewer binary places"
        )
    yield from (f"\\ {line}" for line in header)
    yield from ("Minimize", " nothing: 0 x1", "Subject To")
    for number, row in enumerate(rows, 1):
        yield from _wrapped(f"c{number}: {_written(row)}")
    yield "Binary"
    yield from _wrapped(" ".join(f"x{variable}" for variable in range(1, variables + 1)))
    yield "End"


def _with_every_digit(model: Model) -> tuple[int, list[Linear]]:
    """Readers know only the variables that a constraint names."""
    variables, rows = linear_of(model)
    named = {variable for row in rows for variable in row.coefficients}
    idle = (variable for variable in range(1, variables + 1) if variable not in named)
    return variables, [*rows, *(Linear({variable: 1}, 0) for variable in idle)]


def _size(row: Linear) -> int:
    return abs(row.bound) + sum(map(abs, row.coefficients.values()))


def _written(row: Linear) -> str:
    terms = (f"{size:+d} x{variable}" for variable, size in sorted(row.coefficients.items()))
    return f"{' '.join(terms)} {'=' if row.is_equality else '>='} {row.bound}"


def _wrapped(line: str) -> list[str]:
    """Some readers of LP take only short lines."""
    return textwrap.wrap(
        line, _WIDTH, initial_indent=" ", subsequent_indent="  ", break_on_hyphens=False
    )


FORMATS: dict[str, Callable[[Model, list[str]], Iterator[str]]] = {
    ".opb": _opb,
    ".cnf": _cnf,
    ".lp": _lp,
}
