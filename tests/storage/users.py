"""What users do to a store with xarray, and the judging of it by xarray alone."""

import warnings

import numpy as np
import xarray as xr
from zarr.codecs import BloscCodec, BytesCodec, GzipCodec, TransposeCodec

import capsweep
from capsweep.pipeline.cli.main import main

MEASURES = ["storable", "k_opt", "solutions", "overlap"]
SWEEP = {"N": [9, 15], "alpha": [0.8, 1.0], "samples": 40, "patterns": "gaussian", "workers": 1}


def run(store, **changes):
    return capsweep.run(**SWEEP | {"measure": MEASURES, "progress": False} | changes, store=store)


def merge(*sources, into):
    return main(["merge", *map(str, sources), "-o", str(into)])


def quietly():
    return warnings.catch_warnings(action="ignore")


def groups_of(store):
    with quietly():
        return {
            name.strip("/"): group.load()
            for name, group in xr.open_groups(store, engine="zarr", chunks=None).items()
        }


def copy(store, to, change=lambda group: group, **options):
    """Each group of samples goes through `change`."""
    groups = groups_of(store)
    groups = {
        name: change(group) if name.startswith("N") else group for name, group in groups.items()
    }
    if options.get("zarr_format") == 2:
        groups = {name: group.drop_encoding() for name, group in groups.items()}
    with quietly():
        xr.DataTree.from_dict(groups).to_zarr(to, **options)
    return to


def encoded(encoding, *names):
    """A change of the encoding, which may be a function of the array."""

    def change(group):
        for name in names or group.data_vars.keys() - {"mine"}:
            group[name].encoding |= encoding(group[name]) if callable(encoding) else encoding
        return group

    return change


def chunks(array, **lengths):
    return tuple(lengths.get(dim, size) for dim, size in array.sizes.items())


# Copies that hold every value, but not as capsweep writes them.
ENCODINGS = {
    "blosc": encoded({"compressors": [BloscCodec()]}),
    "gzip": encoded({"compressors": [GzipCodec()]}, "k_opt"),
    "uncompressed": encoded({"compressors": None}),
    "no encoding": lambda group: group.drop_encoding(),
    "sharded": encoded(
        lambda array: {"chunks": chunks(array, P=1, sample=8), "shards": chunks(array, sample=32)}
    ),
    "chunks of several P": encoded(lambda array: {"chunks": chunks(array, P=2, sample=16)}),
    "chunks of some inputs": encoded({"chunks": (16, 4)}, "weights"),
    "wider type": encoded({"dtype": "int64"}, "p_max"),
    "type of the same width": encoded({"dtype": "float64"}, "solutions"),
    "another mask": encoded({"_FillValue": -9, "fill_value": -9}, "solutions", "k_opt"),
    "big-endian": encoded({"serializer": BytesCodec(endian="big")}, "p_max", "k_opt"),
    "dotted keys": encoded({"chunk_key_encoding": {"name": "v2", "separator": "."}}),
    "transposing codec": encoded({"filters": [TransposeCodec(order=(1, 0))]}, "weights"),
    "transposed": lambda group: group.drop_encoding().transpose(..., "sample", "P"),
    "only the P asked for": lambda group: group.dropna("P", how="all", subset=["k_opt"]),
    "P reversed": lambda group: group.isel(P=slice(None, None, -1)),
}


def add_variable(store, group, array, **options):
    """This replaces the attributes of the group."""
    with quietly():
        array.to_dataset(name=array.name or "mine").to_zarr(store, group=group, mode="a", **options)


def cells(group):
    """capsweep's values in a group by variable, P and sample, leaving out what is missing."""
    found = {}
    for name, array in group.drop_vars("mine", errors="ignore").data_vars.items():
        for P in array.P.values.tolist() if "P" in array.dims else [None]:
            rows = (array.sel(P=P) if P else array).transpose("sample", ...).values
            found |= {
                (name, P, sample): np.ravel(values).tolist()
                for sample, values in enumerate(rows)
                if not np.isnan(values).all()
            }
    return found


def samples_of(store):
    groups = groups_of(store).items()
    return {
        (int(name[1:]), *key): values
        for name, group in groups
        if name.startswith("N")
        for key, values in cells(group).items()
    }


def as_capsweep_reads(store):
    sizes = capsweep.open(store).N.values.tolist()
    read = {N: cells(capsweep.open_samples(store, N)) for N in sizes}
    return {(N, *key): values for N in sizes for key, values in read[N].items()}
