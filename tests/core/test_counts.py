from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.core.arrays import offsets_of
from tallybayes.core.index import Index
from tallybayes.core.tally import Tally
from tests.support import plain_kernels

# Small keys crowd into one bucket and the largest ones run off the end: the worst cases.
keys = st.integers(0, 20) | st.integers(0, 2**64 - 2) | st.integers(2**64 - 20, 2**64 - 2)
rows = st.lists(st.tuples(st.lists(keys, max_size=8), st.integers(0, 3), st.integers(1, 9)))


def tally(rows, expected=1000):
    result = Tally(expected)
    for number, (row, _, _) in enumerate(rows):
        result.add(np.array(row, np.uint64), offsets_of(np.array([len(row)])), number)
    classes = np.array([label for _, label, _ in rows], np.uint16)
    return result.counts(classes, np.array([amount for *_, amount in rows], np.int64), 1)


def cells(counts):
    return list(zip(*(array.tolist() for array in counts), strict=True))


def expected_cells(*signed_rows):
    total = Counter()
    for sign, rows in signed_rows:
        for row, label, amount in rows:
            for key in row:
                total[key, label] += sign * amount
    return sorted((*cell, value) for cell, value in total.items() if value)


@given(rows, st.sampled_from([0, 10, 1000, 1 << 21]))
def test_a_tally_gives_sorted_sums_however_many_keys_it_expected(rows, expected):
    assert cells(tally(rows, expected)) == expected_cells((1, rows))
    with plain_kernels():
        assert cells(tally(rows, expected)) == expected_cells((1, rows))


@given(rows, rows, st.sampled_from([1, -1]))
def test_counts_add_and_subtract_and_keep_no_zeros(left, right, sign):
    assert cells(tally(left).plus(tally(right), sign)) == expected_cells((1, left), (sign, right))


@given(st.lists(keys), st.lists(keys))
def test_an_index_finds_its_keys_and_no_others(stored, asked):
    index = Index.of(np.array(sorted(stored), np.uint64))
    slots = dict(zip(sorted(set(stored)), index.slots.tolist(), strict=True))
    wanted = np.array(stored + asked, np.uint64)
    expected = [slots.get(key, index.unknown) for key in stored + asked]
    assert len(set(slots.values()) - {index.unknown}) == len(slots)
    assert index.find(wanted).tolist() == expected
    with plain_kernels():  # which would also raise on a read out of bounds
        assert index.find(wanted).tolist() == expected


def test_an_index_is_right_across_the_blocks_that_it_is_built_in():
    stored = np.unique(np.random.default_rng(0).integers(0, 2**64, 200_000, np.uint64))
    index = Index.of(stored)
    assert np.array_equal(index.table[index.find(stored)], stored)
