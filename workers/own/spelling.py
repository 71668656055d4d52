"""A function's code as text that leaves out comments, layout, and the name of its file.

There are two spellings. The syntax tree is the same in every Python, but needs a source file that
still holds the code that runs. The bytecode is always there, but changes with Python's version.
"""

import ast
import dis
import inspect
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import MAGIC_NUMBER
from types import CodeType
from typing import Any

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_FLAGS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def spellings(code: CodeType) -> tuple[str, str]:
    """By its syntax tree and by its bytecode. Without a source, the bytecode stands for both."""
    compiled = repr(_bytecode(code))
    linecache.checkcache(code.co_filename)
    by_bytecode = _trees("".join(linecache.getlines(code.co_filename)))
    return by_bytecode.get(compiled, compiled), compiled


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    """This code, and that of the functions and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


def instructions(code: CodeType) -> list[dis.Instruction]:
    steps = (step for inner in _codes_in(code) for step in dis.get_instructions(inner))
    return [step for step in steps if step.opname != "EXTENDED_ARG"]


def _bytecode(code: Any) -> Any:
    if isinstance(code, frozenset):  # Its order differs from one process to the next.
        return sorted(map(repr, code))
    if not isinstance(code, CodeType):
        return code
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    steps = MAGIC_NUMBER, code.co_code, code.co_exceptiontable, code.co_flags & _FLAGS
    return arguments, names, steps, list(map(_bytecode, code.co_consts))


@lru_cache(64)
def _trees(source: str) -> dict[str, str]:
    """The syntax tree of each function in this text, by the bytecode that it compiles to."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            module = compile(tree, "", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return {}
    by_line: dict[int, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            by_line.setdefault(first, []).append(node)
    return {
        repr(_bytecode(code)): repr(_syntax(nodes[0]))
        for code in _codes_in(module)
        if len(nodes := by_line.get(code.co_firstlineno, [])) == 1
        if getattr(nodes[0], "name", "<lambda>") == code.co_name
    }


def _syntax(node: Any) -> Any:
    """Like `ast.dump`, without docstrings and the empty fields that each new Python adds."""
    if isinstance(node, list):
        return [_syntax(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = [(name, _syntax(value)) for name, value in ast.iter_fields(node)]
    return type(node).__name__, [(name, value) for name, value in fields if value not in ([], None)]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
