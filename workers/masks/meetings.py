"""Meeting a stored list with all the masks of one branch, to find every pair of partners.

Partners are disjoint, and the branch's mask has a weight within the stored mask's window. The
sieve and the join only propose pairs: each is checked here, on the whole masks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..findings import is_over
from ..jit import routine, step
from .batches import Sieve, Source, fill_batch
from .join import Join, add_task, next_pairs
from .mask_lists import LEAST, MOST, MaskList
from .problem import are_disjoint, weight_of
from .sketches import Sketcher, make_sieve, make_sketcher, sketch_batch, sketch_stored


class Venue(NamedTuple):
    """The buffers of a meeting."""

    batch: MaskList
    join: Join


class Meeting(NamedTuple):
    stored: MaskList
    branch: int
    venue: Venue
    sketcher: Sketcher
    sieve: Sieve
    position: NDArray[np.int64]  # (1,): where the next batch starts, or −1 after the last


@routine
def open_meeting(
    source: Source, stored: MaskList, branch: int, venue: Venue, key_bits: int, fills_up: bool
) -> Meeting:
    sketcher = make_sketcher(stored, source.problem.inputs.shape[1])
    sketch_stored(sketcher, stored, venue.join.records)
    sieve = make_sieve(sketcher, stored, venue.join.records, key_bits, fills_up)
    return Meeting(stored, branch, venue, sketcher, sieve, np.zeros(1, np.int64))


@routine
def next_partners(source: Source, meeting: Meeting) -> NDArray[np.int64]:
    """Some more partners, as rows of the stored list and of the batch. Empty at the end."""
    batch, join = meeting.venue
    stored_size = meeting.stored.size[0]
    partners = 0
    while not partners and not is_over(source.findings):
        if join.waiting[0]:
            proposed = next_pairs(join, source.findings.stop)
            partners = _keep_partners(meeting.stored, batch, join.pairs, proposed)
        elif meeting.position[0] >= 0:
            following = fill_batch(
                source, meeting.branch, meeting.sieve, meeting.position[0], batch
            )
            meeting.position[0] = following if following else -1
            sketch_batch(meeting.sketcher, batch, join.records, stored_size)
            add_task(join, 0, stored_size, stored_size, stored_size + batch.size[0])
        else:
            break
    return join.pairs[:partners]


@step
def _keep_partners(
    stored: MaskList, batch: MaskList, pairs: NDArray[np.int64], proposed: int
) -> int:
    kept = 0
    for index in range(proposed):
        row, batch_row = np.uint64(pairs[index, 0]), np.uint64(pairs[index, 1] - stored.size[0])
        weight = weight_of(batch.masks, batch_row)
        fits = (stored.windows[row, LEAST] <= weight) & (weight <= stored.windows[row, MOST])
        pairs[np.uint64(kept), 0], pairs[np.uint64(kept), 1] = row, batch_row
        kept += fits & are_disjoint(stored.masks, row, batch.masks, batch_row)
    return kept
