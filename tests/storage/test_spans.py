import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from capsweep.storage.sweep_store.spans import Spans

ranges = st.lists(st.builds(range, st.integers(0, 30), st.integers(0, 30)), max_size=5)


def members(spans):
    return {index for span in spans for index in span}


@settings(derandomize=True, deadline=None)
@given(ranges, ranges)
def test_spans_behave_as_sets(first, second):
    a, b, one, other = Spans(first), Spans(second), members(first), members(second)
    assert members(a | b) == one | other
    assert members(a & b) == one & other
    assert members(a - b) == one - other
    assert a.count == len(one)
    assert a.prefix == min(set(range(32)) - one)
    assert a == Spans.where(np.isin(np.arange(31), list(one)), 0)
