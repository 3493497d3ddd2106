import sys
from array import array
from typing import NamedTuple

import numpy as np
import pytest

from tallybayes.core.kernels import kernel
from tests.support import unaligned


class Scaled(NamedTuple):
    values: object
    factor: object


@kernel(microseconds=1)
def _weighted(rows, scaled):
    total = 0.0
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            total += rows[row, column] * scaled.values[column] * scaled.factor * (row + 1)
    return total


def test_one_kernel_reads_every_type_and_layout_in_any_order():
    whole = np.arange(-6.0, 6.0).reshape(4, 3)
    matrices = [
        whole,
        whole.astype(np.int64),
        np.asfortranarray(whole),
        whole[::-2],
        np.broadcast_to(whole[0], (2, 3)),
        unaligned(whole),
        whole[:0],
    ]
    others = [Scaled(array("d", [1, 2, 3]), factor) for factor in (2, 0.5, np.int32(3))]
    others.append(Scaled(b"\1\2\3", 2))
    cases = [(rows, others[0]) for rows in matrices] + [(whole, other) for other in others]
    for rows, scaled in cases + cases[::-1]:
        expected = np.arange(1, len(rows) + 1) @ rows @ [1, 2, 3] * scaled.factor
        assert _weighted(rows, scaled) == expected


def test_calls_keep_no_hold_on_their_arguments():
    values, matrices = array("d", [1]), [np.ones((1, 1)), np.ones((1, 1), np.int64)]
    before = list(map(sys.getrefcount, [values, *matrices]))
    assert [_weighted(rows, Scaled(values, 2)) for rows in matrices * 50] == [2] * 100
    assert list(map(sys.getrefcount, [values, *matrices])) == before
    values.append(2)  # which a buffer that is still held would refuse


@pytest.mark.parametrize(
    ("rows", "factor"),
    [
        (np.ones((1, 1)), 1 << 70),
        (np.ones((1, 1), np.dtype(float).newbyteorder()), 1),
        ([[1.0]], 1),
    ],
)
def test_what_a_kernel_cannot_read_is_refused(rows, factor):
    with pytest.raises(TypeError):
        _weighted(rows, Scaled(array("h", [1]), factor))
