"""Keeping the chosen digits of each weight to a spelling that is used."""

from ....compiling.jit import routine, step
from ....model.digits import Digits, is_used
from .choices import Choices, choose
from .relaxation import follow
from .rows import Rows
from .tableau import Tableau


@routine
def choose_implied(
    digits: Digits, rows: Rows, choices: Choices, tableau: Tableau, is_current: bool
) -> tuple[bool, bool]:
    """Choose each digit on which all spellings that are left agree.

    Returns whether each weight has one left, and whether the tableau is still in step.
    """
    for first in range(0, len(rows.by_weight), digits.width):
        set_in_all, set_in_any = _spellings_left(digits, choices, first)
        if set_in_all < 0:
            return False, False
        for place in range(digits.width):
            if not choices.values[first + place] and not (set_in_all ^ set_in_any) >> place & 1:
                sign = 1.0 - 2 * (set_in_all >> place & 1)
                choose(choices, first + place, sign)
                is_current = is_current and follow(tableau, rows, first + place, sign)
    return True, is_current


@step
def _spellings_left(digits: Digits, choices: Choices, first: int) -> tuple[int, int]:
    """Of one weight: the digits that are set in all of them, or −1 if there is none, and in any."""
    chosen = are_set = 0
    for place in range(digits.width):
        chosen |= (choices.values[first + place] != 0) << place
        are_set |= (choices.values[first + place] < 0) << place
    set_in_all, set_in_any = -1, 0
    for spelling in range(1 << digits.width):
        is_left = -1 if is_used(digits, spelling) and spelling & chosen == are_set else 0
        set_in_all, set_in_any = set_in_all & (spelling | ~is_left), set_in_any | spelling & is_left
    return set_in_all, set_in_any
