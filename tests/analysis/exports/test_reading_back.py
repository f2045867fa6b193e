"""Every table that Flipwise writes reads back exactly, in either form."""

from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.exports import TABLES
from analysis.exports.challenge_set import CHALLENGE_SET
from annotate.pay import listing
from sensitivity.files.csv_files import csv_lines
from sensitivity.importing.tables import read_table

HEADERS = [*(table.columns for table in (*TABLES.values(), CHALLENGE_SET)), listing.COLUMNS]
cells = (
    st.sampled_from(["", "NA", "sentiment", "quality", "text", "sep=;", "'-1", "''=x", " =x"])
    | st.text("'=-@ ,;\t\"\r\n\\a\x0b\x85é€好😀", max_size=5)
    | st.integers(-2, 2)
    | st.floats(-1, 1)
)


@settings(max_examples=300)
@given(st.sampled_from(HEADERS), st.booleans(), st.data())
def test_any_rows_of_any_table(columns, excel, data):
    few = data.draw(st.lists(cells, min_size=1, max_size=6))
    drawn = data.draw(st.lists(st.randoms(use_true_random=True), min_size=1, max_size=3))
    rows = [{name: one.choice(few) for name in columns} | {columns[1]: 7} for one in drawn]
    table = read_table("".join(csv_lines(columns, rows, excel=excel)).encode(), "table.csv")
    assert (table.columns, table.problems) == (columns, [])
    assert [row.cells for row in table.rows] == [tuple(map(str, row.values())) for row in rows]
