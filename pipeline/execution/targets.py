"""How many samples it takes to reach a target error.

The error is checked at fixed sample counts, each of which follows from the error at the one
before. So the final Q depends on the samples alone, not on timing, workers or interruptions.
"""

import math

from ..aggregation.tally import Tally
from ..request.sweep import METHOD_MEASURES, Size

# Fewer samples say too little about their own error.
FIRST_CHECK = 100
# With no estimate by here there will be none: the grid does not bracket the crossing.
LAST_BLIND_CHECK = 1600
# A small excess saves most of the further rounds.
_EXCESS = 1.03


def standard_error(tally: Tally, size: Size) -> float:
    """The largest among the estimates of α_N that this request improves; NaN if there is none."""
    measures = {row.measure for row in size.rows}
    estimates = tally.capacity()
    errors = [estimates[method][1] for method, it in METHOD_MEASURES.items() if it in measures]
    return max(filter(math.isfinite, errors), default=math.nan)


def expected_samples(samples: int, error: float, target: float) -> int:
    """Where errors fall as 1/√Q."""
    return math.ceil(samples * _EXCESS * min(error / target, 1e9) ** 2)


def next_check(samples: int, expected: int) -> int:
    """A long extrapolation is unsure, so it is checked again half way."""
    return expected // 2 if expected > 4 * samples else expected
