"""Making the ledger of an N agree with its arrays, whose values are their own record."""

from collections.abc import Callable
from contextlib import suppress

from ...common.variables import Row
from .catalog import Catalog
from .copies import read_whole
from .layout import Layout
from .ledger import Ledger
from .schema import Schema
from .spans import Spans


def reconcile(ledger: Ledger, layout: Layout, schema: Schema, held: Callable[[Row], Spans]) -> None:
    """Forget the rows that someone has dropped, and enter the measures that the ledger lacks."""
    before, length = set(ledger.asked), layout.length("sample")
    for row in before:
        is_there = any(
            variable.name in layout.variables for variable in schema.variables[row.measure]
        )
        if not is_there or (row.P and row.P not in layout.P_labels):
            del ledger.asked[row], ledger.recorded[row]
    if length > ledger.Q and any(held(row).stop > ledger.Q for row in ledger.asked):
        raise layout.unrecorded(f"{length} samples")
    found: dict[Row, Spans] = {}
    for measure, variables in schema.variables.items():
        is_whole = all(variable.name in layout.variables for variable in variables)
        if is_whole and measure not in {row.measure for row in before}:
            Ps = layout.P_labels if "P" in layout.axes(variables[0]) else [None]
            rows = {Row(measure, P): held(Row(measure, P)) for P in Ps}
            found |= {row: spans for row, spans in rows.items() if spans or row.P is None}
    # The axis tells the largest Q. A row that ends before the others was asked for less.
    reach = max([ledger.reach, *(spans.stop for spans in found.values())])
    for row, spans in found.items():
        ledger.asked[row] = spans.stop if 0 < spans.stop < reach else length
        ledger.recorded[row] = spans
    if before != set(ledger.asked):
        ledger.root_checksum = None


def recall(ledger: Ledger, catalog: Catalog, N: int) -> None:
    """What a lost ledger knew that the values do not tell, as far as the root does."""
    with suppress(OSError, KeyError):
        ledger.alpha = [load for load in read_whole(catalog, "alpha") if load > 0]
        sizes, seconds = read_whole(catalog, "N"), read_whole(catalog, "cpu_seconds")
        ledger.cpu_seconds = max(0.0, dict(zip(sizes, seconds, strict=False))[N])
    ledger.alpha = ledger.alpha or sorted({row.P / N for row in ledger.asked if row.P}) or [1.0]
