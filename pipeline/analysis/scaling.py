"""Finite-size scaling: many extrapolations of α_N side by side, since no single one is safe."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..errors import InputError
from ..request.values import whole_numbers
from .bethe import bethe_by_size, bethe_records
from .bounds import bounds_in, excluding_bound, upper_bounds
from .capacity import why_missing, with_error
from .extrapolation import FEWEST_SIZES, PASSING, Undetermined, fit_form
from .forms import BUILT_IN, Form, parse_form
from .margin_steps import has_steps
from .pooling import Point, by_kind, pooled_points, shared_experiment
from .results import as_results, capacity_origin, describe, predicted_capacity
from .widths import exponent_of, exponent_variables

JOINT = "joint"

_DEFAULT_CUTS = 4
_DIMS = ("series", "form", "N_min")
_QUALITY = {
    "chi2": "sum of squared residuals, in standard errors",
    "dof": "degrees of freedom",
    "p_value": "probability of a larger chi2 if the form is right",
    "held_out_miss": "measured minus predicted capacity at the largest N, fitted without it",
    "held_out_stderr": "standard error of that miss",
}
_LONG_NAMES = {
    "limit": "fitted capacity at infinite N",
    "limit_stderr": "standard error of the limit if the form is right",
    **_QUALITY,
    **{f"pinned_{name}": f"{text}; limit pinned at alpha_S" for name, text in _QUALITY.items()},
}


def scaling(
    results: Any,
    *,
    method: str = "half",
    forms: str | Sequence[str] = (),
    N_min: ArrayLike | None = None,
) -> xr.Dataset:
    """Fit α_N = limit + corrections(N) for several forms and several smallest sizes.

    Read the result's `attrs["summary"]` before quoting any one limit.

    Parameters
    ----------
    results : xarray.Dataset, store, or a list of them
        Of one model: only their seeds and built-in kinds of pattern may differ.
    method : str
        Which estimate of α_N: a label of the results' `estimator`, such as "half" or "mean".
    forms : sequence of str
        Corrections to try besides the built-in ones, such as "1/N + N^-1.5". Each term gets an
        amplitude of its own.
    N_min : int or sequence
        The smallest sizes to fit from; by default up to four, spread over the data.

    Returns
    -------
    xarray.Dataset
        Over (series, form, N_min), where a series is a pattern kind or "joint". It has `limit`,
        `limit_stderr`, `chi2`, `dof`, `p_value`, `held_out_miss` and `held_out_stderr`, and the
        last five again as `pinned_...` with the limit at the replica value. A fit that cannot be
        tested is NaN, and `note` says why. `excluded_by` names an `upper_bound` that a limit
        exceeds, and `assumption` says what that needs. `nu` and `nu_stderr` give the exponent of
        the transition's width for each kind of pattern. Where they were measured, there are also
        `alpha_N_upper`, `shift`, `gap` and `excess` (ln Z − S_B).

    Examples
    --------
    >>> import capsweep
    >>> ds = capsweep.run(N=[9, 15, 21], samples=100, progress=False)
    >>> scaling(ds, method="mean").limit.dims
    ('series', 'form', 'N_min')
    """
    texts = [*BUILT_IN, *([forms] if isinstance(forms, str) else forms)]
    parsed = {form.text: form for form in map(parse_form, texts)}
    results = as_results(results)
    points, missing = pooled_points(results, method), why_missing(results, method)
    if stepped := next(filter(has_steps, results), None):
        raise InputError(
            f"α_N of {describe(stepped.attrs)} cannot be extrapolated: on discrete inputs the "
            "margin moves in steps, so that each size has another; use κ = 0, or continuous inputs "
            "such as Gaussian patterns"
        )
    kinds = list(by_kind(points))
    series = {kind: [kind] for kind in kinds} | ({JOINT: kinds} if len(kinds) > 1 else {})
    cuts = _smallest_sizes(points, N_min, method, missing)
    attrs = shared_experiment(results)
    attrs |= {"method": method, "alpha_S": predicted_capacity(attrs)}

    fits = _empty_fits(list(series), list(parsed.values()), cuts, kinds).assign_attrs(attrs)
    combinations = product(enumerate(series), enumerate(parsed), enumerate(cuts))
    for (i, name), (j, form), (k, cut) in combinations:
        used = [point for point in points if point.patterns in series[name] and cut <= point.N]
        try:
            _record_fit(fits, (i, j, k), parsed[form], used, series[name])
        except Undetermined as reason:
            fits.note.values[i, j, k] = str(reason)
    bethe = bethe_by_size(results)
    bounds = upper_bounds(attrs, bethe)
    fits["excluded_by"] = excluding_bound(fits.limit, bounds)
    summary = _summary(fits) + (f" Left out are {missing}." if missing else "")
    exponents = {kind: exponent_of(own) for kind, own in by_kind(points).items()}
    for kind, exponent in exponents.items():
        if exponent:
            inputs = describe({"patterns": kind})
            summary += f" With {inputs} the width falls as N^(−1/ν), with an effective {exponent}."
    return (
        fits.merge(exponent_variables(exponents))
        .merge(bounds)
        .merge(bethe, join="outer")
        .assign_attrs(summary=summary)
    )


def exclusions(fits: xr.Dataset) -> list[str]:
    """A sentence for each bound that some limit exceeds."""
    passing = fits.limit.where(fits.p_value >= PASSING)
    return [
        f"Of the {int(passing.count())} limits that pass, the {name} bound of {bound:.4f} excludes "
        f"{above}. It assumes {assumption}."
        for name, bound, assumption in bounds_in(fits)
        if (above := int((passing > bound).sum()))
    ]


def _smallest_sizes(
    points: Sequence[Point], N_min: ArrayLike | None, method: str, missing: str
) -> list[int]:
    sizes = [point.N for point in max(by_kind(points).values(), key=len, default=[])]
    if len(sizes) < FEWEST_SIZES:
        way_out = (
            "run more N, finish or merge those whose samples are missing, or choose another method"
        )
        raise InputError(
            f"too few sizes to extrapolate: {len(sizes)} of one pattern kind have an α_N by "
            f"'{method}' with an error, and testing a fit takes {FEWEST_SIZES}; "
            + (missing or way_out)
        )
    if N_min is None:
        # Leave five sizes where possible, which tests a form of two terms with two to spare.
        last = max(len(sizes) - 5, min(len(sizes) - 4, 1), 0)
        return sorted({sizes[round(index)] for index in np.linspace(0, last, _DEFAULT_CUTS)})
    cuts = sorted(set(whole_numbers("N_min", N_min, least=1)))
    if cuts[0] > sizes[-FEWEST_SIZES]:
        raise InputError(
            f"N_min = {cuts[0]} leaves too few sizes to extrapolate: "
            f"use at most {sizes[-FEWEST_SIZES]}"
        )
    return cuts


def _empty_fits(
    series: list[str], forms: list[Form], cuts: list[int], kinds: list[str]
) -> xr.Dataset:
    shape = len(series), len(forms), len(cuts)
    terms = max(len(form.terms) for form in forms)
    variables = {
        name: (_DIMS, np.full(shape, np.nan), {"long_name": text})
        for name, text in _LONG_NAMES.items()
    }
    amplitude = np.full((*shape, len(kinds), terms), np.nan)
    return xr.Dataset(
        {
            **variables,
            "amplitude": ((*_DIMS, "patterns", "term"), amplitude, {"long_name": "of each term"}),
            "note": (_DIMS, np.full(shape, "", object), {"long_name": "why there is no fit"}),
        },
        {"series": series, "form": [form.text for form in forms], "N_min": cuts, "patterns": kinds},
    )


def _record_fit(
    fits: xr.Dataset, index: tuple[int, ...], form: Form, points: list[Point], kinds: list[str]
) -> None:
    free = fit_form(form, points, kinds, pinned=None)
    values = {name: getattr(free, name) for name in ("limit", "limit_stderr", *_QUALITY)}
    if not math.isnan(fits.attrs["alpha_S"]):
        pinned = fit_form(form, points, kinds, pinned=fits.attrs["alpha_S"])
        values |= {f"pinned_{name}": getattr(pinned, name) for name in _QUALITY}
    for name, value in values.items():
        fits[name].values[index] = value
    for kind, amplitudes in free.amplitudes.items():
        row = fits.indexes["patterns"].get_loc(kind)
        fits.amplitude.values[index][row, : len(amplitudes)] = amplitudes


def _summary(fits: xr.Dataset) -> str:
    tried, passed = int(fits.limit.count()), fits.p_value.values >= PASSING
    limits, errors = fits.limit.values[passed], fits.limit_stderr.values[passed]
    sentences = [f"Of {tried} fits with a free limit, {len(limits)} pass (p ≥ {PASSING})."]
    if len(limits) > 1:
        low, high = (with_error(limits[i], errors[i]) for i in (limits.argmin(), limits.argmax()))
        sentences.append(f"Their limits run from {low} to {high}.")
        apart = np.max(np.subtract.outer(limits, limits) / np.hypot.outer(errors, errors))
        if apart > 2:
            sentences.append(
                f"Some lie {apart:.1f} standard errors apart, so the choice of fit matters more "
                "than its stated error."
            )
    elif not len(limits):
        sentences.append("No form describes the data, so none of the limits can be trusted.")
    if not math.isnan(fits.attrs["alpha_S"]):
        pinned = int((fits.pinned_p_value >= PASSING).sum())
        sentences.append(
            f"With the limit pinned at the {capacity_origin(fits.attrs)} "
            f"α_S = {fits.attrs['alpha_S']:.4f}, {pinned} pass."
        )
    sentences.append(
        "A good fit does not establish a limit: a slower correction that no form contains can "
        "put it outside them all."
    )
    return " ".join(sentences)


def scaling_records(fits: xr.Dataset) -> dict[str, Any]:
    """The attributes, and records: under `fits` one for each fit, without its amplitudes."""
    tables = {
        key: fits[[name for name, array in fits.items() if array.dims == dims]].to_dataframe()
        for key, dims in {"fits": _DIMS, "bounds": ("bound",), "exponents": ("patterns",)}.items()
    }
    records = {key: table.reset_index().to_dict("records") for key, table in tables.items()}
    return fits.attrs | records | bethe_records(fits)


def scaling_table(fits: xr.Dataset, series: str) -> tuple[str, list[str], list[list[str]]]:
    """The title, columns and rows of text for one series."""
    rows = []
    for form, N_min in product(fits.form.values, fits.N_min.values):
        fit = fits.sel(series=series, form=form, N_min=N_min)
        limit = fit.note.item() or with_error(float(fit.limit), float(fit.limit_stderr))
        quality = *_quality(fit, ""), *_quality(fit, "pinned_")
        rows.append([str(form), str(N_min), limit, *quality, _exclusion(fit)])
    subject = f"{describe(fits.attrs)}, both pattern kinds with one limit"
    if series != JOINT:
        subject = describe(fits.attrs | {"patterns": series})
    columns = ["form", "N ≥", "limit", "χ²/dof", "p", "held out", "pinned χ²/dof", "p", "held out"]
    return f"α_N by '{fits.attrs['method']}': {subject}", [*columns, "excluded by"], rows


def _exclusion(fit: xr.Dataset) -> str:
    if not (name := fit.excluded_by.item()):
        return ""
    beyond = (fit.limit - fit.upper_bound.sel(bound=name)) / fit.limit_stderr
    return f"{name} bound, {float(beyond):.1f}σ"


def _quality(fit: xr.Dataset, prefix: str) -> list[str]:
    chi2, dof, p_value, miss, stderr = (float(fit[prefix + name]) for name in _QUALITY)
    if math.isnan(chi2):
        return ["", "", ""]
    return [f"{chi2:.1f}/{dof:.0f}", f"{p_value:.3f}", f"{miss / stderr:+.1f}σ"]
