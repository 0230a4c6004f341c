"""The `--format` of the commands that print one report."""

from enum import StrEnum


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
