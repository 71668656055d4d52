"""Each theory curve as a small Dataset. No two share an axis name, so they merge into one group."""

import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ...theory import replica, upstart
from ..messages import tracked
from ..request.values import whole_numbers
from .variables import labelled

MAX_POINTS = 10_000
SIMULATED_INPUTS, SIMULATED_SWEEPS = 50, 500

_UNITS = (1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 91, 131, 181, 251, 351, 501, 701, 999)


@dataclass(frozen=True)
class Request:
    """What to compute a curve for. An empty axis takes the curve's own default."""

    network: str = "committee:3"
    kappa: Sequence[float] = ()
    alpha: Sequence[float] = ()
    T: Sequence[float] = ()
    K: Sequence[float] = ()
    bias: Sequence[float] = ()
    rule: str = "additive"
    first_unit: str = "pinned"
    progress: bool = False

    @property
    def margin(self) -> float:
        if len(self.kappa) > 1:
            raise ValueError(f"kappa has {len(self.kappa)} values: this curve takes one")
        return self.kappa[0] if self.kappa else 0.0

    @property
    def machine(self) -> dict:
        return {"network": self.network, "kappa": self.margin}


def thresholds(request: Request) -> xr.Dataset:
    def row(kappa: float) -> dict[str, float]:
        machine: dict = {"network": request.network, "kappa": kappa}
        alpha_S = replica.capacity(**machine)
        solution = replica.symmetric_solution(alpha_S, **machine)
        try:
            alpha_AT = replica.instability_load(**machine)
        except ValueError as error:  # Beyond the solver's range, which should not hide the others.
            warnings.warn(str(error), stacklevel=2)
            alpha_AT = math.nan
        constructive = request.network.strip().lower() == "committee:3" and kappa == 0
        return {
            "alpha_S": alpha_S,
            "overlap_at_alpha_S": solution.q,
            "replicon": solution.replicon,
            "alpha_AT": alpha_AT,
            "alpha_E": replica.saturation_load(**machine),
            "alpha_annealed": replica.annealed_bound(**machine),
            "alpha_constructive": replica.constructive_bound() if constructive else math.nan,
            "p_max_variance_slope": replica.p_max_variance_slope(**machine),
        }

    return _table(request, "thresholds", row, kappa=request.kappa or [0.0])


def symmetric(request: Request) -> xr.Dataset:
    def row(T: float, alpha: float) -> dict[str, float]:
        solution = replica.symmetric_solution(alpha, T=T, **request.machine)
        return {
            "overlap": solution.q,
            "qhat": solution.qhat,
            "free_energy": solution.free_energy,
            "energy": solution.energy,
            "entropy": solution.entropy,
            "stability": solution.replicon,
        }

    loads = request.alpha or replica.capacity(**request.machine) * np.linspace(0, 1.1, 23)
    return _table(
        request, "overlap and entropy", row, temperature=request.T or [0.0], rs_load=loads
    )


def margin(request: Request) -> xr.Dataset:
    def margin_at(alpha: float) -> dict[str, float]:
        kappa, is_stable = with_stability(replica.optimal_margin, alpha, network=network)
        return {"optimal_margin": kappa, "margin_is_stable": int(is_stable)}

    def load_at(kappa: float) -> dict[str, float]:
        alpha, is_stable = with_stability(replica.capacity, network=network, kappa=kappa)
        return {"margin_load": alpha, "margin_is_stable": int(is_stable)}

    network = request.network
    if request.alpha:
        return _table(request, "optimal margin", margin_at, margin_load=request.alpha)
    # Stepping through κ takes a tenth of the work. These steps cover loads from about 0.1 to 4.
    decay = -math.log(replica.annealed_bound(network=network, kappa=0.01)) / 0.01
    margins = np.sinh(np.linspace(1.85, -1.05, 30)) / decay
    curve = _table(request, "optimal margin", load_at, optimal_margin=margins)
    return curve.swap_dims(optimal_margin="margin_load").reset_coords()


def frozen(request: Request) -> xr.Dataset:
    def row(alpha: float) -> dict[str, float]:
        return {
            "T_c": replica.freezing_temperature(alpha, **request.machine),
            "ground_state_error": replica.ground_state_error(alpha, **request.machine),
        }

    # T_c rises from zero with an infinite slope, so the loads crowd just above the capacity.
    steps = np.append(0, 1 + 3 * np.linspace(0, 1, 25) ** 3)
    loads = request.alpha or replica.capacity(**request.machine) * steps
    return _table(request, "frozen phase", row, frozen_load=loads)


def committees(request: Request) -> xr.Dataset:
    def row(K: int) -> dict[str, float]:
        network = f"committee:{K}"
        return {"committee_capacity": replica.capacity(network=network, kappa=request.margin)}

    sizes = whole_numbers("K", request.K or (1, 3, 5, 7, 9, 15), least=1)
    return _table(request, "committees", row, branches=sizes)


def perceptron_errors(request: Request) -> xr.Dataset:
    def row(bias: float, alpha: float) -> dict[str, float]:
        return {
            f"error_{ansatz}": upstart.error_rates(
                alpha, bias=bias, kappa=request.margin, ansatz=ansatz
            ).total
            for ansatz in ("rs", "1rsb")
        }

    loads = request.alpha or (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 14, 17, 20)
    return _table(request, "error rates", row, bias=request.bias or [0.0], perceptron_load=loads)


def upstart_capacity(request: Request) -> xr.Dataset:
    options: dict = {
        "kappa": request.margin,
        "rule": request.rule,
        "first_unit": request.first_unit,
    }

    def row(K: float) -> dict[str, float]:
        one_step = upstart.capacity(K, ansatz="1rsb", **options)
        return {
            "upstart_rs": upstart.capacity(K, ansatz="rs", **options),
            "upstart_1rsb": one_step,
            "mitchison_durbin": upstart.mitchison_durbin_bound(K),
        }

    curve = _table(request, "upstart capacity", row, units=request.K or _UNITS)
    return curve.assign_attrs({f"upstart_{key}": value for key, value in options.items()})


def simulated(request: Request) -> xr.Dataset:
    def row(alpha: float, seed: float) -> dict[str, float]:
        options: dict = {"N": SIMULATED_INPUTS, "sweeps": SIMULATED_SWEEPS, "kappa": request.margin}
        return {"simulated_units": int(upstart.simulate(alpha, seed=seed, **options))}

    saturation = upstart.perceptron_capacity(kappa=request.margin)
    loads = request.alpha or saturation * np.array([2, 5, 10, 20])
    curve = _table(request, "upstart simulation", row, simulated_load=loads, simulated_seed=(0, 1))
    return curve.assign_attrs(simulated_N=SIMULATED_INPUTS, simulated_sweeps=SIMULATED_SWEEPS)


def upstart_slope(request: Request) -> xr.Dataset:
    def row(kappa: float) -> dict[str, float]:
        return {"gamma": upstart.slope(kappa, rule=request.rule)}

    margins = request.kappa or (0.0, 0.05, 0.1, 0.15, 0.2, 0.3)
    curve = _table(request, "upstart slope", row, slope_kappa=margins)
    fit = upstart.fit_slope(rule=request.rule)
    fitted = fit.amplitude * np.exp(fit.exponent * curve.slope_kappa.values)
    curve["gamma_fit"] = labelled("gamma_fit", ["slope_kappa"], fitted)
    return curve.assign_attrs(
        upstart_rule=request.rule, gamma_amplitude=fit.amplitude, gamma_exponent=fit.exponent
    )


def with_stability(function: Callable, *args: Any, **keywords: Any) -> tuple[float, bool]:
    """The value of a replica function, and whether replica symmetry is stable there."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", replica.UnstableWarning)
        value = function(*args, **keywords)
    return value, not any(warning.category is replica.UnstableWarning for warning in caught)


def _table(
    request: Request, label: str, row: Callable[..., Mapping[str, float]], **axes: ArrayLike
) -> xr.Dataset:
    """The values of `row` at every combination of the axes' values."""
    coords = {name: list(dict.fromkeys(np.asarray(axis).tolist())) for name, axis in axes.items()}
    shape = [len(values) for values in coords.values()]
    if math.prod(shape) > MAX_POINTS:
        raise ValueError(f"that is {math.prod(shape):,} points: ask for at most {MAX_POINTS:,}")
    points = list(itertools.product(*coords.values()))
    if len(points) > 50:
        row(*max(points))  # If a long job leaves the solver's range, let it fail now.
    rows = [row(*point) for point in tracked(points, f"theory: {label}", request.progress)]
    columns = {name: np.reshape([values[name] for values in rows], shape) for name in rows[0]}
    return xr.Dataset(
        {name: labelled(name, list(coords), column) for name, column in columns.items()},
        {name: labelled(name, [name], values) for name, values in coords.items()},
    )
