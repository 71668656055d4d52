"""After any of the things that users do, no value is lost or changed, and none is misread."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import dask
import numpy as np
import pytest
import stand_ins
import xarray as xr
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from sweeps import files
from users import (
    ENCODINGS,
    add_variable,
    as_capsweep_reads,
    copy,
    groups_of,
    merge,
    quietly,
    run,
    samples_of,
)

REQUESTS = st.sampled_from(
    [{"N": 9}, {"N": 3, "samples": 5}, {"N": 9, "samples": 50}, {"N": 15, "alpha": 0.5}]
)


def copied(store, name, consolidated):
    new = Path(tempfile.mkdtemp(dir=store.parent)) / "copy.zarr"
    try:
        copy(store, new, ENCODINGS.get(name, lambda group: group), consolidated=consolidated)
    except (ValueError, TypeError):  # xarray does not combine every two encodings.
        reject()
    shutil.rmtree(store)
    new.rename(store)


def added(store, group, along, dtype):
    sizes = groups_of(store)[group].sizes
    dim = ("sample" if group else "N") if along else "own"
    if "mine" not in groups_of(store)[group]:
        add_variable(
            store, group, xr.DataArray(np.arange(sizes.get(dim, 3), dtype=dtype), dims=dim)
        )


def interleaved(store, replaced):
    """While a run is held up, its lock is removed and another runs. The second's work must last."""
    left = []

    def meanwhile(*_):
        stand_ins.reset()
        Path(f"{store}.lock").unlink()
        if replaced:
            store.rename(aside)
        run(store, N=9, samples=Q + 2, kappa=0.3 * replaced)
        left.append(files(store))

    aside = Path(tempfile.mkdtemp(dir=store.parent)) / "aside.zarr"
    Q, before = groups_of(store)["N9"].sizes["sample"], files(store)
    stopped = pytest.raises((ValueError, OSError), match=r"cannot be written to|lock|replaced")
    stand_ins.change(before=meanwhile)
    with dask.config.set({"capsweep.kernels": "stand_ins"}), stopped as stop:
        run(store, N=9, samples=Q + 1, workers=1)
    stand_ins.reset()
    if "cannot be written to" in str(stop.value):  # A copy, which is refused before the start.
        assert (left, files(store)) == ([], before)
    else:
        assert left == [files(store)]
    if aside.exists():
        shutil.rmtree(store)
        aside.rename(store)


def unlocked(store):
    Path(f"{store}.lock").unlink(missing_ok=True)


ACTIONS = st.one_of(
    st.tuples(st.just(copied), st.none(), st.booleans()),
    st.tuples(st.just(copied), st.sampled_from(list(ENCODINGS)), st.booleans()),
    st.tuples(
        st.just(added), st.sampled_from(["", "N9"]), st.booleans(), st.sampled_from(["f8", "i8"])
    ),
    st.tuples(st.just(interleaved), st.booleans()),
    st.tuples(st.just(unlocked)),
)


def theirs(store):
    """The user's own values, with the labels that they stand under."""
    return {
        (name, *(value[dim].item() for dim in value.coords), index): value.item()
        for name, group in groups_of(store).items()
        if "mine" in group
        for index, value in enumerate(group.mine.dropna(group.mine.dims[0]))
    }


@pytest.mark.parametrize(
    "examples",
    [3, pytest.param(15, marks=pytest.mark.extended), pytest.param(100, marks=pytest.mark.slow)],
)
def test_no_value_is_lost_changed_or_misread(examples, original, truth, tmp_path):
    true = samples_of(truth)

    @settings(max_examples=examples)
    @given(st.lists(st.tuples(ACTIONS, st.none() | REQUESTS), min_size=1, max_size=3), REQUESTS)
    def check(steps, last):
        store = shutil.copytree(original, Path(tempfile.mkdtemp(dir=tmp_path)) / "a.zarr")
        held = samples_of(store)
        for index, ((action, *arguments), request) in enumerate(steps, 1):
            action(store, *arguments)
            if request := request or (last if index == len(steps) else None):
                store = go_on(store, request)
            now = samples_of(store)
            assert held.items() <= now.items() <= true.items()
            assert as_capsweep_reads(store) == now
            held = now

    with quietly():
        check()


def go_on(store, request):
    """Run, or take the way out of a refusal. Returns the store that was run in."""
    before, mine = files(store), theirs(store)
    with suppress(ValueError):
        run(store, **request)
        assert theirs(store) == mine
        return store
    assert files(store) == before
    new = store.with_name(f"new-{store.name}")
    assert merge(store, into=new) in (0, 1)
    run(new, **request)
    return new
