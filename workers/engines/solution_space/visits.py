"""What takes a visit to each solution of one sample, in bounded memory.

Here weights that make so many `errors` count as solutions.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ....common.networks import code_words
from ..findings import ALL_KEPT, CENSUS, EVERY_SOLUTION, SUBSET_ROOM, Findings, cutoff_for
from ..interface import MAX_STUDIED, Lists, Work
from ..shard import shard_of
from .guessing import guess

# Guessing and counting take turns, each with so many times the work of its last.
_GROWTH = 16
# Thinning aims at so many more than are wanted, so that it hardly ever keeps too few.
_SPARE = 1024


def _findings(work: Work, room: int, enough: int = EVERY_SOLUTION, **others: object) -> Findings:
    codes = np.empty((room, code_words(work.network, work.N)), np.int64)
    findings = Findings(codes, np.zeros(CENSUS, np.int64), enough, 0, ALL_KEPT, work.stop)
    return findings._replace(**others)  # type: ignore[arg-type]


def _visit(work: Work, P: int, errors: int, findings: Findings) -> tuple[int, NDArray[np.int64]]:
    """How many were reported, and the codes that were kept."""
    work.engine.search(work, work.network.sides * P, errors, findings)
    return int(findings.counts[0]), findings.codes[: findings.counts[1]]


def listed(work: Work, P: int, errors: int, most: int) -> NDArray[np.int64] | None:
    """The codes of all solutions, or None if there are more than `most`."""
    count, codes = _visit(work, P, errors, _findings(work, min(most, work.choices), most + 1))
    return codes if count <= most else None


def mostly_listed(work: Work, P: int, errors: int) -> Lists:
    """As `Kept.MOST` keeps them."""
    count, codes = _visit(work, P, errors, _findings(work, min(MAX_STUDIED, work.choices)))
    key = work.samples.start
    if count > len(codes):
        subset = _findings(work, SUBSET_ROOM, key=key, cutoff=cutoff_for(count))
        codes = _visit(work, P, errors, subset)[1]
    return Lists.single(codes, count, key, work.stop)


def mean_solution(work: Work, P: int) -> NDArray[np.float64]:
    """(N,), which is NaN if there is none."""
    K, words = work.network.branches, code_words(work.network, work.N)
    findings = _findings(work, 0, counts=np.zeros(CENSUS + words * 8 * 256, np.int64))
    count, _ = _visit(work, P, 0, findings)
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    alphabet, n = work.network.alphabet, work.network.branch_digits(work.N)
    are_set = (findings.counts[CENSUS:].reshape(-1, 256) @ bits).reshape(K, -1)[:, :n]
    # In whole numbers until the end.
    totals = alphabet.read(are_set).ravel() + (count - 1) * alphabet.values[-1]
    return totals / (count or np.nan)


def picked(
    work: Work, P: int, errors: int, wanted: int, rng: np.random.Generator, expected_bits: float
) -> NDArray:
    """The codes of so many distinct solutions, or of all. Each ordered choice is equally likely.

    Where far more are expected than a list holds, no time is spent on filling one.
    """
    is_vast = expected_bits > math.log2(_GROWTH * MAX_STUDIED)
    pool, effort = None if is_vast else listed(work, P, errors, MAX_STUDIED), MAX_STUDIED
    while pool is None and not work.stop[0]:
        effort *= _GROWTH
        keys = rng.integers(2**63, size=2).tolist()
        pool = _guessed(work, P, errors, wanted, effort, keys[0])
        if pool is None:
            pool = _thinned(work, P, errors, wanted, effort, keys[1])
    # Sorted first, since the order in which a search finds them depends on the machine.
    return rng.permutation(np.unique(np.empty((0, 1)) if pool is None else pool, axis=0))[:wanted]


def _guessed(work: Work, P: int, errors: int, wanted: int, tries: int, key: int) -> NDArray | None:
    findings = _findings(work, 2 * wanted, 2 * wanted, key=key)
    guess(shard_of(work), work.network.sides * P, errors, tries, findings)
    distinct = np.unique(findings.codes[: findings.counts[1]], axis=0)
    return distinct if len(distinct) >= wanted else None


def _thinned(work: Work, P: int, errors: int, wanted: int, most: int, key: int) -> NDArray | None:
    """Count up to the `most`, and then keep each with a chance that leaves more than are wanted."""
    count, _ = _visit(work, P, errors, _findings(work, 0, most))
    if count >= most:
        return None
    expected = wanted + wanted // 4 + _SPARE
    cutoff = min(-(-ALL_KEPT * expected // count), ALL_KEPT)
    _, codes = _visit(work, P, errors, _findings(work, 2 * expected, key=key, cutoff=cutoff))
    return codes if min(wanted, count) <= len(codes) < 2 * expected else None
