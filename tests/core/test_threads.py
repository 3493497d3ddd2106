import sys
import threading

import pytest

from tallybayes import Error
from tallybayes.core.threads import parallel_map, thread_count
from tests.support import spawn


def test_items_run_side_by_side_and_keep_their_order():
    together = threading.Barrier(3, timeout=30)
    assert parallel_map(lambda item: (together.wait(), item)[1], range(6), 3) == list(range(6))


@pytest.mark.parametrize("failing", [0, 1, 19])
def test_an_error_on_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / (item - failing), range(20), 4)


def test_n_jobs_counts_as_in_scikit_learn():
    assert thread_count(3) == 3
    assert thread_count(-1) == thread_count(None)
    assert thread_count(-2) == max(1, thread_count(None) - 1)
    with pytest.raises(Error, match="n_jobs"):
        thread_count(0)


def test_a_thread_that_outlives_the_main_one_can_still_work():
    program = """
import threading
from tallybayes.core.threads import parallel_map, read_ahead

def late():
    threading.main_thread().join()
    print(parallel_map(abs, [-1, -2], 2), *read_ahead(item for item in "abc"))

threading.Thread(target=late).start()
"""
    assert spawn(sys.executable, "-c", program).stdout == "[1, 2] a b c\n"
