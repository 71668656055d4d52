"""Labels are found wherever files keep them, and are never lost without a question."""

import gzip
import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from test_pattern_files import BINARY, LABELS, REAL, assert_holds, read, rows, saved  # noqa: F401

WORDS = np.where(LABELS > 0, "well", "sick")
NAMES = [f"x{i}" for i in range(1, 10)]
# The label that becomes −1, and the one that becomes +1.
CODINGS = [(-1, 1), (0, 1), (1, 2), (2, 4), (0.1, 0.9), ("sick", "well"), ("-", "+"), ("No", "yes")]


@pytest.fixture
def load(read):  # noqa: F811
    """Reads as for a perceptron, which any width fits."""
    return lambda *contents, **options: read(*contents, fits=lambda N: N > 0, **options)


def table(xi, labels, place=9, name="outcome"):
    frame = pd.DataFrame(xi, columns=NAMES)
    frame.insert(place, name, labels)
    return frame


def matlab(**variables):
    scipy.io.savemat(buffer := io.BytesIO(), variables, do_compression=True)
    return buffer.getvalue()


@settings(max_examples=150)
@given(
    xi=st.sampled_from([REAL, BINARY, np.round(20 * REAL)]),
    coding=st.sampled_from(CODINGS),
    place=st.sampled_from([0, 4, 9]),
    name=st.sampled_from(["outcome", "x10", None]),
    separator=st.sampled_from(", \t"),
)
def test_labels_without_a_known_name_are_asked_about(load, xi, coding, place, name, separator):
    frame = table(xi, np.take(coding, LABELS > 0), place, name)
    text = frame.to_csv(index=False, header=bool(name), sep=separator)
    with pytest.raises(ValueError, match=r"may be the labels: say .*--labels none") as question:
        load(text)
    offered = shlex.split(str(question.value).replace(",", ""))
    right = {name, str(place + 1), {0: "first", 9: "last"}.get(place)} & set(offered)
    assert right or (place == 4 and "NUMBER" in offered)
    for answer in right or [str(place + 1)]:
        assert_holds(load(text, labels=answer), xi, LABELS)


@pytest.mark.parametrize("coding", CODINGS[1:])
def test_the_note_says_which_label_became_plus_one(load, coding):
    sample = load(table(REAL, np.take(coding, LABELS > 0), name="class").to_csv(index=False))
    assert_holds(sample, REAL, LABELS)
    minus, plus = (repr(label).lower() for label in coding)
    assert sample.notes[-1].endswith(f"labels from 'class', with {plus} as +1 and {minus} as -1")


def test_labels_are_all_plus_one_only_if_no_column_could_hold_them(load, read):  # noqa: F811
    assert_holds(load(rows(REAL)), REAL, 1)
    assert_holds(read(rows(BINARY)), BINARY, 1)  # No committee of three takes eight inputs.
    for content in rows(BINARY), saved(np.save, BINARY), matlab(X=BINARY):
        with pytest.raises(ValueError, match="any of 9 columns may be the labels"):
            load(content)
        assert_holds(load(content, labels="none"), BINARY, 1)
        assert_holds(load(content, N=9), BINARY, 1)
    assert_holds(load(table(REAL, WORDS).to_csv(), labels="none"), REAL, 1)


def test_a_first_column_of_labels_leaves_an_even_number_of_inputs(load):
    text = rows(LABELS > 0, BINARY[:, :8] > 0)
    with pytest.raises(ValueError, match="--labels first"):
        load(text, zeros="minus")
    assert_holds(load(text, zeros="minus", labels="first"), BINARY[:, :8], LABELS)


ROW_NAMES = [f"mu{row}" for row in range(6)]
WITH_ROW_NAMES = table(BINARY, LABELS, name="y").set_axis(ROW_NAMES)
NUMBERED = pd.DataFrame(BINARY).to_csv(index=False)
FORMS = {
    "R's table": (WITH_ROW_NAMES.to_csv(sep=" ", index_label=False, quoting=2), {}),
    "row names without a header": (WITH_ROW_NAMES.to_csv(header=False), {"labels": "last"}),
    "long numbers that name cases": (
        rows([900123, 900123, 900456, 901000, 902000, 903000], BINARY, LABELS + 3),
        {"labels": "last", "N": 9},
    ),
    "labels as the index": (pd.DataFrame(BINARY, WORDS).to_csv(), {"labels": "first"}),
    "a Series": (NUMBERED, {"second": pd.Series(LABELS).to_csv(index=False)}),
    "a Series of 0 and 1": (NUMBERED, {"second": pd.Series(LABELS.clip(0)).to_csv(index=False)}),
    "a Series with its index": (rows(BINARY), {"second": pd.Series(LABELS).to_csv()}),
    "a Series of words": (rows(BINARY), {"second": pd.Series(WORDS).to_csv()}),
    "R's vector": (
        rows(BINARY),
        {"second": pd.Series(LABELS).to_csv(header=["x"], index_label=False)},
    ),
    "a column of words": (rows(BINARY), {"second": "\n".join(WORDS)}),
    "a named column of words": (rows(BINARY), {"second": "\n".join(["outcome", *WORDS])}),
    "remarks beside them": (
        rows(BINARY),
        {"second": pd.DataFrame({"y": LABELS, "seen": ["no", "yes"] * 3}).to_csv(index=False)},
    ),
    "a row of words": (rows(BINARY), {"second": ", ".join(WORDS)}),
    "an array of words": (rows(BINARY), {"second": saved(np.save, WORDS)}),
    "words in an archive": (saved(np.savez, X=BINARY, y=WORDS), {}),
    "MATLAB": (matlab(X=BINARY, y=LABELS[:, None], N=9, n=3, options={"seed": 1}), {}),
    "MATLAB, gzipped": (gzip.compress(matlab(data=BINARY, labels=LABELS > 0)), {}),
    "MATLAB, sparse": (matlab(X=scipy.sparse.csc_array(1.0 * BINARY), t=LABELS), {"labels": "t"}),
    "MATLAB, cells": (matlab(X=BINARY, y=WORDS.astype(object)), {}),
    "MATLAB, two files": (matlab(X=BINARY), {"second": matlab(y=LABELS)}),
}


@pytest.mark.parametrize("form", FORMS)
def test_layouts_of_other_programs(load, form):
    content, options = FORMS[form]
    assert_holds(load(content, **options), BINARY, LABELS)


THREE = ["a", "b", "c"] * 2
SQUARE = REAL[:, :6]
BLOCKS = "\n".join(rows(pattern.reshape(3, 3)) for pattern in REAL)
REFUSED = {
    "three words": (table(BINARY, THREE).to_csv(), {}, "--labels 'outcome'"),
    "three words, chosen": (table(BINARY, THREE).to_csv(), {"labels": "last"}, r"'c' \(line 4\)"),
    "three numbers": (rows([1, 2, 3] * 2, REAL), {}, "--labels first"),
    "no words": (table(BINARY, "").to_csv(), {"labels": "last"}, "one of two values"),
    "one word": (table(BINARY, "lab").to_csv(), {"labels": "last"}, "one of two values"),
    "a missing word": (table(REAL, ["?", *"aaaaa"], name="y").to_csv(), {}, r"'\?' \(line 2\)"),
    "words as an input": (table(REAL, WORDS, name="x10").to_csv(), {"labels": "none"}, "'sick'"),
    "a lost input": (table(REAL, "?", 4).to_csv(header=False, index=False), {}, "column 5 looks"),
    "case numbers": (FORMS["long numbers that name cases"][0], {"labels": "last"}, "say -N 9"),
    "one label too many": (rows(BINARY), {"second": rows([0, *LABELS.clip(0)])}, "holds 7 rows"),
    "a square below labels": (rows([LABELS]) + rows(SQUARE), {}, "say --labels first-line, or"),
    "a square above labels": (rows(SQUARE) + rows([LABELS]), {}, "say --labels last-line, or"),
    "a square below words": (",".join(WORDS) + "\n" + rows(SQUARE), {}, "line 1 may be the labels"),
    "words above": (",".join(WORDS) + "\n" + rows(REAL), {}, "line 1 may be the labels"),
    "one pattern a column": (rows(REAL.T) + rows([LABELS]), {}, "line 10 may hold labels"),
    "one pattern a column, in MATLAB": (matlab(X=REAL.T, t=LABELS), {}, "--labels t"),
    "one-hot labels": (matlab(X=REAL, t=np.c_[LABELS > 0, LABELS < 0]), {}, "--labels t"),
    "wrapped, with gaps": (BLOCKS, {}, "blocks of 3: if each block is a pattern, say -N 9,"),
    "X and x": (matlab(X=REAL, x=BINARY), {}, "rename one"),
    "cut MATLAB": (matlab(X=REAL)[:-9], {}, "cannot be read.*-v7"),
    "MATLAB 7.3": (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), {}, "'-v7'"),
    "huge MATLAB": (matlab(X=scipy.sparse.csc_array((10**6, 10**3))), {}, "1 GiB"),
    "LIBSVM": ("+1 1:0.5 3:-1\n-1 2:1.5 3:2e-1\n-1 1:1\n", {}, "LIBSVM.*load_svmlight_file"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_could_be_another_sample_is_refused(load, case):
    content, options, message = REFUSED[case]
    with pytest.raises(ValueError, match=message) as refusal:
        load(content, **options)
    assert not re.search("put #", str(refusal.value))


def test_wrapped_patterns_with_gaps_are_joined(load):
    assert_holds(load(BLOCKS, N=9), REAL, 1)
