"""Rows and columns of a table, as spreadsheets save it."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from edgeleaf.data.listing import plain_name
from edgeleaf.errors import UsageError

SEPARATORS = ",;\t|"
TITLE_ROWS = 20  # how far down the header may stand


class NoHeader(UsageError):
    """The file is text, but not the kind of table that was looked for."""


@dataclass
class Sheet:
    path: Path
    header: list[str]
    rows: list[list[str]]  # each as long as the header
    lines: list[int]  # where each row ends in the file

    def columns(self, names: frozenset[str]) -> list[int]:
        return [number for number, name in enumerate(self.header) if plain_name(name) in names]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]


def read_sheet(path: Path, is_header: Callable[[set[str]], bool], needs: str) -> Sheet:
    """The table below the first row whose plain names satisfy `is_header`. `needs` describes such a row."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. In the spreadsheet, save it as 'CSV UTF-8'.") from None
    for separator in SEPARATORS:
        rows = _rows(path, text, separator)
        try:
            for _, (_, header) in zip(range(TITLE_ROWS), rows, strict=False):
                if is_header(set(map(plain_name, header))):
                    break
            else:
                continue
        except UsageError:  # quotes make sense only with the right separator
            continue
        return _body(path, header, rows, separator)
    first_line = text.strip().partition("\n")[0].strip()[:100]
    raise NoHeader(f"{path} needs a header row with {needs}. It starts with {first_line!r}.")


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise UsageError(f"{path}, line {line + 1}: {error}. Check the quotation marks there.") from None


def _body(path: Path, header: list[str], rows: Iterator[tuple[int, list[str]]], separator: str) -> Sheet:
    sheet = Sheet(path, header, [], [])
    width = len(header)
    for line, cells in rows:
        if any(cells[width:]):
            raise UsageError(
                f"{path}, line {line}: {len(cells)} cells under {width} headings. "
                f"Put quotation marks around a cell that contains {separator!r}."
            )
        if cells != header:  # tables that were pasted together repeat it
            sheet.rows.append(cells[:width] + [""] * (width - len(cells)))
            sheet.lines.append(line)
    return sheet
