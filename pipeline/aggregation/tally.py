"""The running sums of every statistic at one N, from which the root follows at any Q."""

from collections.abc import Collection, Mapping

from ...common.experiment import Experiment
from ...common.variables import Variable
from ...workers.measures import MEASURES
from .defined_means import defined_means
from .statistics import STATISTICS
from .sums import Rows, Source


class Tally:
    def __init__(
        self,
        experiment: Experiment,
        N: int,
        own: Mapping[str, tuple[Variable, ...]] = {},
        hidden: Collection[str] = (),
    ) -> None:
        """`own` has the variables of the user's measures, which may hide some of ours."""
        self.experiment, self.N = experiment, N
        self._variables = {name: measure.variables for name, measure in MEASURES.items()} | dict(
            own
        )
        # The measures that have been asked for at this N.
        self.measures: set[str] = set()
        ours = (statistic for statistic in STATISTICS if set(hidden).isdisjoint(statistic.reads))
        self.statistics = (*ours, *(defined_means(*measure) for measure in own.items()))
        self.sums = [statistic.sums(experiment, N) for statistic in self.statistics]

    def catch_up(self, source: Source) -> None:
        """Count the finished samples that have not been counted yet."""
        finished = source.finished()
        self.measures = {row.measure for row in finished}
        for statistic, sums in zip(self.statistics, self.sums, strict=True):
            if self.measures.issuperset(statistic.reads):
                variables = {name: self._variables[name] for name in statistic.reads}
                lengths = {row: finished[row] for row in finished if row.measure in variables}
                sums.catch_up(Rows(source, variables, lengths))

    def capacity(self) -> dict[str, tuple[float, float]]:
        """α_N and its standard error by each estimator; NaN where there is none."""
        return {name: value for sums in self.sums for name, value in sums.capacities().items()}
