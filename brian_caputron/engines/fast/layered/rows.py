"""Sums and products of one row of a layer's width, which is a multiple of 16.

Most rows are a few vectors long, and a loop over so few costs more than they do. So a row is taken in pieces
of 64, and then of 32 and 16.
"""

from typing import Any

from brian_caputron.core.compiled import inlined
from brian_caputron.engines.fast.lanes import folded, load, store
from brian_caputron.engines.fast.layered.layout import BLOCK

_DOUBLE, _QUADRUPLE = 2 * BLOCK, 4 * BLOCK


@inlined
def add_row(target: Any, at: int, source: Any, start: int, width: int, factor: float) -> None:
    j = 0
    while j + 64 <= width:
        store(target, at + j, load(_QUADRUPLE, target, at + j) + load(_QUADRUPLE, source, start + j) * factor)
        j += 64
    if width & 32:
        store(target, at + j, load(_DOUBLE, target, at + j) + load(_DOUBLE, source, start + j) * factor)
        j += 32
    if width & 16:
        store(target, at + j, load(BLOCK, target, at + j) + load(BLOCK, source, start + j) * factor)


@inlined
def row_products(total: Any, left: Any, at: int, right: Any, start: int, width: int) -> Any:
    """``total``, plus the products of two rows. The sum of its lanes is their dot product."""
    j = 0
    while j + 64 <= width:
        total = total + folded(total, load(_QUADRUPLE, left, at + j) * load(_QUADRUPLE, right, start + j))
        j += 64
    if width & 32:
        total = total + folded(total, load(_DOUBLE, left, at + j) * load(_DOUBLE, right, start + j))
        j += 32
    if width & 16:
        total = total + load(BLOCK, left, at + j) * load(BLOCK, right, start + j)
    return total
