"""Records: the short form in which the join sees masks. It can only err towards keeping a pair.

A record is two words:

    word 0   | bits 63 ... 0: the mask on the 64 heaviest patterns |
    word 1   | 63 ... 40: heavy scale | 39 ... 32: light scale | 31 ... 0: the mask's row |

The scales turn a stored mask's window, least <= mass <= most, into further patterns. They run up
and down from a middle mass, in steps. A batch mask sets the bits of the steps that its mass lies
beyond, and a stored mask sets those beyond its window. For the middle 80 and the window 73 ... 86:

                  over 89 86 83 80    up to 68 72 76 80
    stored mask         1  1  0  0           1  1  0  0
    mass 88             0  1  1  1           0  0  0  0    a bit in common: too heavy
    mass 75             0  0  0  0           0  0  1  1    none
    mass 70             0  0  0  0           0  1  1  1    a bit in common: too light
"""

import numpy as np
from numpy.typing import NDArray

from ....compiling.jit import allocating, routine, step
from .mask_lists import LEAST, MASS, MOST, MaskList
from .pattern_masses import TOTAL_MASS

ROW_BITS = 32
_LIGHT_STEPS, _LIGHT_STEP = 8, 4
_HEAVY_STEPS, _HEAVY_STEP = 24, 3
_LIGHT, _HEAVY = 0, 1


@allocating
def new_scales(middle: int) -> NDArray[np.int64]:
    """For each mass, its bits on the light and on the heavy scale."""
    scales = np.empty((2, TOTAL_MASS + 2), np.int64)
    for mass in range(scales.shape[1]):
        below = min(max((middle - mass) // _LIGHT_STEP + 1, 0), _LIGHT_STEPS)
        above = min(max((mass - middle - 1) // _HEAVY_STEP + 1, 0), _HEAVY_STEPS)
        scales[_LIGHT, mass] = (1 << below) - 1 << ROW_BITS
        scales[_HEAVY, mass] = (1 << above) - 1 << ROW_BITS + _LIGHT_STEPS
    return scales


@routine
def encode_stored(scales: NDArray[np.int64], stored: MaskList, records: NDArray[np.int64]) -> int:
    """Returns the number of records: a mask whose window is empty gets none."""
    size = np.uint64(0)
    for row in range(stored.size[0]):
        least, most = stored.masses[row, LEAST], stored.masses[row, MOST]
        if least <= most:
            allowed = scales[_LIGHT, np.uint64(least)] | scales[_HEAVY, np.uint64(most)]
            _write(records, size, stored.masks[row, 0], ~allowed & -1 << ROW_BITS | row)
            size += np.uint64(1)
    return int(np.int64(size))


@routine
def encode_batch(
    scales: NDArray[np.int64], batch: MaskList, records: NDArray[np.int64], offset: int
) -> None:
    """The batch's records and their rows are numbered from `offset` on."""
    for row in range(batch.size[0]):
        mass = np.uint64(batch.masses[row, MASS])
        steps = scales[_LIGHT, mass] | scales[_HEAVY, mass]
        _write(records, np.uint64(offset + row), batch.masks[row, 0], steps | offset + row)


@step
def _write(records: NDArray[np.int64], index: int, first: int, second: int) -> None:
    records[index, 0], records[index, 1] = first, second
