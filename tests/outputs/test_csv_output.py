import csv
import io

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from tallybayes.outputs.csv_fields import csv_lines


@given(st.lists(st.text('=+-@\t\r\n", 1.e好', max_size=5) | st.none(), min_size=1))
def test_polars_writes_the_same_cells_as_python_does(cells):
    others = [[True] * len(cells), [-0.5] * len(cells)]
    by_python, by_polars = (
        list(csv.reader(io.StringIO(csv_lines([first, *others]).decode(), newline="")))
        for first in (cells, pl.Series(cells, dtype=pl.String))
    )
    assert by_polars == by_python
