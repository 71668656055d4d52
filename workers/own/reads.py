"""All that a user's function reads from the user's own files, and a digest of each part of it.

The walk starts at the function, and follows defaults, closures, bound arguments, globals, helpers,
classes, the members of modules that the code names, and the data files that it names. It stops at
installed packages, of which it takes only the names.
"""

import copyreg
import ctypes
import hashlib
import inspect
import os
import sys
from collections import deque
from collections.abc import Callable, Mapping, ValuesView
from contextlib import suppress
from dis import Instruction
from functools import cached_property, lru_cache, partial, partialmethod
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ...common.functions import FILE_PART
from .origins import is_own_file, is_own_module
from .spelling import instructions, spellings

# The name of the part that holds the function's own code, defaults and bound arguments.
_ITSELF = "its definition"
# With these, code can read a name that it does not spell out.
_LOOKUPS = {"getattr", "vars", "__dict__", "attrgetter", "methodcaller"}
_GLOBAL_LOOKUPS = {"globals", "eval", "exec"}
_LONGEST_PATH = 1000


class Reads:
    def __init__(self, function: Callable, *, whole: bool = False) -> None:
        """Of a global that the code uses only as `args.beta`, the rest counts only if `whole`."""
        self._whole = whole
        # The caches and the jitted functions, which remember what they have read before.
        self.wrappers: list[Any] = []
        # The members that are read of each of the user's modules that is read as a whole.
        self.members: dict[ModuleType, dict[str, Any]] = {}
        # The names of the modules that define the user's functions and classes.
        self.homes: set[str] = set()
        # The user's modules that are imported within a function.
        self.imported: dict[str, ModuleType] = {}
        root = _innermost(function)
        # An installed package is the user's own if the function itself comes from it.
        self._package = str(getattr(root, "__module__", "")).partition(".")[0]
        self._package = "" if self._package == __name__.partition(".")[0] else self._package
        self._folder = _folder_of(root)
        self._hashes: dict[str, tuple[Any, Any]] = {}
        # Each with its number. Holding an object keeps another from getting its id.
        self._visited: dict[int, tuple[int, Any]] = {}
        self._enclosing: list[int] = []
        self._queued: set[tuple[int, str]] = set()
        self._names: set[str] = set()
        self._queue: deque[tuple[str, Any]] = deque([(_ITSELF, function)])
        while self._queue:
            part, value = self._queue.popleft()
            self._current = self._hashes.setdefault(part, (hashlib.sha256(), hashlib.sha256()))
            self._value(value)
            if not self._queue:
                self._queue_members()

    @property
    def digests(self) -> dict[str, set[str]]:
        """For each part, by its name in the code: one for each spelling of the code in it."""
        return {
            part: {digest.hexdigest()[:12] for digest in both}
            for part, both in self._hashes.items()
        }

    def _put(self, *tokens: object) -> None:
        for digest in self._current:
            digest.update(repr(tokens).encode(errors="backslashreplace"))

    def _read(self, holder: object, name: str, value: Any) -> None:
        if (id(holder), name) not in self._queued and not _is_special(name):
            self._queued.add((id(holder), name))
            self._queue.append((name, value))

    def _value(self, value: Any) -> None:
        kind = type(value)
        if value is None or kind in (bool, int, float, complex, bytes):
            self._put(hex(value) if kind is int else value)
        elif kind is str or isinstance(value, Path):
            self._text(os.fspath(value))
        elif isinstance(value, np.ndarray) and kind in (np.ndarray, np.memmap):
            self._array(value)
        elif id(value) in self._enclosing:
            self._put("enclosing", self._enclosing.index(id(value)))
        elif kind in (list, tuple, dict, set, frozenset):
            self._enclosing.append(id(value))
            self._put(kind.__name__, len(value))
            for item in _items(value):
                self._value(item)
            self._enclosing.pop()
        elif id(value) in self._visited:
            self._put("visited", self._visited[id(value)][0])
        else:
            self._visited[id(value)] = len(self._visited), value
            self._object(value)

    def _text(self, text: str) -> None:
        # A path beside the function moves with it.
        local = text.removeprefix(self._folder) if self._folder else text
        self._put(local, local == text)
        self._mention(text)

    def _mention(self, text: str) -> None:
        """A text may name a member of a module, or a data file."""
        if text.isidentifier():
            self._names.add(text)
        elif "." in text and len(text) < _LONGEST_PATH:
            for path in filter(os.path.isfile, (os.path.join(self._folder, text), text)):
                self._file(path)

    def _file(self, path: str) -> None:
        with suppress(OSError):
            content = content_of(path)
            self._read(content, FILE_PART + os.path.basename(path), content)

    def _array(self, array: np.ndarray) -> None:
        self._put(array.dtype.descr, array.shape)
        if array.dtype.hasobject:
            self._value(array.tolist())
        else:
            self._put(
                hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view("u1").data).digest()
            )

    def _object(self, value: Any) -> None:
        if isinstance(value, FunctionType):
            self._function(value)
        elif isinstance(value, ModuleType):
            self._module(value)
        elif isinstance(value, type):
            self._class(value)
        elif isinstance(value, property):
            self._value((value.fget, value.fset))
        elif isinstance(value, cached_property | partialmethod):
            self._value([getattr(value, key, None) for key in ("func", "args", "keywords")])
        elif isinstance(value, ctypes.CDLL):
            self._text(value._name or "")
        elif inspect.ismethod(value):
            self._value((value.__func__, value.__self__))
        elif isinstance(value, partial):
            self._value((value.func, value.args, value.keywords))
        elif wrapped := self._wrapped_by_library(value):
            self.wrappers.append(value)
            options = getattr(value, "targetoptions", {})  # Numba's, such as fastmath.
            self._value((type(value), wrapped, options))
        elif value is np.random.random.__self__:  # type: ignore[attr-defined]
            self._put("NumPy's global generator, which each distribution of SciPy holds")
        elif type(value).__module__.startswith("xarray.") and hasattr(value, "to_dict"):
            self._value(value.to_dict(data="array"))  # It may hold an open file.
        elif issubclass(type(value), Mapping | ValuesView) and not self._owns(
            type(value).__module__
        ):
            items = dict(value) if issubclass(type(value), Mapping) else list(value)
            self._value((items, getattr(value, "default_factory", None)))
        else:
            self._instance(value)

    def _wrapped_by_library(self, value: Any) -> Any:
        """The function within a cache, a static method, or something that Numba compiles."""
        if self._owns(type(value).__module__) or not callable(value):
            return value.__func__ if isinstance(value, classmethod) else None
        return getattr(value, "__wrapped__", None)

    def _instance(self, value: Any) -> None:
        """As pickle would take it apart. An open file or a lock has nothing but its type."""
        self._value(type(value))
        if callable(value) and (home := getattr(value, "__module__", None)) in sys.modules:
            self._extension(sys.modules[home])
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            pieces = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            pieces = (getattr(value, "__dict__", None),) * self._owns(type(value).__module__)
        if isinstance(pieces, str):
            self._put(pieces)
        else:
            self._value([*pieces[:3], *(list(items or ()) for items in pieces[3:5])])

    def _owns(self, module: str | None) -> bool:
        return str(module).partition(".")[0] == self._package or is_own_module(module)

    def _function(self, function: FunctionType) -> None:
        code, space = function.__code__, function.__globals__
        if not self._owns(space.get("__name__")):
            self._put(str(function.__module__).partition(".")[0], code.co_qualname)
            if "<locals>" in code.co_qualname:  # Such as a library's wrapper of a user's function.
                self._value(list(_closure(function).values()))
            return
        self.homes.add(function.__module__)
        for digest, spelling in zip(self._current, spellings(code), strict=True):
            digest.update(spelling.encode(errors="backslashreplace"))
        attributes = {key: item for key, item in vars(function).items() if not _is_special(key)}
        self._value((function.__defaults__, function.__kwdefaults__, attributes))
        steps, closure = instructions(code), _closure(function)
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for index, step in enumerate(steps):
            following = steps[index + 1 : index + 3]
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in space:
                self._use(space, step.argval, space[step.argval], following)
            elif step.opname.endswith("DEREF") and step.argval in closure:
                self._use(cells[step.argval], step.argval, closure[step.argval], following)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in _GLOBAL_LOOKUPS:
                for name, value in list(space.items()):
                    self._read(space, name, value)
            elif step.opname == "IMPORT_NAME":
                level, names = steps[index - 2].argval, steps[index - 1].argval
                self._import("." * level + step.argval, space.get("__package__"), names or ())
            for text in step.argval if isinstance(step.argval, tuple) else [step.argval]:
                if isinstance(text, str) and "FAST" not in step.opname:
                    self._mention(text)

    def _use(self, holder: object, name: str, value: Any, following: list[Instruction]) -> None:
        """Read a variable, or only the field of it that the next instructions take."""
        if not self._whole and (field := _field_taken(value, following)):
            name, value = name + field[0], field[1]
        self._read(holder, name, value)

    def _import(self, name: str, package: str | None, members: tuple[str, ...]) -> None:
        """Do what an import within a function would. If that fails, the call will say so."""
        with suppress(Exception, SystemExit):
            name = resolve_name(name, package)
            top = name.partition(".")[0]
            if top not in sys.modules:
                spec: Any = find_spec(top)
                if not is_own_file(spec.origin or spec.submodule_search_locations[0]):
                    return
            elif not self._owns(top):
                return
            __import__(name, fromlist=members)
            pieces = name.split(".")
            self._names.update(pieces, members)
            for path in (".".join(pieces[: end + 1]) for end in range(len(pieces))):
                self.imported[path] = module = import_module(path)
                self._read(module, "an import", module)

    def _module(self, module: ModuleType) -> None:
        if self._owns(module.__name__) and not self._extension(module):
            self.members[module] = {}
        elif not self._owns(module.__name__):
            self._put(module.__name__)

    def _extension(self, module: ModuleType) -> bool:
        """Whether the user has compiled this module, say from C or Fortran. Then take its file."""
        file = vars(module).get("__file__") or ".py"
        if is_compiled := not file.endswith((".py", ".pyc")) and self._owns(module.__name__):
            self._file(file)
        return is_compiled

    def _queue_members(self) -> None:
        """A module may be handed from one function to another, so any name in any code counts."""
        for module, members in self.members.items():
            for name, value in sorted(vars(module).items()):
                if (name in self._names or self._names & _LOOKUPS) and not _is_special(name):
                    members[name] = value
                    self._read(vars(module), name, value)

    def _class(self, kind: type) -> None:
        if not self._owns(kind.__module__):
            self._put(kind.__module__.partition(".")[0], kind.__qualname__)
            return
        self.homes.add(kind.__module__)
        self._value(kind.__bases__)
        for name, member in sorted(vars(kind).items()):
            is_method = callable(member) or isinstance(member, classmethod)
            if is_method or not (_is_special(name) or name in ("_abc_impl", "class_type")):
                self._value((name, member))


def _field_taken(value: Any, following: list[Instruction]) -> tuple[str, Any] | None:
    """How the code spells a plain field that it takes from this value, and what that holds."""
    if len(following) < 2 or not isinstance(key := following[0].argval, str):
        return None
    if type(value) is dict and following[0].opname == "LOAD_CONST" and key in value:
        is_taken = following[1].opname == "BINARY_SUBSCR" or following[1].argrepr == "[]"
        return (f"[{key!r}]", value[key]) if is_taken else None
    if following[0].opname != "LOAD_ATTR" or isinstance(value, ModuleType | type):
        return None
    found, fields = inspect.getattr_static(value, key, None), getattr(value, "__dict__", {})
    return (f".{key}", found) if key in fields and fields[key] is found else None


def _innermost(function: Any) -> Any:
    while isinstance(function := inspect.unwrap(function), partial):
        function = function.func
    return function


def _folder_of(function: Any) -> str:
    module = sys.modules.get(getattr(function, "__module__", ""))
    file = getattr(module, "__file__", None)
    return os.path.dirname(os.path.abspath(file)) if file else ""


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _items(container: Any) -> list:
    if isinstance(container, set | frozenset):
        return sorted(container, key=repr)
    return list(container.items() if isinstance(container, dict) else container)


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            values[name] = cell.cell_contents
    return values


def content_of(path: str) -> bytes:
    """A digest of a file."""
    status = os.stat(path)
    return _content(os.path.abspath(path), status.st_size, status.st_ctime_ns)


@lru_cache(256)
def _content(path: str, size: int, changed: int) -> bytes:
    """The size and the time of the last change only tell the cache when to read again."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
