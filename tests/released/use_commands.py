"""The commands: exit status, stdout and the files that they write."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import capsweep
from capsweep.pipeline import figures

from .cases import SOLVED, add, case
from .shell import columns, command, files, table
from .use_figures import shown
from .use_samples import with_valid_witnesses
from .use_sweeps import aggregates, values


def prints(*lines, **options):
    for line in lines:
        name, _, rest = line.partition(" ")
        add(f"$ {name}", rest, lambda it, rest=rest: it(rest), tolerance=SOLVED, **options)


def rejects(name, *lines):
    add(f"$ {name}", "bad input", lambda it: {line: it(line) for line in lines})


def _first_words(count):
    """The timings of a table come last in each row."""
    return lambda text: [" ".join(line.split()[:count]) for line in table(text)]


def _untimed_status(text):
    def untimed(record):
        return {key: "any" if "seconds" in key else item for key, item in record.items()}

    return json.loads(text, object_hook=untimed) | {"workers": "any", "store": "any"}


prints(
    "run -N 9,15 --alpha 0.7:1.1:0.2 -Q 30,20 --patterns gaussian --no-progress",
    "run --N 7 --samples 1e1 --network perceptron --kappa 0.2 --seed 4 --scheduler threads "
    "--workers 1 --measure storable,k_opt --measure solutions --time-limit 1h --progress",
    "run -N 9 --target-error 0.02",
)
rejects("run", "", "-N 10", "-N 9 --colour", "missing.toml", "-N 9 --store all.zarr")


@case("$ run", tolerance=SOLVED)
def a_sweep_file(run):
    Path("sweep.toml").write_text('N = "9:15:6"\nsamples = 99\nseed = 2\nstore = "s.zarr"\n')
    return run("sweep.toml -Q 10") | values("s.zarr", 15)


@case("$ run")
def a_dry_run(run):
    printed = run("-N 9 -Q 20 --dry-run", read=lambda text: _first_words(5)(text)[:2])
    return printed | {"written": list(files("."))}


@case("$ run")
def stopped_with_work_left(run):
    stopped = run("-N 9 -Q 1e9 --time-limit 0.1")
    return stopped | {"complete": command("status --json")["stdout"]["complete"]}


@case("$ status")
def a_complete_store(status):
    as_json = status("all.zarr --json", read=_untimed_status)
    return [as_json, status("all.zarr", read=_first_words(5))]


@case("$ merge")
def parts(merge):
    runs = [command(f"run -N 9 --alpha 1 -Q 40 --part {i}/2 --store {i}.zarr") for i in (1, 2)]
    return {
        "runs": runs,
        "one part": merge("1.zarr -o results.zarr"),
        "with holes": command("status --json", read=_untimed_status),
        "both": merge("1.zarr 2.zarr --store results.zarr"),
        "root": aggregates(capsweep.open("results.zarr"), "f", "f_samples", "alpha_N"),
        "samples": values("results.zarr", 9),
    }


rejects("status", "", "missing.zarr")
rejects("merge", "", "missing.zarr", "all.zarr binary.zarr")

prints("capacity all.zarr binary.zarr", "capacity all.zarr --json", "capacity all.zarr --csv")
rejects("capacity", "", "missing.zarr", "all.zarr --json --csv")

prints(
    "scaling binary.zarr gaussian.zarr",
    "scaling binary.zarr --method mean --form N^-1.5 --N-min 3 --json",
)
rejects("scaling", "all.zarr", "binary.zarr --form N", "binary.zarr --method best")


@case("$ scaling", mark="extended")
def with_figures(scaling):
    return scaling("binary.zarr -o out --format svg")["status"], files("out")


@case("$ plot", mark="extended", tolerance=SOLVED)
def a_store_and_its_theory_group(plot):
    printed = plot("all.zarr", read=lambda text: dict.fromkeys(text.split(), True))
    theory = xr.open_zarr("all.zarr", group="theory", chunks=None)
    # The units that long training builds depend on rounding.
    theory["simulated_units"] = theory.simulated_units.copy(data=0 * theory.simulated_units.values)
    return printed | {
        "files": files("figures"),
        "theory": theory,
        "from the group": shown(figures.margin_curve(theory=theory, ax=Figure().subplots())),
        "printed from the group": command("theory all.zarr --csv"),
    }


@case("$ plot", mark="slow")
def another_folder_and_format(plot):
    return plot("binary.zarr --output out --format pdf")["status"], files("out")


rejects("plot", "", "missing.zarr", "all.zarr --format bmp")

prints(
    "theory",
    "theory --network perceptron --kappa 0,0.2 --json",
    "theory --curve symmetric --alpha 0.5,0.8 -T 0,0.5 --csv",
    "theory --curve margin --alpha 0.7 --json",
    "theory --curve frozen --alpha 0.5,1.2",
    "theory --curve committees -K 1,3 --kappa 0.1 --csv",
    "theory --curve errors --alpha 1,4 --bias 0.2 --csv",
    "theory --curve simulated --alpha 0.5 --csv",
)
prints(
    "theory --curve upstart -K 1,3 --rule overlap --first-unit free --csv",
    "theory --curve slope --kappa 0,0.1 --json",
    mark="extended",
)
prints("theory --curve published", mark="slow")
rejects("theory", "--curve bell", "--network ring", "--json --csv", "missing.zarr")


@case("$ theory", tolerance=SOLVED)
def to_files(theory):
    printed = theory("--curve symmetric --alpha 0.5,0.7 -o curve.csv --plot curve.svg")
    return printed | {"files": files("."), "csv": columns(Path("curve.csv").read_text("utf-8"))}


@case("$ reproduce", mark="slow", tolerance=SOLVED)
def both_papers(reproduce):
    printed = reproduce("-o out")
    report = Path("out/report.html").read_text("utf-8")
    return printed | {
        "headings": dict.fromkeys(re.findall(r"<h\d[^>]*>(.*?)</h", report), True),
        "binary": aggregates(capsweep.open("out/binary.zarr"), "alpha_N", "f"),
        "gaussian": aggregates(capsweep.open("out/gaussian.zarr"), "alpha_N", "k_opt_mean"),
    }


rejects("reproduce", "--colour")

prints("draw -N 3 -P 4", "draw -N 3 --alpha 0.9 --sample 7 --seed 2 --patterns gaussian")
rejects("draw", "-P 3", "-N 9", "-N 9 -P 3 --storable-only", "-N 9 -P 3 -o sample.xyz")


@case("$ draw")
def file_formats(draw):
    names = ("s.tsv", "s.txt", "s.csv.gz", "s.npy", "s.npz", "x.dat --labels-file y.dat")
    return {
        "runs": [draw(f"-N 3 -P 2 -o {name}") for name in (*names, "s.npy", "s.npy --force")],
        "text": [Path(name).read_text() for name in ("s.tsv", "s.txt", "x.dat", "y.dat")],
        "gzip": gzip.decompress(Path("s.csv.gz").read_bytes()).decode(),
        "npy": np.load("s.npy"),
        "npz": dict(np.load("s.npz")),
    }


@case("$ draw")
def a_benchmark_set(draw):
    machine = {"network": "perceptron", "kappa": 0.1}
    printed = draw("-N 9 -P 9 -Q 8 --storable-only --network perceptron --kappa 0.1 -o set.npz")
    arrays = dict(np.load("set.npz"))
    for xi, labels, weights in zip(arrays["xi"], arrays["labels"], arrays["weights"], strict=True):
        weights[:] = capsweep.check(xi, labels, weights, **machine).all()
    solved = command("solve set.npz --index 1 --measure solutions --json")["stdout"]
    return printed | arrays | {"solutions": solved["solutions"]}


def _answer(sample, **machine):
    return lambda text: with_valid_witnesses(json.loads(text), *sample, **machine)


@case("$ solve")
def as_a_table(solve):
    def read(text):
        lines = dict(line.split(maxsplit=1) for line in text.splitlines())
        return lines | {key: re.sub("[-+]", "±", lines[key]) for key in lines if "weights" in key}

    command("draw -N 9 -P 5 --patterns gaussian -o s.csv")
    measures = "k_opt,solutions,min_errors,overlap,density_of_states"
    return [solve("s.csv", read=read), solve(f"s.csv --measure {measures}", read=read)]


@case("$ solve")
def as_json(solve):
    sample = xi, labels = capsweep.draw(9, 6)
    np.savetxt("bits.txt", np.column_stack([labels, xi]) > 0, "%d")
    np.save("xi.npy", xi)
    np.savetxt("y.txt", labels)
    piped = command("draw -N 9 -P 6", read=str)["stdout"]
    return [
        solve("- --json", stdin=piped, read=_answer(sample)),
        solve("bits.txt --labels first --zeros minus --json", read=_answer(sample)),
        solve(
            "xi.npy --labels-file y.txt --network perceptron --kappa 0.5 --engine gray "
            "--measure min_errors --measure overlap,density_of_states --json",
            read=_answer(sample, network="perceptron", kappa=0.5),
        ),
    ]


@case("$ solve")
def bad_input(solve):
    texts = {"ragged": "1 1 1\n1 1\n", "bits": "0 1 1\n1 0 1\n", "nan": "1 nan 1\n", "empty": ""}
    return {name: solve("-", stdin=text) for name, text in texts.items()} | {"x": solve("x.csv")}
