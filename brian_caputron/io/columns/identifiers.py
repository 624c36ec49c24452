"""Columns that name a row or a subject, and the groups of rows that share such a name."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from brian_caputron.intake.column_kinds import FEW_VALUES, ID_NAME, NUMBERING_NAME, SUBJECT_NAME
from brian_caputron.intake.notation import MISSING_TEXT, any_number, fold
from brian_caputron.intake.text_columns import CELLS_JUDGED, TextColumn
from brian_caputron.io.layout import Field

ROWS_COMPARED = 20_000


def names_subjects(name: str, column: TextColumn) -> bool:
    """By its name, unless the values deny it: Id may be a current, patient yes, and animal cat."""
    if not (ID_NAME.fullmatch(name) or SUBJECT_NAME.fullmatch(name)):
        return False
    texts = set(column.distinct()[1]) - MISSING_TEXT
    numbers = np.array([any_number(text)[0] for text in sorted(texts)[:CELLS_JUDGED]])
    if np.isfinite(numbers).all() and (numbers % 1).any():
        return False
    if ID_NAME.fullmatch(name) or (texts - {"0", "1"} and any(map(str.isdecimal, min(texts)))):
        return bool(texts)
    return len(texts) > (FEW_VALUES if fold(name) in ("animal", "subject") else 2)


def is_numbering(numbers: NDArray[np.float64], name: str, is_first: bool) -> bool:
    """Whether these whole numbers count the rows, or are their codes."""
    distinct = len(pd.unique(numbers))
    if distinct < 0.9 * len(numbers):
        return False
    is_count = distinct == len(numbers) == np.ptp(numbers) + 1 and (is_first or numbers.min() in (0, 1))
    if NUMBERING_NAME.fullmatch(name) or (is_count and (distinct >= 10 or (is_first and not name))):
        return True
    # Row names: long codes, or what is left of a count after rows were dropped
    is_rising, is_dense = (np.diff(numbers) > 0).all(), np.ptp(numbers) < 3 * distinct
    are_names = bool(is_rising or is_dense or np.median(numbers) >= 1e5)
    return is_first and not name and distinct >= 10 and are_names


def names_across_files(ids: pd.Categorical, name: str) -> bool:
    """For ids that come once each. Those that only count the rows start again in the next file."""
    texts = ids.categories
    counts_rows = all(text.isdecimal() and float(text) < 3 * len(ids) for text in texts)
    is_named_so = SUBJECT_NAME.fullmatch(name) or (ID_NAME.fullmatch(name) and not counts_rows)
    return bool(is_named_so) and len(texts) == ids.notna().sum()


def id_codes(ids: pd.Categorical) -> NDArray[np.intp]:
    """A row without an id has a code of its own."""
    codes = np.append(pd.factorize(_keys(ids))[0], -1)[ids.codes]
    return np.where(codes < 0, len(ids.categories) + np.arange(len(codes)), codes)


def are_among(ids: pd.Categorical, others: pd.Categorical) -> NDArray[np.bool_]:
    return np.append(_keys(ids).isin(_keys(others)), False)[ids.codes]


def _keys(ids: pd.Categorical) -> pd.Index:
    """The same for P7 and p7, or 7, 07 and 7.0."""
    return pd.Index(
        [re.sub(r"^0+(?=\d)|[.,]0+$", "", own.casefold()) for own in ids.categories], dtype=object
    )


def linked(columns: list[NDArray[np.intp]]) -> NDArray[np.intp]:
    """A group for each row. Rows that share a code in any column are in the same."""
    rows = np.tile(np.arange(len(columns[0])), len(columns))
    firsts = [first[own] for _, first, own in (np.unique(codes, True, True) for codes in columns)]
    links = coo_array((np.ones(len(rows), bool), (rows, np.concatenate(firsts))), (len(columns[0]),) * 2)
    return connected_components(links, directed=False)[1]


def gives_label_away(values: Any, classes: NDArray[np.intp]) -> bool:
    """Whether this column alone tells the class of practically every row."""
    step = len(classes) // ROWS_COMPARED + 1
    values, classes = values[::step], classes[::step]
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if len(classes) < 10:
        return False
    if 2 * len(distinct) <= len(classes):
        return _misfits(codes, classes) <= 0.02 * (len(classes) - np.bincount(classes).max())
    return isinstance(values, np.ndarray) and _changes(values, classes) < len(np.unique(classes))


def may_name_subjects(values: Any, field: Field, classes: NDArray[np.intp], groups: NDArray[np.intp]) -> bool:
    """Whether many codes each keep to one class, by no chance and by no order of the numbers.

    A code counts once in each of the ``groups``.
    """
    if field.kind != "category" and (field.kind != "number" or field.unit or (values % 1 > 0).any()):
        return False
    codes, distinct = pd.factorize(values[:ROWS_COMPARED], use_na_sentinel=False)
    rows = np.sort(np.unique(groups[:ROWS_COMPARED] * len(distinct) + codes, return_index=True)[1])
    if not gives_label_away(values[rows], classes[rows]):
        return False
    values, codes, classes = values[rows], codes[rows], classes[rows]
    is_called_so = SUBJECT_NAME.fullmatch(field.name) or NUMBERING_NAME.fullmatch(field.name)
    if len(distinct) <= max(len(np.unique(classes)), 0 if is_called_so else FEW_VALUES):
        return False
    by_chance = _misfits(codes, np.random.default_rng(0).permutation(classes))
    is_pure = by_chance >= 10 and _misfits(codes, classes) <= 0.02 * by_chance
    if field.kind == "category" or is_called_so or not is_pure:
        return is_pure
    are_in_runs = np.count_nonzero(np.diff(values)) < len(distinct) == np.ptp(values) + 1
    return bool(are_in_runs) or _changes(values, classes) > 3 * len(np.unique(classes))


def _misfits(codes: NDArray[np.intp], classes: NDArray[np.intp]) -> int:
    """The rows that are not of their code's commonest class."""
    pairs, counts = np.unique(codes * (classes.max() + 1) + classes, return_counts=True)
    commonest = np.zeros(codes.max() + 1, dtype=np.int64)
    np.maximum.at(commonest, pairs // (classes.max() + 1), counts)
    return len(codes) - int(commonest.sum())


def _changes(values: NDArray[np.float64], classes: NDArray[np.intp]) -> int:
    """How often the class changes as the values rise."""
    return int(np.count_nonzero(np.diff(classes[np.lexsort((np.arange(len(values)) % 2, values))])))
