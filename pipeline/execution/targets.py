"""How many samples it takes to reach a target error.

The error is checked at fixed sample counts, each of which follows from the error at the one
before. So the final Q depends on the samples alone, not on timing, workers or interruptions.
"""

import math

from ...storage.sweep_store.samples import SampleGroup
from ..aggregation.statistic import Estimator
from ..aggregation.statistics import ESTIMATORS_OF
from ..aggregation.tally import Tally
from ..errors import InputError
from ..request.sweep import Demand, Sweep

# With no estimate by so many times the first check, there will be none.
_PATIENCE = 16
# A small excess saves most of the further rounds.
_EXCESS = 1.03


class Target:
    """The number Q of samples to compute for now. While `aiming`, the error is checked at Q."""

    def __init__(self, demand: Demand, group: SampleGroup) -> None:
        self._demand, self._ledger = demand, group.ledger
        self.Q, self.error, self.aiming = demand.samples, math.nan, demand.target_error is not None
        if self.aiming and self._ledger.target_error != demand.target_error:
            self._ledger.target_error, self._ledger.target_expected = demand.target_error, 0
            self._ledger.target_check = min(group.done[row].prefix for row in demand.rows)
        if self.aiming:
            self._check_at(max(self._ledger.target_check, first_check(demand)))

    @property
    def expected(self) -> int:
        return self._ledger.target_expected if self.aiming else 0

    def check(self, tally: Tally) -> None:
        """With every sample so far in the tally: finish, or raise Q."""
        self.error = standard_error(tally, self._demand)
        target = self._demand.target_error or math.inf
        blind = math.isnan(self.error)
        last_blind_check = _PATIENCE * first_check(self._demand)
        hopeless = self._demand.samples <= self.Q or (blind and last_blind_check <= self.Q)
        if self.error <= target or hopeless:
            self.aiming, self._ledger.target_expected = False, self.Q
            return
        expected = 4 * self.Q if blind else expected_samples(self.Q, self.error, target)
        self._ledger.target_expected = min(expected, self._demand.samples)
        # A long extrapolation is unsure, so it is checked again half way.
        self._check_at(expected // 2 if expected > 4 * self.Q else expected)

    def _check_at(self, Q: int) -> None:
        self.Q = self._ledger.target_check = min(Q, self._demand.samples)


def estimators_for(demand: Demand) -> list[Estimator]:
    """The estimators of α_N that more samples of this request would improve."""
    measures = demand.built_in_measures
    return [
        estimator for name in ESTIMATORS_OF if name in measures for estimator in ESTIMATORS_OF[name]
    ]


def first_check(demand: Demand) -> int:
    return max(estimator.first_check for estimator in estimators_for(demand))


def require_estimates(sweep: Sweep) -> None:
    """Refuse a target error if it is known that no estimate of α_N will come to aim with."""
    for demand in (demand for demand in sweep.demands if demand.target_error is not None):
        objections = {way.name: way.objection(demand.experiment) for way in estimators_for(demand)}
        if all(objections.values()):
            reasons = [
                f"{name} gives none for {demand}, as {why}; " for name, why in objections.items()
            ]
            others = [name for name in ESTIMATORS_OF if name not in objections]
            raise InputError(
                f"a target error needs an estimate of α_N: {''.join(reasons)}also measure "
                + " or ".join(others)
            )


def standard_error(tally: Tally, demand: Demand) -> float:
    """The largest among the estimates of α_N that this request improves; NaN if there is none."""
    estimates = tally.capacity()
    errors = [estimates[estimator.name][1] for estimator in estimators_for(demand)]
    return max(filter(math.isfinite, errors), default=math.nan)


def expected_samples(samples: int, error: float, target: float) -> int:
    """Where errors fall as 1/√Q."""
    return math.ceil(samples * _EXCESS * min(error / target, 1e9) ** 2)
