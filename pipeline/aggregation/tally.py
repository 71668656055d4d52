"""Running sums of one N, from which the root of a store follows at a cost independent of Q."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...common.variables import Row, Variable
from ...workers.measures import MEASURES
from ...workers.model.experiment import MAX_PATTERNS, Experiment
from . import estimates
from .cells import SUMMED, new_sums
from .covariance import RowCovariance
from .excess import ExcessSums
from .refinement import RefinedSums
from .sources import Source, blocks
from .sums import OwnSums, Sums

_P_MAX, _K_OPT = MEASURES["storable"].variables[0], MEASURES["k_opt"].variables[0]


class Tally:
    def __init__(self, experiment: Experiment, N: int, own: Sequence[Variable] = ()) -> None:
        """`own` are the variables of the user's measures."""
        self.experiment, self.N = experiment, N
        self.own = {variable.name: variable for variable in own}
        self.p_max_hist = np.zeros(MAX_PATTERNS + 1, np.int64)
        # By variable and P.
        self.sums: dict[str, dict[Any, Sums]] = {it.name: {} for it in (*SUMMED, *own)}
        self.k_opt_fit = estimates.KOptFit()
        self.refined, self.excess = RefinedSums(experiment, N), ExcessSums()
        self._covariance = RowCovariance()
        self._from_p_max: dict[str, tuple[float, float]] | None = None

    def catch_up(self, source: Source) -> None:
        """Count the finished samples that have not been counted yet."""
        lengths = source.finished()
        for start, stop in blocks(int(self.p_max_hist.sum()), lengths.get(Row("storable"), 0)):
            p_max = source.read(_P_MAX, None, start, stop)
            self.p_max_hist += np.bincount(p_max, minlength=len(self.p_max_hist))
            self._from_p_max = None
        for variable, measure in (SUMMED | {it: name for name, it in self.own.items()}).items():
            rows = self.sums[variable.name]
            finished = {P: length for (name, P), length in lengths.items() if name == measure}
            for P in finished.keys() - rows.keys():
                rows[P] = self.new_sums(variable.name, P)
            if variable is _K_OPT:
                self._catch_up_k_opt(source, finished)
                continue
            for P, length in finished.items():
                for start, stop in blocks(rows[P].samples, length):
                    wanted = variable, *rows[P].flags
                    rows[P].add(*(source.read(it, P, start, stop) for it in wanted))
        self.refined.catch_up(source, lengths)
        self.excess.catch_up(source, lengths)

    def new_sums(self, variable: str, P: int | None) -> Sums:
        if variable in self.own:
            return OwnSums(self.experiment, self.N, self.own[variable].sample_shape(self.N))
        return new_sums(variable, self.experiment, self.N, P)

    def capacity(self) -> dict[str, tuple[float, float]]:
        """α_N and its standard error by each method; NaN where there is none."""
        if self._from_p_max is None:
            self._from_p_max = {
                "half": estimates.half_capacity(self.p_max_hist, self.N),
                "mean": estimates.mean_capacity(self.p_max_hist, self.N),
            }
        return self._from_p_max | {
            "k_opt": self.k_opt_fit.capacity,
            "refined": self.refined.capacity(),
        }

    def _catch_up_k_opt(self, source: Source, finished: dict[Any, int]) -> None:
        rows = self.sums["k_opt"]
        missing = list(self._covariance.missing(dict(sorted(finished.items()))))
        for needed, first, last in missing:
            for start, stop in blocks(first, last):
                values = np.stack([source.read(_K_OPT, P, start, stop) for P in needed])
                self._covariance.add(needed, start, values)
                for P, row_values in zip(needed, values, strict=True):
                    if rows[P].samples == start:
                        rows[P].add(row_values)
        if missing:
            self.k_opt_fit = self._fit_k_opt()

    def _fit_k_opt(self) -> estimates.KOptFit:
        rows = self.sums["k_opt"]
        ties = max(row.aggregates()["ties"] for row in rows.values() if row.samples)
        if estimates.k_opt_objection(self.experiment, ties):
            return estimates.KOptFit()
        # A row of one sample has no variance, and would cost the whole fit its error.
        least = min(2, max(row.samples for row in rows.values()))
        used = sorted(P for P, row in rows.items() if row.samples >= least)
        return estimates.fit_k_opt(
            self.N,
            np.array(used),
            np.array([rows[P].moments.mean for P in used]),
            np.array([rows[P].samples for P in used]),
            self._covariance.of_means(used),
        )
