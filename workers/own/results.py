"""What a user's measure returned, checked and as arrays."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...common.forms import SOLE, Form, Forms

_MAX_LENGTH = 1024
_MAX_KEYS = 64


class Result(NamedTuple):
    values: NDArray[np.float64]
    # Of a Series: its labels, and the name of its index.
    labels: list | None = None
    index_name: str = ""

    @property
    def is_plain_nan(self) -> bool:
        """That says nothing of the form, as it may stand for a whole vector or dict."""
        return not self.values.ndim and bool(np.isnan(self.values))

    def form(self, N: int) -> Form:
        entries = {str(N): self.labels or self.values.size} if self.values.ndim else {}
        return Form(entries, self.index_name)


Results = dict[str, Result]


def results_of(given: Any) -> Results:
    if not isinstance(given, Mapping):
        return {SOLE: _result(given)}
    is_named = all(
        isinstance(key, str) and re.fullmatch(r"\w{1,64}", key, re.ASCII) for key in given
    )
    if not is_named or not 0 < len(given) <= _MAX_KEYS:
        raise ValueError(
            f"it gave a dict with the keys {list(given)!r:.60}: use 1 to {_MAX_KEYS} names of "
            "ASCII letters, digits and underscores"
        )
    return {key: _result(given[key]) for key in sorted(given)}


def is_undefined(results: Results) -> bool:
    return SOLE in results and results[SOLE].is_plain_nan


def _result(given: Any) -> Result:
    is_series = hasattr(given, "index") and hasattr(given, "to_numpy")
    found = np.ma.asarray(given.to_numpy() if is_series else given)
    if found.dtype.kind not in "biuf" or found.ndim > 1 or not 0 < found.size <= _MAX_LENGTH:
        what = f"an array of shape {found.shape}" if found.ndim > 1 else f"{given!r:.60}"
        raise ValueError(
            f"it gave {what}: return a real number, a vector or Series of up to {_MAX_LENGTH}, "
            "or a dict of those"
        )
    values = np.ma.filled(found.astype(np.float64), np.nan)
    if not is_series:
        return Result(values)
    labels, name = given.index.tolist(), "" if given.index.name is None else str(given.index.name)
    is_number = all(type(label) in (int, float) and math.isfinite(label) for label in labels)
    if len(set(labels)) < len(labels) or not (is_number or all(type(x) is str for x in labels)):
        raise ValueError(
            f"it gave a Series with the index {labels!r:.60}: use distinct numbers or texts"
        )
    return (
        Result(values)
        if not name and labels == [*range(len(labels))]
        else Result(values, labels, name)
    )


def fitted(results: Results, forms: Forms, N: int) -> dict[str, NDArray[np.float64]]:
    """The values by key, which must have the forms that other samples showed."""
    if is_undefined(results):
        results = dict.fromkeys(forms, results[SOLE])
    if results.keys() != forms.keys():
        raise ValueError(
            f"it gave {_in_words(results)}, and on the first samples {_in_words(forms)}: always "
            "return the same keys, with NaN for what is undefined"
        )
    return {key: _fitted(results[key], form, N) for key, form in forms.items()}


def _in_words(keyed: Mapping) -> str:
    return "no dict" if SOLE in keyed else f"the keys {', '.join(keyed)}"


def _fitted(result: Result, form: Form, N: int) -> NDArray[np.float64]:
    shape = (len(form.labels(N)),) if form.entries else ()
    if result.is_plain_nan:
        return np.full(shape, np.nan)
    if result.values.ndim and not shape:
        raise ValueError(
            "it gave a vector, and on the first samples a single number or NaN: where it is "
            "undefined, return a vector of NaN"
        )
    if result.values.shape != shape:
        raise ValueError(
            f"it gave the shape {result.values.shape}, and on other samples of this N {shape}: let "
            "the length depend on N alone, not on P or the network or a parameter, filling up "
            "with NaN"
        )
    # A plain vector fits any labels. A Series is a plain vector in a store of format 2.
    if result.labels and form.has_labels and not result.form(N).agrees_with(form):
        raise ValueError(
            f"it gave a Series with the index {result.labels!r:.60}, and on other samples of this "
            f"N {form.labels(N)!r:.60}: let the index depend on N alone, as with reindex"
        )
    return result.values
