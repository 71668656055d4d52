"""Files past the limits are refused, and no whole number is rounded."""

import gzip
import io
import zipfile

import numpy as np
import pytest

from capsweep.common.experiment import Experiment
from capsweep.common.networks import MAX_BRANCHES
from capsweep.storage.pattern_files.reading import read_sample
from capsweep.storage.pattern_files.table import MAX_COLUMNS
from capsweep.workers.limits import engine_for


def zeros(*shape):
    np.save(buffer := io.BytesIO(), np.zeros(shape, np.int8))
    return buffer.getvalue()


def archive(npy):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("xi.npy", npy)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, *, as_labels=False, **options):
        (tmp_path / "given").write_bytes(content)
        (tmp_path / "xi").write_text("1 -1 1\n" * 200)
        if as_labels:
            options["labels_file"] = str(tmp_path / "given")
        path = str(tmp_path / ("xi" if as_labels else "given"))
        return read_sample(
            path,
            lambda N: N == 3,
            max_patterns=200,
            **options,
        )

    return read


@pytest.mark.parametrize(
    "pack", [bytes, archive, gzip.compress, lambda b: gzip.compress(archive(b))]
)
@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((201, 9), {}, "201 rows of 9"),
        ((9, 1026), {}, "9 rows of 1,026"),
        ((2, 201, 9), {"index": 1}, "201 rows of 9"),
        ((201,), {"as_labels": True}, "201 rows of 1"),
    ],
)
def test_arrays_are_refused_by_their_shape(read, pack, shape, options, message):
    with pytest.raises(ValueError, match=message):
        read(pack(zeros(*shape)), **options)


def test_an_archive_is_refused_by_its_size_before_it_is_unpacked(read):
    data = bytearray(archive(zeros(2, 9)))
    size = data.index(b"PK\1\2") + 24  # Where the list of members gives the first one's.
    data[size : size + 4] = (2**30 + 1).to_bytes(4, "little")
    with pytest.raises(ValueError, match="more than 1 GiB"):
        read(bytes(data))


@pytest.mark.parametrize("pack", [bytes, archive])
def test_a_header_that_promises_a_huge_array_is_refused(read, pack):
    header = {"descr": "|i1", "fortran_order": False, "shape": (10**15, 9)}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    with pytest.raises(ValueError, match="cannot be read"):
        read(pack(buffer.getvalue()))


def test_a_set_may_be_larger_than_any_text(read):
    assert read(zeros(30_000, 200, 3), index=29_999, zeros="keep", N=3).xi.shape == (200, 3)


@pytest.mark.parametrize("as_labels", [False, True])
@pytest.mark.parametrize(
    ("P", "N", "message"),
    [(900, 3, "900 lines"), (400, 3, "400 lines"), (201, 3, "201 rows"), (2, 1026, "1,026 values")],
)
def test_text_is_refused_by_its_size_before_a_bad_value_is_met(read, P, N, message, as_labels):
    with pytest.raises(ValueError, match=f"{message}.*at most 200"):
        read((b"1e999 " * N + b"\n") * P, as_labels=as_labels)


def test_the_limit_itself_is_read(read):
    assert read(b"A title\nx1,x2,x3\n" + b"1,-1,1\n\n" * 200).xi.shape == (200, 3)
    assert (read(b"-1 " * 200, as_labels=True).labels == -1).all()
    assert (read(b"-1 " * 200 + b"\n1 -1 1" * 200, labels="first-line").labels == -1).all()


@pytest.mark.parametrize("K", range(1, MAX_BRANCHES + 1, 2))
def test_no_network_can_be_solved_for_more_columns_than_are_read(K):
    with pytest.raises(ValueError, match="out of reach"):
        engine_for(Experiment(f"committee:{K}"), K * (-(-MAX_COLUMNS // K) | 1), ["bethe_entropy"])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("save", [np.save, np.savez, lambda file, xi: np.savetxt(file, xi, "%d")])
def test_whole_numbers_are_exact_or_refused(read, save, sign):
    def saved(value):
        save(buffer := io.BytesIO(), np.array([[5, sign * value, 7]]))
        return buffer.getvalue()

    assert int(read(saved(2**53)).xi[0, 1]) == sign * 2**53
    with pytest.raises(ValueError, match=r"beyond 2\^53"):
        read(saved(2**53 + 1))
