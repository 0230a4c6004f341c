from itertools import product

import pytest

from edgeleaf.spreadsheet import as_text, from_text


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-leaf", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1"])
def test_a_formula_becomes_text(cell):
    assert as_text(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["", "rust", "007", "NA", "a=b", "'quoted'", "leaves/-1.jpg"])
def test_other_cells_are_left_alone(cell):
    assert as_text(cell) == from_text(cell) == cell


def test_every_cell_comes_back_as_it_was():
    for letters in product(["'", "=", " ", "\t", "a", ""], repeat=4):
        cell = "".join(letters)
        assert from_text(as_text(cell)) == cell
