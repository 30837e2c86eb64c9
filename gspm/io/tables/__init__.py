"""The one reader of tables: monitoring records, inventories and gauges."""

from gspm.io.tables.options import TableOptions
from gspm.io.tables.reader import read_table
from gspm.io.tables.table import Table

__all__ = ["Table", "TableOptions", "read_table"]
