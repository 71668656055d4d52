"""Running sums of one N, from which the root of a store follows at a cost independent of Q."""

from typing import Any

import numpy as np

from ...common.variables import Row
from ...workers.measures import STORED
from ...workers.model.experiment import MAX_PATTERNS, Experiment
from . import estimates
from .cells import SUMMED, Sums, new_sums
from .covariance import RowCovariance
from .excess import ExcessSums
from .refinement import RefinedSums
from .sources import Source, blocks

_P_MAX, _K_OPT = STORED["storable"].variables[0], STORED["k_opt"].variables[0]


class Tally:
    def __init__(self, experiment: Experiment, N: int) -> None:
        self.experiment = experiment
        self.N = N
        self.p_max_hist = np.zeros(MAX_PATTERNS + 1, np.int64)
        # By variable and P.
        self.sums: dict[str, dict[Any, Sums]] = {variable.name: {} for variable in SUMMED}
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
        for variable, measure in SUMMED.items():
            rows = self.sums[variable.name]
            finished = {P: length for (name, P), length in lengths.items() if name == measure}
            for P in finished.keys() - rows.keys():
                rows[P] = new_sums(variable.name, self.experiment, self.N, P)
            if variable is _K_OPT:
                self._catch_up_k_opt(source, finished)
                continue
            for P, length in finished.items():
                for start, stop in blocks(rows[P].samples, length):
                    wanted = variable, *rows[P].flags
                    rows[P].add(*(source.read(it, P, start, stop) for it in wanted))
        self.refined.catch_up(source, lengths)
        self.excess.catch_up(source, lengths)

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
        # A row of one sample has no variance, and would cost the whole fit its error.
        least = min(2, max(row.samples for row in rows.values()))
        used = sorted(P for P, row in rows.items() if row.samples >= least)
        return estimates.fit_k_opt(
            np.array(used) / self.N,
            np.array([rows[P].moments.mean for P in used]),
            np.array([rows[P].samples for P in used]),
            self._covariance.of_means(used),
        )
