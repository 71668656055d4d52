"""Fresh processes, with their own compile cache and sometimes another CPU."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import capsweep

DRAW = """
from capsweep.workers.model.streams import draw_patterns
total = draw_patterns(0, 1, 9, 0, 5)[0].sum()
print(total, "loaded" if draw_patterns.stats.cache_hits else "compiled")
"""
TOTAL = round(capsweep.draw(9, 5, patterns="gaussian")[0].sum() * 2**20)


def start(script, folder, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache"), **variables}
    command = [sys.executable, "-c", script]
    return subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return output.strip()


@pytest.mark.extended
def test_a_contended_damaged_or_stale_cache_only_costs_a_compile(tmp_path):
    # A copy in the working directory, which the scripts import and this test may edit.
    package = Path(capsweep.__file__).parent
    for folder in "common", "workers":
        shutil.copytree(package / folder, tmp_path / "capsweep" / folder)
    shutil.copy(package / "__init__.py", tmp_path / "capsweep")

    for process in [start(DRAW, tmp_path) for _ in range(2)]:
        assert output_of(process).startswith(f"{TOTAL} ")
    assert output_of(start(DRAW, tmp_path)) == f"{TOTAL} loaded"

    (cached,) = (path for path in (tmp_path / "cache").rglob("*") if path.is_file())
    content = cached.read_bytes()
    for damaged in (b"", content[:2000] + bytes(64 * [255]) + content[2064:]):
        cached.write_bytes(damaged)
        assert output_of(start(DRAW, tmp_path)) == f"{TOTAL} compiled"

    callee = tmp_path / "capsweep" / "workers/compiling/intrinsics.py"
    callee.write_text(callee.read_text().replace("wide(64)", "wide(63)"))
    total, how = output_of(start(DRAW, tmp_path)).split()
    assert (int(total) != TOTAL, how) == (True, "compiled")


SHARD = """
from capsweep.common.experiment import Experiment
from capsweep.workers.shards import compute_shard
from capsweep.common.variables import Row
rows = Row("storable"), Row("k_opt", 35), Row("k_opt", 70)
shards = [
    compute_shard(Experiment(network, "gaussian"), N, range(30), rows)
    for network, N in (("committee:3", 39), ("perceptron", 27))
]
# The control walks, sweeps and takes the entropy, which is all the arithmetic of its kind.
for kind in "binary", "gaussian":
    rows = (Row("refined_control"),)
    shards.append(compute_shard(Experiment(patterns=kind, kappa=0.1), 45, range(300), rows))
    shards.append(compute_shard(Experiment(patterns=kind), 45, range(2), (Row("first_moment"),)))
values = str([v.tolist() for shard in shards for row in shard.values() for v in row.values()])
"""
ASSEMBLY = """
from capsweep.workers.engines.searches.triple.search import search
print(values, *search.inspect_asm().values(), sep="\\n")
"""


@pytest.mark.extended
@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")
@pytest.mark.parametrize(
    ("cpu", "vector_compare"), [("haswell", r"vpcmpgtb.*%ymm"), ("generic", r"\spcmpgtb.*%xmm")]
)
def test_other_cpus_give_the_same_values_with_vector_code(tmp_path, cpu, vector_compare):
    process = start(SHARD + ASSEMBLY, tmp_path, NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES="")
    values, assembly = output_of(process).split("\n", 1)
    here = {}
    exec(SHARD, here)
    assert values == here["values"]
    assert re.search(vector_compare, assembly)
    assert "%zmm" not in assembly
