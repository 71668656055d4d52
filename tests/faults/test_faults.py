"""The fault script. Each fault must end in a clear message or in an unbroken run's values.

pytest -m extended tests/faults    one seeded round of each fault
pytest -m slow tests/faults        100 more kills of the driver, and three more rounds of the rest
"""

import os
import random
import re
import shutil
import signal
import subprocess
import time
import warnings
from functools import cache

import doomed
import numpy as np
import pytest
from services import wait_until
from unbroken import (
    assert_aggregates_true,
    assert_contained,
    assert_same_results,
    count_samples,
    stored_values,
)

import capsweep

KILLS_A_ROUND = 10
# The largest fills more than one chunk.
SMALL, LARGEST = 4, 24
PATIENCE = 300


def request(stage):
    """Sweeps that grow in Q at every stage, and now and then in N, alpha or the measures."""
    sizes = {9: 3000 * stage, 15: 100 * stage} | ({27: 20 * stage} if stage > 2 else {})
    return [
        *("--patterns", "gaussian", "-N", ",".join(map(str, sizes))),
        *("-Q", ",".join(map(str, sizes.values()))),
        *("--alpha", "0.9" if stage < 2 else "0.9,1" if stage < 5 else "0.7,0.9,1"),
        *("--measure", "storable,k_opt" if stage < 4 else "storable,k_opt,solutions"),
    ]


def rounds(slow):
    """The seed 0 for CI, and this many more on request."""
    marks = [pytest.mark.extended, *[pytest.mark.slow] * slow]
    seeds = [
        pytest.param(seed, marks=marks[seed], id=f"round{seed:02}") for seed in range(slow + 1)
    ]
    return pytest.mark.parametrize("chance", seeds, indirect=True)


@pytest.fixture
def chance(request):
    return random.Random(request.param)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    @cache
    def store(stage):
        path = tmp_path_factory.mktemp("unbroken") / "results.zarr"
        assert doomed.driver([*request(stage), "--store", str(path)]) == 0
        return path

    return store


@pytest.fixture(scope="module")
def truth(unbroken):
    return stored_values(unbroken(LARGEST))


class Trial:
    """One store, the processes that work on it, and what it has held so far."""

    def __init__(self, forks, folder, unbroken, truth):
        self.store, self.address = folder / "results.zarr", folder / "scheduler.json"
        self.held = {}
        self.processes = []
        self._forks, self._folder, self._unbroken = forks, folder, unbroken
        self._truth = truth

    def start(self, target, *arguments):
        log = self._folder / f"{len(self.processes)}-{target.__name__}.log"
        process = self._forks.Process(target=doomed.logged, args=(log, target, *arguments))
        process.start()
        process.log = log
        self.processes.append(process)
        wait_until(log.exists, pause=0.005)  # From here on it is at work.
        return process

    def drive(self, stage, *doom):
        flags = [*request(stage), "--store", str(self.store), "--workers", "1"]
        return self.start(doomed.driver, flags, *doom)

    def drive_cluster(self, stage, results=None):
        """Returns the driver, and a scheduler that is killed after that many results."""
        scheduler = self.start(doomed.scheduler, self.address, results)
        wait_until(self.address.exists)
        flags = [*request(stage), "--store", str(self.store)]
        return self.start(doomed.cluster_driver, flags, self.address), scheduler

    def inspect(self):
        """Nothing stored earlier is lost, nothing stored is wrong, and no gap is counted."""
        if not (self.store / "zarr.json").exists():
            assert not self.held
            return
        found = stored_values(self.store)
        assert_contained(self.held, found)
        assert_contained(found, self._truth)
        self.held = found
        with warnings.catch_warnings(action="error"):
            self.open()

    def open(self):
        ds = capsweep.open(self.store)
        assert_aggregates_true(ds, self._truth)
        return ds

    def resume(self, stage):
        status, message = outcome(self.drive(stage))
        assert status == 0, message
        self.inspect()
        assert_same_results(self.store, self._unbroken(stage))
        assert not list(self.store.rglob("*.partial"))
        return message


@pytest.fixture
def trial(forks, tmp_path, unbroken, truth):
    trial = Trial(forks, tmp_path, unbroken, truth)
    yield trial
    for process in trial.processes:
        process.kill()
        process.join()


def outcome(process):
    process.join(PATIENCE)
    message = process.log.read_text()
    assert process.exitcode is not None, f"still running: {message}"
    assert "Traceback" not in message, message
    return process.exitcode, message


@rounds(10)
def test_killing_the_driver(trial, chance):
    anywhere, in_values = (
        re.compile(re.escape(str(trial.store)) + ending) for ending in ("", r"/N\d+/\w+/c/")
    )
    # How long a short run takes on this machine, now.
    started = time.monotonic()
    assert outcome(trial.drive(3))[0] == 0
    lifetime = time.monotonic() - started
    shutil.rmtree(trial.store)

    stage, kills = 1, 0
    while kills < KILLS_A_ROUND:
        # The first changes of a run create or extend the store; later ones save and aggregate.
        moment = chance.choice(["preparing", "saving", "any time"]) if kills > 1 else "preparing"
        if moment == "any time":
            driver = trial.drive(stage)
            driver.join(chance.uniform(0, lifetime))
            driver.kill()
        elif moment == "saving":
            driver = trial.drive(stage, in_values, chance.randint(1, 30))
        else:
            driver = trial.drive(stage, anywhere, round(400 ** chance.uniform(0.1, 1)))
        status, message = outcome(driver)
        assert status in (0, -signal.SIGKILL), message
        trial.inspect()
        print(f"stage {stage}, {moment}: status {status}, {count_samples(trial.held)} samples")
        kills += status != 0
        stage += status == 0 or (kills > 1 and chance.random() < 0.6)
        assert stage <= LARGEST, "too few kills landed"
    trial.resume(LARGEST)


@rounds(3)
def test_killing_workers_over_and_over(trial, chance):
    driver, _ = trial.drive_cluster(SMALL)
    kills = 0
    while driver.is_alive() and kills < 8:
        worker = trial.start(doomed.worker, trial.address, chance.randint(1, 10))
        wait_until(lambda worker=worker: not (worker.is_alive() and driver.is_alive()), pause=0.02)
        kills += worker.exitcode == -signal.SIGKILL
    trial.start(doomed.worker, trial.address)
    status, message = outcome(driver)
    assert kills >= 3
    assert status == 0, message
    trial.inspect()
    trial.resume(SMALL)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("victims", "words", "most_deaths"),
    [([70], "sample 70 of k_opt kept failing", 8), (range(3000), "and no more were tried", 50)],
    ids=["one sample", "every sample"],
)
def test_a_measure_that_crashes_its_workers(victims, words, most_deaths, trial):
    driver, _ = trial.drive_cluster(1)
    deaths = 0
    while driver.is_alive():
        worker = trial.start(doomed.fragile_worker, trial.address, victims)
        wait_until(lambda worker=worker: not (worker.is_alive() and driver.is_alive()))
        deaths += not worker.is_alive()
        assert deaths <= most_deaths
    status, message = outcome(driver)
    assert (status, words in message) == (1, True), message
    trial.inspect()
    assert count_samples(trial.held) == 3100
    assert np.isfinite(trial.held[9, "k_opt"]).sum() == 3000 - len(victims)
    trial.resume(1)


@rounds(3)
def test_killing_the_scheduler(trial, chance):
    driver, scheduler = trial.drive_cluster(SMALL, chance.randint(2, 9))
    trial.start(doomed.worker, trial.address)
    status, message = outcome(driver)
    assert scheduler.exitcode == -signal.SIGKILL
    assert status == 1
    assert re.search("scheduler.*resume", message.splitlines()[-1])
    trial.inspect()
    trial.resume(SMALL)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]).returncode:
        pytest.skip("a disk of its own needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", disk], check=True)


@rounds(3)
def test_a_full_disk(small_disk, trial, chance):
    trial.store, ballast = small_disk / "results.zarr", small_disk / "ballast"
    # Once while the store is created and once while it grows, with room for only some of that.
    for stage in 1, SMALL:
        ballast.write_bytes(
            bytes(shutil.disk_usage(small_disk).free - 4096 * chance.randint(0, 60))
        )
        status, message = outcome(trial.drive(stage))
        assert status in (1, 2)
        assert "No space left" in message
        assert message.count("\n") == 1
        trial.inspect()
        ballast.unlink()
        trial.resume(stage)


PARTS = {
    "values": r"N\d+/(?!P/)\w+/c/.*",
    "aggregates": r"[a-z]\w*/c/.*",
    "coordinates": r"(N|N\d+/P)/c/.*",
    "metadata": r".+/zarr.json",
    "root metadata": r"zarr.json",
}


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("fault", ["truncated", "missing"])
@rounds(3)
def test_a_damaged_file(trial, unbroken, chance, fault, part):
    shutil.copytree(unbroken(SMALL), trial.store)
    names = (path.relative_to(trial.store) for path in trial.store.rglob("*") if path.is_file())
    victim = trial.store / chance.choice(
        sorted(n for n in names if re.fullmatch(PARTS[part], str(n)))
    )
    if fault == "missing":
        victim.unlink()
    else:
        os.truncate(victim, chance.choice([0, chance.randrange(victim.stat().st_size)]))

    counts = ["f_samples", "k_opt_samples", "solutions_samples"]
    whole = capsweep.open(unbroken(SMALL))[counts]
    if part == "values":
        with pytest.warns(RuntimeWarning, match="missing or damaged"):
            assert not trial.open()[counts].equals(whole)
    else:
        assert trial.open()[counts].equals(whole)
    assert ("missing or damaged" in trial.resume(SMALL)) == (part == "values")
