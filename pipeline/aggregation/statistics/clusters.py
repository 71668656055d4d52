"""The mean number of clusters, in which a sample without solutions counts as 0."""

from functools import partial

from ..means import MeanCount, mean_of

STATISTIC = mean_of("clusters", MeanCount)._replace(
    corrections=partial(MeanCount.corrections, "clusters")
)
