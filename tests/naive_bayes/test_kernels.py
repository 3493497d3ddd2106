"""How a result is computed never shows in it."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from scipy import sparse

from tallybayes.core import threads
from tallybayes.naive_bayes import GaussianNB
from tests.naive_bayes.support import COUNTING, each_class, rows_for
from tests.support import file_bytes, plain_kernels


def layouts(make, X):
    return [X, sparse.csr_array(X)] if make.__name__ in COUNTING else [X]


def outcome(make, X, y):
    classifier = make().fit(X, y, np.linspace(0.1, 2, len(y)))
    answers = classifier.predict_proba(X), classifier.predict_log_proba(X)
    return file_bytes(classifier), [answer.tobytes() for answer in answers]


@each_class
@pytest.mark.parametrize(("classes", "dtype"), [(3, "f4"), (13, "i8"), (2, "u1")])
def test_plain_and_compiled_kernels_agree_to_the_bit(make, classes, dtype):
    X, y = rows_for(make, 150, classes=classes)
    for rows in layouts(make, np.abs(X * 17).astype(dtype)):
        with plain_kernels():
            plain = outcome(make, rows, y)
        assert plain == outcome(make, rows, y)


@each_class
def test_the_number_of_threads_never_shows(make):
    X, y = rows_for(make, 60_000, 40)
    for rows in layouts(make, X):
        with mock.patch.object(threads, "thread_count", side_effect=lambda _: 1):
            alone = outcome(make, rows, y)
        with mock.patch.object(threads, "thread_count", side_effect=lambda _: 3):
            assert outcome(make, rows, y) == alone


@each_class
def test_a_large_input_is_not_copied(make):
    X, y = rows_for(make, 40_000, 100)
    for rows in layouts(make, X):
        make().fit(rows[:9], y[:9]).predict(rows[:9])
        with mock.patch.object(threads, "thread_count", side_effect=lambda _: 2):
            tracemalloc.start()
            make().fit(rows, y).predict(rows)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < X.nbytes / 4


def test_plain_kernels_read_arrays_whose_byte_order_was_swapped():
    swapped = np.array([[0.0], [1], [5], [6]], ">f8")
    with plain_kernels():
        classifier = GaussianNB().fit(
            swapped.byteswap().view(swapped.dtype.newbyteorder()), [0, 0, 1, 1]
        )
    assert classifier.theta_.tolist() == [[0.5], [5.5]]
