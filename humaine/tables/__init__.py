"""Files to frames, frames to files, and the matching of labels."""

from humaine.tables.groups import to_groups
from humaine.tables.labels import UNKNOWN, column_key, find_column, label_key, natural_key
from humaine.tables.numbers import to_numbers
from humaine.tables.read import file_hash, read_table
from humaine.tables.times import to_times
from humaine.tables.write import write_csv

__all__ = [
    "UNKNOWN",
    "column_key",
    "file_hash",
    "find_column",
    "label_key",
    "natural_key",
    "read_table",
    "to_groups",
    "to_numbers",
    "to_times",
    "write_csv",
]
