"""Whatever holds a user's rows, as a matrix.

Common containers take a short path. Anything else goes through scikit-learn's validation, so it
is converted or refused just as it would be there.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.matrices.matrix import CHUNK_VALUES, Dense, Matrix, Sparse
from tallybayes.matrices.model import Schema
from tallybayes.matrices.transposing import transposed

# Asking whether a frame is sparse takes longer than making this many values dense.
_SMALL_FRAME = 10_000


class WrongTypeError(Error, TypeError):
    """Bad input for which scikit-learn raises a `TypeError`."""


@contextmanager
def as_our_errors() -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except TypeError as error:
        raise WrongTypeError(str(error)) from None
    except (ValueError, OverflowError) as error:
        raise Error(str(error)) from None


def as_matrix(X: Any, takes_sparse: bool) -> Matrix:
    """Values are left to the models, which check them as they read them."""
    rows = X
    if type(X) is list or hasattr(X, "columns"):
        with suppress(TypeError, ValueError):
            rows = _frame_values(X) if hasattr(X, "columns") else np.asarray(X)
    is_ready = type(rows) is np.ndarray or (takes_sparse and issparse(rows))
    if not (is_ready and rows.ndim == 2 and rows.dtype.kind in "biuf" and all(rows.shape)):
        with as_our_errors():
            rows = check_array(X, accept_sparse=takes_sparse and "csr", ensure_all_finite=False)
            if rows.dtype.kind not in "biuf":
                rows = check_array(rows, dtype=np.float64, ensure_all_finite=False)
    if isinstance(rows, np.ndarray):
        return Dense(rows)
    if rows.format == "csc" and rows.nnz > CHUNK_VALUES:
        return transposed(_as_sparse(rows.T))
    return _as_sparse(rows.tocsr())


def _as_sparse(rows: Any) -> Sparse:
    return Sparse(rows.data, _native(rows.indices), _native(rows.indptr), rows.shape[1])


def _native(indices: Array) -> Array:
    is_usual = indices.dtype.isnative and indices.flags.aligned
    return indices if is_usual else indices.astype(np.int64)


def as_one_row(row: Any) -> Any:
    """A flat row as a matrix of one row."""
    if hasattr(row, "to_frame") and hasattr(row, "iloc"):
        return row.to_frame().T
    if isinstance(row, list | tuple):
        return row if row and isinstance(row[0], list | tuple | np.ndarray) else [row]
    return row.reshape(1, -1) if getattr(row, "ndim", None) == 1 else row


def feature_names(X: Any) -> tuple[str, ...] | None:
    if not hasattr(X, "columns"):
        return None
    # On a stand-in, so that a fit that is refused later has changed nothing.
    with as_our_errors():
        validate_data(probe := BaseEstimator(), X, skip_check_array=True)
    return tuple(probe.feature_names_in_) if hasattr(probe, "feature_names_in_") else None


def as_matching_matrix(X: Any, takes_sparse: bool, schema: Schema, owner: Any) -> Matrix:
    """A matrix with the features that ``owner`` was fitted on."""
    if _column_names(X) != schema.names:
        # It warns if only one side has names, and otherwise says how they differ.
        with as_our_errors():
            validate_data(owner, X, reset=False, skip_check_array=True, ensure_2d=False)
    matrix = as_matrix(X, takes_sparse)
    if matrix.shape[1] != schema.features:
        raise Error(
            f"X has {matrix.shape[1]} features, but {type(owner).__name__} is expecting "
            f"{schema.features} features as input"
        )
    return matrix


def _column_names(X: Any) -> tuple[Any, ...] | None:
    """A quick look, which need only recognise names that are as expected."""
    if (names := getattr(X, "columns", None)) is None:
        return None
    found = tuple(names.tolist() if hasattr(names, "tolist") else getattr(X, "column_names", names))
    return found if any(isinstance(name, str) for name in found) else None


def _frame_values(frame: Any) -> Any:
    """A frame's numbers. One of sparse columns is left for scikit-learn, which keeps it sparse."""
    if hasattr(frame, "iloc") and frame.size > _SMALL_FRAME and hasattr(frame, "sparse"):
        return frame
    return frame.to_numpy() if hasattr(frame, "to_numpy") else frame
