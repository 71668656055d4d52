"""`export`: one sample as a file for a SAT, pseudo-Boolean or MILP solver."""

import os
from pathlib import Path

from numpy.typing import ArrayLike

from ...storage.pattern_files.writing import check_place, write_bytes
from ...workers.encoding.formats import FORMATS, text_of
from ...workers.model.given import read_given
from ...workers.single import documented
from ...workers.solving import given_experiment


@documented
def export(
    xi: ArrayLike,
    labels: ArrayLike | None,
    path: str | os.PathLike,
    *,
    network: str = "committee:3",
    kappa: float = 0.0,
    alphabet: str = "-1/1",
) -> None:
    """Write a sample as a problem whose models, projected on the weights, are its solutions.

    The header of the file says how to read the weights back.

    Parameters
    ----------
    path : path
        It ends in .opb, .cnf (DIMACS) or .lp. A file that exists is replaced.

    Examples
    --------
    >>> import capsweep, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export([[1, -1, 1]], [1], path := pathlib.Path(folder, "a.opb"), network="perceptron")
    ...     print(path.read_text().splitlines()[-1])
    +1 x1 -1 x2 +1 x3 >= 1 ;
    """
    check_export(path := os.fspath(path), overwrite=True)
    experiment = given_experiment(network, kappa, alphabet)
    text = text_of(read_given(xi, labels, experiment), experiment, Path(path).suffix.lower())
    write_bytes(path, text.encode())


def check_export(path: str, *, overwrite: bool) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise ValueError(f"{path}: unknown kind of file: end the name in {', '.join(FORMATS)}")
    check_place(path, overwrite=overwrite)
