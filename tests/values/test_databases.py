"""Connections and data files are told by their tables, columns and types."""

import datetime
import sqlite3
from contextlib import closing

import duckdb
import openpyxl
import pandas as pd
import pytest
import sqlalchemy
import sqlalchemy.orm

from antigravity_kernel.values.describe.data_files import describe_file
from antigravity_kernel.values.describe.selection import Selection
from antigravity_kernel.values.describe.summaries import brief, describe

ORDERS = "orders (key id; buyer → people.id): id (INTEGER), buyer (INTEGER), note (TEXT)"


@pytest.fixture
def shop(tmp_path):
    path = tmp_path / "my shop?.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            create table people (id integer primary key);
            create table orders (id integer primary key, buyer integer references people(id),
                                 note text);
            insert into orders values (1, 1, 'private');
            create view recent as select id from orders;
        """)
    return path


def test_sqlite_is_told_without_reading_a_row_or_ending_a_transaction(shop):
    with closing(sqlite3.connect(shop)) as connection:
        connection.row_factory, connection.text_factory = lambda *_: None, bytes
        connection.execute("insert into people values (1)")
        read = set()
        connection.set_authorizer(lambda action, table, *_: read.add((action, table)) or 0)
        for text in (describe(connection), brief(connection, None, 500)):
            assert ORDERS in text and "recent (view): id (INTEGER)" in text
        assert (sqlite3.SQLITE_READ, "people") not in read
        assert connection.in_transaction
        assert "orders" not in describe(connection, 4000, Selection("peo*"))
    assert "closed database" in describe(connection)
    assert ORDERS in describe_file(shop)


def test_many_tables_come_in_pages():
    with closing(sqlite3.connect(":memory:")) as connection:
        for number in range(300):
            connection.execute(f"create table t{number:03} (first text, second text)")
        assert "Also: " in describe(connection) and "more tables" in describe(connection)
        assert "t299: first" in describe(connection, 4000, Selection(start=290))
        assert brief(connection).endswith(" more")


def test_duckdb_keeps_a_result_that_is_not_fetched_yet(tmp_path):
    with duckdb.connect(tmp_path / "a.db") as connection:
        connection.execute("create table t as select 1 as n; checkpoint; select 42")
        for text in (describe(connection), brief(connection), describe_file(tmp_path / "a.db")):
            assert "t (about 1 row): n (INTEGER)" in text
        assert connection.fetchall() == [(42,)]
    assert "A DuckDB database" in describe_file(tmp_path / "a.db")


def test_sqlalchemy_is_asked_only_on_demand_and_left_outside_a_transaction(shop):
    engine = sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database=str(shop)))
    assert brief(engine) == "sqlalchemy.Engine, a database"
    with engine.connect() as connection, sqlalchemy.orm.Session(engine) as session:
        for value in (engine, connection, session):
            assert ORDERS in describe(value)
        assert not connection.in_transaction()
    engine.dispose()


def test_parquet(tmp_path):
    pd.DataFrame({"n": [1, 2], "x": [0.5, 1]}).to_parquet(path := tmp_path / "part-0")
    assert describe_file(path).endswith("2 rows × 2 columns\nn (int64), x (double)")
    path.write_bytes(path.read_bytes()[:-20])
    assert "may be damaged" in describe_file(path)


def test_a_workbook_with_a_title_above_its_table(tmp_path):
    workbook = openpyxl.Workbook()
    day = datetime.date(2024, 1, 2)
    for row in (["Sales"], [], ["day", "units\nsold", "note"], [day, 1], [day, "n/a"]):
        workbook.active.append(row)
    workbook.create_sheet("Blank")
    workbook.save(path := tmp_path / "sales.xlsx")
    assert describe_file(path).splitlines()[1:] == [
        "  Sheet (headings in row 3; about 2 rows): "
        "day (datetime), units sold (int/str), note (empty)",
        "  Blank (nothing in its first 30 rows)",
    ]


def test_other_files_are_not_taken_for_these(tmp_path):
    for content in (b"", b"PAR1,PAR2\n1,2", b"PK\3\4 no archive", b"animals,DUCKS"):
        (tmp_path / "data.db").write_bytes(content)
        assert describe_file(tmp_path / "data.db") is None
