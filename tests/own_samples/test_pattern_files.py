"""Files as people save them read as the clean one does, or are refused with the cause."""

import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from capsweep.storage.pattern_files.reading import read_sample
from capsweep.workers.limits import MAX_GIVEN_PATTERNS

GENERATOR = np.random.default_rng(3)
REAL = GENERATOR.normal(size=(6, 9)).round(4)
BINARY = GENERATOR.choice([-1, 1], (6, 9))
LABELS = np.array([1, -1, -1, 1, -1, 1])
SHUFFLED = [12, 3, 0, 7, 1, 5]
HEADER = ",".join(f"x{i}" for i in range(1, 10)) + ",label\n"


def rows(*parts):
    return "".join(",".join(f"{v:g}" for v in row) + "\n" for row in np.column_stack(parts))


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


def frame(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def read(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    def read(content, second=None, fits=lambda N: N > 0 and N % 3 == 0, **options):
        if second is not None:
            options["labels_file"] = write("second", second)
        return read_sample(write("first", content), fits, MAX_GIVEN_PATTERNS, **options)

    return read


def assert_holds(sample, xi, labels):
    np.testing.assert_array_equal(sample.xi, xi)
    np.testing.assert_array_equal(sample.labels, labels)


ANY_TEXT = {
    "clean": lambda t: t,
    "semicolons": lambda t: t.replace(",", ";"),
    "tabs": lambda t: t.replace(",", "\t"),
    "aligned spaces": lambda t: each_line(t, lambda s: "  " + s.replace(",", "   ")),
    "spaces and tabs": lambda t: t.replace(",", " ").replace(" -", "\t-"),
    "comma and space": lambda t: t.replace(",", ", "),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": lambda t: t.replace(",", " ").replace(".", ","),
    "quoted": lambda t: each_line(t, lambda s: '"' + s.replace(",", '","') + '"'),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "bom": lambda t: t.encode("utf-8-sig"),
    "utf-16": lambda t: t.encode("utf-16"),
    "utf-16-be": lambda t: ("\ufeff" + t).encode("utf-16-be"),
    "gzip": lambda t: gzip.compress(t.encode()),
    "title in latin-1": lambda t: ("Données, essai 3\n\n" + t).encode("latin-1"),
    "title with numbers": lambda t: "Sample 7 with N = 9\n" + t.replace(",", " "),
    "title of ten words": lambda t: "Label a b c d e f g h i\n" + t.replace(",", " "),
    "excel's sep line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "blank lines": lambda t: t.replace("\n", "\n \n") + ",,,,\n",
    "comments": lambda t: "# 6 9\n% 1,2\n" + t.replace("\n", " # fine, 1\n"),
    "code fence": lambda t: f"```csv\n{t}```",
    "plus signs": lambda t: re.sub(r"(?m)(^|,)(\d)", r"\1+\2", t),
    "unicode minus": lambda t: t.replace("-", "−"),
    "fortran exponents": lambda t: re.sub(r"(\.\d+)", r"\1D+00", t),
    "a comment for each line": lambda t: each_line(t, lambda s: f"# row {len(s)}\n{s}"),
    "no gap before a minus": lambda t: t.replace(",-", "-").replace(",", " "),
    "empty margins": lambda t: each_line(t, lambda s: f",{s},"),
}
WITH_HEADER = {
    "capitals": str.upper,
    "commented": lambda t: "# " + t,
    "units row": lambda t: t.replace("\n", "\n" + ",".join(["a.u."] * 10) + "\n", 1),
    "group row": lambda t: ",".join(["in"] * 9 + ["out"]) + "\n" + t,
    "reversed columns": lambda t: each_line(t, lambda s: ",".join(s.split(",")[::-1])),
    "remarks": lambda t: frame(t).assign(remark=["ok", ""] * 3).to_csv(index=False),
    "pandas index": lambda t: frame(t).to_csv(),
    "pandas index saved twice": lambda t: frame(frame(t).to_csv()).to_csv(index=False),
    "pandas numbers": lambda t: frame(t).set_axis([*range(9), "y"], axis=1).to_csv(),
    "shuffled index": lambda t: frame(t).set_axis(SHUFFLED).to_csv(),
    "index of joined frames": lambda t: frame(t).set_axis([0, 1, 2] * 2).to_csv(),
    "index of dates": lambda t: frame(t).set_axis(pd.date_range("2020", periods=6)).to_csv(),
    "remarks of True and False": lambda t: frame(t).assign(seen=LABELS < 0).to_csv(index=False),
    "shuffled index and spaces": lambda t: frame(t).set_axis(SHUFFLED).to_csv(sep=" "),
    "R row names": lambda t: frame(t).to_csv(sep=" ", index_label=False),
}


@pytest.mark.parametrize("xi", [REAL, BINARY], ids=["real", "binary"])
@pytest.mark.parametrize("form", ANY_TEXT)
def test_text_without_a_header(read, form, xi):
    assert_holds(read(ANY_TEXT[form](rows(xi))), xi, 1)
    assert_holds(read(ANY_TEXT[form](rows(xi, LABELS)), labels="last"), xi, LABELS)


@pytest.mark.parametrize("xi", [REAL, BINARY], ids=["real", "binary"])
@pytest.mark.parametrize("form", ANY_TEXT | WITH_HEADER)
def test_text_with_a_header(read, form, xi):
    assert_holds(read((ANY_TEXT | WITH_HEADER)[form](HEADER + rows(xi, LABELS))), xi, LABELS)


@pytest.mark.parametrize("xi", [REAL, BINARY], ids=["real", "binary"])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("separator", ", ")
def test_the_numbers_that_pandas_gives_columns_are_no_pattern(read, xi, index, separator):
    assert_holds(read(pd.DataFrame(xi).to_csv(index=index, sep=separator)), xi, 1)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (rows(LABELS, BINARY), {"labels": "first"}),
        (HEADER.replace("label", "Answer") + rows(BINARY, LABELS), {"labels": "ANSWER"}),
        (rows(BINARY > 0, LABELS > 0), {"labels": "last", "zeros": "minus"}),
        (rows(BINARY, LABELS > 0), {"labels": "last", "zeros": "minus"}),
        (rows(BINARY), {"second": "label\n" + rows(LABELS)}),
        (rows(BINARY), {"second": rows(LABELS[None])}),
        (saved(np.save, BINARY), {"second": saved(np.save, LABELS)}),
        (saved(np.save, np.column_stack([BINARY, LABELS])), {"labels": "last"}),
        (gzip.compress(saved(np.savez, X=BINARY.astype(">f4"), y=LABELS[:, None])), {}),
        (saved(np.savez, data=BINARY > 0, labels=LABELS, seed=1), {"zeros": "minus"}),
        (saved(np.savez, BINARY, LABELS), {"labels": "arr_1"}),
        (saved(np.savez, xi=[REAL, BINARY], labels=[-LABELS, LABELS]), {"index": 1}),
        (gzip.compress(saved(np.save, np.asfortranarray(BINARY))), {"second": rows(LABELS)}),
        (rows(BINARY), {"second": pd.Series(LABELS, SHUFFLED, name="t").to_csv()}),
        (rows(LABELS[None]) + rows(BINARY), {"labels": "first-line"}),
        (HEADER.replace(",label", "") + rows(BINARY) + rows([LABELS]), {"labels": "last-line"}),
        (pd.concat(map(pd.DataFrame, [BINARY, LABELS]), axis=1).to_csv(), {"labels": "last"}),
        (pd.DataFrame(BINARY > 0).assign(y=LABELS > 0).to_csv(), {"zeros": "minus"}),
        (pd.DataFrame(BINARY).assign(t=LABELS > 0).to_csv(), {"labels": "t", "zeros": "minus"}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
def test_where_the_labels_can_be(read, content, options):
    assert_holds(read(content, **options), BINARY, LABELS)


@pytest.mark.parametrize("xi", [REAL, BINARY], ids=["real", "binary"])
def test_the_numbers_that_pandas_gives_columns_may_restart_below_a_title(read, xi):
    joined = pd.concat(map(pd.DataFrame, np.hsplit(xi, 3)), axis=1)
    assert_holds(read("Three branches\n" + joined.to_csv(index=False)), xi, 1)


@pytest.mark.parametrize("order", "CF")
def test_each_sample_of_a_set(read, order):
    xi = np.random.default_rng(0).normal(size=(3, 20, 9))
    content = saved(np.savez, xi=np.asarray(xi, order=order))
    for index in range(3):
        assert_holds(read(content, index=index), xi[index], 1)


def test_inputs_with_other_names(read):
    for header in ("a,b,c,d,e,f,g,h,i", "a1,a2,a3,b1,b2,b3,c1,c2,c3", "bias,1,2,3,4,5,6,7,8"):
        assert_holds(read(header + ",y\n" + rows(BINARY, LABELS)), BINARY, LABELS)
    assert_holds(read("x1,x2,y\n" + rows(REAL[:, :3]), labels="none"), REAL[:, :3], 1)


def test_the_notes_say_what_was_read(read):
    assert read(rows(REAL[:4]) + "\n" + rows(REAL[4:])).notes == (
        "read on as one sample after the gap at line 5",
        "read P = 6 patterns of N = 9 inputs; no labels, so all are +1",
    )
    assert re.search("labels from .*second$", read(rows(REAL), second=rows(LABELS)).notes[-1])


def test_zeros_can_stay_zeros(read):
    assert_holds(read(rows(BINARY > 0), zeros="keep"), BINARY > 0, 1)
    ternary = BINARY * (REAL > 0)
    assert_holds(read(rows(ternary), zeros="minus"), ternary, 1)


@pytest.mark.parametrize("row", [0, 3, 5])
@pytest.mark.parametrize("column", [0, 8])
@pytest.mark.parametrize("cell", ["nan", "-inf", "1e999", "", "n/a", "#N/A", "about 1", "1-", "5%"])
def test_a_bad_cell_is_named_and_never_hides_its_row(read, row, column, cell):
    cells = BINARY.astype(str).astype(object)
    cells[row, column] = cell
    with pytest.raises(ValueError, match=rf"line {row + 1}\b"):
        read("\n".join(map(",".join, cells)))


REFUSED = {
    "empty": ("", {}, "no rows of numbers"),
    "header only": (HEADER, {}, "no rows of numbers"),
    "long row": (rows(BINARY) + rows(BINARY[:1], [1]), {}, "line 7 has 10 values"),
    "sizes first": ("6,9\n" + rows(BINARY), {}, "line 1 has 2 values.*put #"),
    "footer": (rows(BINARY) + "end\n", {}, "line 7.*delete"),
    "labels lost": (HEADER + rows(BINARY), {}, "line 2, column 10 has no value"),
    "unnamed labels": (rows(BINARY, LABELS), {}, "--labels last, --labels first,.* --labels none"),
    "labels that fit": (rows(REAL[:, :8], LABELS), {}, "say --labels last, or --labels none"),
    "two label columns": (HEADER.replace("x1", "y") + rows(BINARY, LABELS), {}, "--labels NAME"),
    "no such column": (rows(BINARY), {"labels": "y.txt"}, "--labels-file"),
    "0/1 inputs": (rows(BINARY > 0), {}, "--zeros minus.*--zeros keep"),
    "other labels": (HEADER + rows(BINARY, [1, -1, 2, 1, 1, 1]), {}, r"2 \(line 4\)"),
    "row numbers": (rows(range(6), BINARY), {"labels": "last"}, "column 1: say -N 8"),
    "header or pattern": ("1,2,3\n4,-5,6\n", {}, "header or a pattern"),
    "thousands": ("1,234;12;-7\n", {}, "'1,234' on line 1"),
    "two decimal marks": ("1,5;1.5;1\n", {}, "'1,5' on line 1"),
    "too few labels": (rows(BINARY), {"second": "1\n-1\n"}, "second: holds 2 rows"),
    "labels twice": (HEADER + rows(BINARY, LABELS), {"second": rows(LABELS)}, "of its own"),
    "binary junk": (bytes(range(1, 200)) + b"\0", {}, "neither text nor"),
    "cut gzip": (gzip.compress(rows(REAL).encode())[:-9], {}, "damaged gzip"),
    "gzip bomb": (gzip.compress(bytes(2**24 + 1), 1), {}, "larger than"),
    "cut npy": (saved(np.save, REAL)[:-9], {}, "cannot be read"),
    "cut npz": (saved(np.savez, REAL)[:-9], {}, "cannot be read"),
    "unknown zip version": (
        re.sub(b"(PK\1\2..).", b"\\1\x63", saved(np.savez, REAL), flags=re.DOTALL),
        {},
        "cannot be read",
    ),
    "vector": (saved(np.save, LABELS), {}, r"shape \(6,\)"),
    "complex": (saved(np.save, REAL * 1j), {}, "real numbers"),
    "nan in an array": (saved(np.save, np.where(BINARY > 1, 1, np.nan)), {}, "row 1, column 1"),
    "unnamed arrays": (saved(np.savez, BINARY, LABELS), {}, "--labels arr_1"),
    "two matrices": (saved(np.savez, BINARY, REAL), {}, "under the name xi"),
    "transposed": (saved(np.savez, xi=BINARY.T, labels=LABELS), {}, "one label for each row"),
    "set": (saved(np.save, [REAL, REAL]), {}, "--index 0 to 1"),
    "two arrays in a row": (saved(np.save, REAL) + saved(np.save, LABELS), {}, "after its first"),
    "labels in another order": (
        pd.DataFrame(REAL, SHUFFLED).to_csv(),
        {"second": pd.Series(LABELS, SHUFFLED, name="y").sort_index().to_csv()},
        "sort both files alike",
    ),
    "another N": (HEADER + rows(REAL, LABELS), {"N": 3}, "9 columns besides the labels, not 3"),
    "a multiple of N": (pd.DataFrame(REAL).to_csv(index=False), {"N": 27}, "header on line 1"),
    "cut wrapped row": (rows(REAL.reshape(-1, 3)[:-1]), {"N": 9}, "from line 16 has 6 values"),
    "only an index": ("id\n1\n2\n3\n4\n", {}, "nothing but row numbers"),
    "no set": (rows(REAL), {"index": 0}, "leave out --index"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause_or_the_option(read, case):
    content, options, message = REFUSED[case]
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_nothing_is_unpickled(read, save, tmp_path):
    class LeavesATrace:
        def __reduce__(self):
            return open, (str(tmp_path / "trace"), "w")

    with pytest.raises(ValueError, match="never unpickled"):
        read(saved(save, np.array([[LeavesATrace()]])))
    assert not (tmp_path / "trace").exists()
