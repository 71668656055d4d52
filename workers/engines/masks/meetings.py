"""Meeting a stored list with all the masks of one branch, to find every pair of partners.

Partners are disjoint, and the branch's mask has a count within the stored mask's window. The
sieve and the join only propose pairs: each is checked here, on the whole masks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiling.jit import allocating, routine, step
from ..findings import is_over
from .batches import Source, fill_batch
from .join import Join, add_task, new_join, next_pairs
from .mask_lists import LEAST, MOST, MaskList, new_list
from .problem import are_disjoint, count_of
from .records import Encoder, encode_batch, encode_stored, fit_encoder, new_encoder
from .sieves import Sieve, fit_sieve, new_sieve
from .sizes import batch_room, key_bits, words_for


class Meeting(NamedTuple):
    encoder: Encoder
    sieve: Sieve
    batch: MaskList
    join: Join
    position: NDArray[np.int64]  # (1,): where the next batch starts, or −1 after the last


@allocating
def new_meeting(P: int, n: int, stored_room: int) -> Meeting:
    encoder = new_encoder(P)
    return Meeting(
        encoder,
        new_sieve(encoder.patterns[: key_bits(n)], P),
        new_list(batch_room(n), words_for(P), np.int64(1)),
        new_join(stored_room + batch_room(n), P),
        np.empty(1, np.int64),
    )


@routine
def begin(meeting: Meeting, stored: MaskList, P: int, fills_up: bool) -> None:
    fit_encoder(meeting.encoder, stored, P)
    encode_stored(meeting.encoder, stored, meeting.join.records)
    fit_sieve(meeting.sieve, stored, meeting.join.records, fills_up)
    meeting.position[0] = 0


@routine
def next_partners(meeting: Meeting, stored: MaskList, source: Source, branch: int) -> int:
    """Put more partners in join.pairs, as (stored row, batch row). Returns how many: 0 ends it."""
    batch, join, size = meeting.batch, meeting.join, stored.size[0]
    partners = 0
    while not partners and not is_over(source.findings):
        if join.waiting[0]:
            proposed = next_pairs(join, source.findings.stop)
            partners = _keep_partners(stored, batch, join.pairs, proposed)
        elif meeting.position[0] >= 0:
            following = fill_batch(source, branch, meeting.sieve, meeting.position[0], batch)
            meeting.position[0] = following if following else -1
            encode_batch(meeting.encoder, batch, join.records, size)
            add_task(join, np.int64(0), size, size, size + batch.size[0])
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
        count = count_of(batch.masks, batch_row)
        fits = (stored.windows[row, LEAST] <= count) & (count <= stored.windows[row, MOST])
        pairs[np.uint64(kept), 0], pairs[np.uint64(kept), 1] = row, batch_row
        kept += fits & are_disjoint(stored.masks, row, batch.masks, batch_row)
    return kept
