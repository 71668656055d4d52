"""Meeting a stored list with all the masks of one branch, to find every pair of partners.

Partners are disjoint, and the branch's mask has a mass within the stored mask's window. The
sieve and the join only propose pairs: each is checked here, on the whole masks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, routine, step
from ...findings import is_over
from ..problem import are_disjoint
from ..sizes import words_for
from .disjoint_pairs import Join, add_task, new_join, next_pairs
from .mask_lists import LEAST, MASS, MOST, MaskList, new_list
from .short_masks import encode_batch, encode_stored
from .sieves import Sieve, fit_sieve
from .sifting import Feed, fill_batch

_RECORDS, _POSITION = 0, 1
# For copies, which matter in a batch only if they are much of it.
_ROWS_POLLED = 64


class Meeting(NamedTuple):
    scales: NDArray[np.int64]
    sieve: Sieve
    batch: MaskList
    join: Join
    # The stored list's number of RECORDS, and the POSITION of the next batch or else −1.
    progress: NDArray[np.int64]


@allocating
def new_meeting(
    P: int, stored_room: int, batch_room: int, sieve: Sieve, scales: NDArray[np.int64]
) -> Meeting:
    return Meeting(
        scales,
        sieve,
        new_list(batch_room, words_for(P), np.int64(1)),
        new_join(stored_room, batch_room, P),
        np.empty(2, np.int64),
    )


@routine
def begin(meeting: Meeting, stored: MaskList, feed: Feed, fills_up: bool) -> None:
    records = encode_stored(meeting.scales, stored, meeting.join.records)
    meeting.progress[_RECORDS], meeting.progress[_POSITION] = records, 0 if records else -1
    if records:
        fit_sieve(meeting.sieve, stored, feed.branches.masses, fills_up)


@routine
def next_partners(meeting: Meeting, stored: MaskList, feed: Feed, branch: int) -> int:
    """Put more partners in join.pairs, as (stored row, batch row). Returns how many: 0 ends it."""
    batch, join, progress, size = meeting.batch, meeting.join, meeting.progress, stored.size[0]
    partners = 0
    while not partners and not is_over(feed.findings):
        if join.waiting[0]:
            proposed = next_pairs(join, feed.findings.stop)
            partners = _keep_partners(stored, batch, join.pairs, proposed)
        elif progress[_POSITION] >= 0:
            batch.size[0] = 0
            position, polled = progress[_POSITION], np.int64(_ROWS_POLLED)
            progress[_POSITION] = fill_batch(feed, branch, meeting.sieve, position, batch, polled)
            encode_batch(meeting.scales, batch, join.records, size)
            add_task(join, np.int64(0), progress[_RECORDS], size, size + batch.size[0])
        else:
            break
    return partners


@step
def _keep_partners(
    stored: MaskList, batch: MaskList, pairs: NDArray[np.int64], proposed: int
) -> int:
    kept = 0
    for index in range(proposed):
        row, batch_row = np.uint64(pairs[index, 0]), np.uint64(pairs[index, 1] - stored.size[0])
        mass = batch.masses[batch_row, MASS]
        fits = (stored.masses[row, LEAST] <= mass) & (mass <= stored.masses[row, MOST])
        pairs[np.uint64(kept), 0], pairs[np.uint64(kept), 1] = row, batch_row
        kept += fits & are_disjoint(stored.masks, row, batch.masks, batch_row)
    return kept
