"""SQLite, DuckDB and SQLAlchemy connections, told from their catalogues. No row is read."""

import sys
from contextlib import closing
from typing import Any

from ...system.words import counted
from . import kinds
from .catalogues import Listing, catalogue_text
from .previews import listed, preview
from .selection import Selection

_SQLITE, _DUCKDB, _SQLALCHEMY = "sqlite3", "duckdb", "sqlalchemy"
_CLASSES = {
    (_SQLITE, "Connection"),
    (_DUCKDB, "DuckDBPyConnection"),
    (_SQLALCHEMY, "Engine"),
    (_SQLALCHEMY, "Connection"),
    (_SQLALCHEMY, "Session"),
}
_DUCKDB_COLUMNS = """
    select database_name, schema_name, table_name, column_name, data_type,
           database_name = current_database() and schema_name = current_schema()
    from duckdb_columns() where not internal order by 1, 2, 3, column_index
"""
_DUCKDB_SIZES = "select database_name, schema_name, table_name, estimated_size from duckdb_tables()"
_DUCKDB_REMOTE = "select 1 from duckdb_databases() where type != 'duckdb' or path like '%://%'"


def library_of(value: Any) -> str:
    """The library of a database connection. Nothing for any other value."""
    names = ((kinds.library(cls), kinds.class_name(cls)) for cls in kinds.ancestors(type(value)))
    return next((library for library, name in names if (library, name) in _CLASSES), "")


def brief(connection: Any, limit: int) -> str:
    """With its tables, unless they would have to come over a network."""
    title, library = kinds.type_name(connection), library_of(connection)
    if library == _SQLALCHEMY or (library == _DUCKDB and _duckdb_rows(connection, _DUCKDB_REMOTE)):
        return f"{title}, a database"
    tables = listings(connection)
    title += f", {counted(len(tables), 'table')}"
    lines = "; ".join(f"[{table.line(limit)}]" for table in tables[: limit // 10])
    room = limit - len(title) - 2
    if len(lines) > room:
        lines = listed((table.name for table in tables), len(tables), room)
    return f"{title}: {lines}" if tables else title


def summary(connection: Any, limit: int, selection: Selection) -> str:
    title = kinds.type_name(connection)
    try:
        if library_of(connection) == _SQLALCHEMY:
            connection = connection.get_bind() if hasattr(connection, "get_bind") else connection
            title += f" for {connection.dialect.name}"
        tables = listings(connection)
    except Exception as error:  # Each driver has errors of its own.
        return f"{title}. Its tables cannot be listed: {preview(error, 300)}"
    if library_of(connection) == _DUCKDB:
        title += " (without temporary tables and registered frames)"
    return catalogue_text(title, tables, limit, selection)


def listings(connection: Any) -> list[Listing]:
    readers = {_SQLITE: _sqlite, _DUCKDB: _duckdb, _SQLALCHEMY: _sqlalchemy}
    return readers[library_of(connection)](connection)


def _sqlite(connection: Any) -> list[Listing]:
    sqlite3 = sys.modules[_SQLITE]

    def rows(query: str, *parameters: str) -> list[list[Any]]:
        # A cursor that is made directly has no `row_factory`, but `text_factory` still applies.
        with closing(sqlite3.Cursor(connection)) as cursor:
            found = cursor.execute(query, parameters).fetchall()
        return [[cell.decode() if type(cell) is bytes else cell for cell in row] for row in found]

    tables = []
    for _, schema, _ in rows("pragma database_list"):
        master = '"{}".sqlite_master'.format(schema.replace('"', '""'))
        wanted = r"type in ('table', 'view') and name not like 'sqlite\_%' escape '\'"
        for name, kind in rows(f"select name, type from {master} where {wanted} order by name"):
            label = name if schema in ("main", "temp") else f"{schema}.{name}"
            try:
                columns = rows("select name, type, pk from pragma_table_xinfo(?, ?)", name, schema)
            except sqlite3.OperationalError as error:  # a view of a table that is gone
                tables.append(Listing(label, [], [str(error)]))
                continue
            links = rows(
                'select "from", "table", "to" from pragma_foreign_key_list(?, ?)', name, schema
            )
            key = [column for column, _, place in columns if place]
            typed = [(column, dtype or "any") for column, dtype, _ in columns]
            tables.append(Listing(label, typed, _remarks(kind == "view", key, links)))
    return tables


def _remarks(is_view: bool, key: list[str], links: list[Any]) -> list[str]:
    remarks = ["view"] if is_view else []
    if key:
        remarks.append(f"key {', '.join(key)}")
    for column, table, target in links:
        remarks.append(f"{column} → {table}.{target}" if target else f"{column} → {table}")
    return remarks


def _duckdb_rows(connection: Any, query: str) -> list[Any]:
    """A query on the connection itself would discard a result that the user has yet to fetch."""
    with closing(connection.cursor()) as cursor:
        return list(cursor.execute(query).fetchall())


def _duckdb(connection: Any) -> list[Listing]:
    sizes = {tuple(row[:3]): row[3] for row in _duckdb_rows(connection, _DUCKDB_SIZES)}
    columns: dict[tuple[Any, ...], list[tuple[str, str]]] = {}
    for *path, column, dtype, is_default in _duckdb_rows(connection, _DUCKDB_COLUMNS):
        columns.setdefault((is_default, *path), []).append((column, dtype))
    tables = []
    for (is_default, *path), typed in columns.items():
        remarks = [] if tuple(path) in sizes else ["view"]
        if size := sizes.get(tuple(path)):
            remarks.append(f"about {counted(size, 'row')}")
        tables.append(Listing(path[-1] if is_default else ".".join(path), typed, remarks))
    return tables


def _sqlalchemy(connection: Any) -> list[Listing]:
    sqlalchemy = sys.modules[_SQLALCHEMY]
    # Looking would begin a transaction, and the user's own `begin()` would then fail.
    is_idle = hasattr(connection, "in_transaction") and not connection.in_transaction()
    try:
        inspector = sqlalchemy.inspect(connection)
        views = set(inspector.get_view_names())
        columns = inspector.get_multi_columns(kind=sqlalchemy.engine.ObjectKind.ANY)
        keys, links = inspector.get_multi_pk_constraint(), inspector.get_multi_foreign_keys()
    finally:
        if is_idle:
            connection.rollback()
    tables = []
    for table in sorted(columns, key=lambda table: table[1]):
        key = keys.get(table, {}).get("constrained_columns", [])
        targets = [
            (column, link["referred_table"], target)
            for link in links.get(table, ())
            for column, target in zip(
                link["constrained_columns"], link["referred_columns"], strict=False
            )
        ]
        typed = [(each["name"], str(each["type"])) for each in columns[table]]
        tables.append(Listing(table[1], typed, _remarks(table[1] in views, key, targets)))
    return tables
