"""The orders and the sizes that the cumulant models accept."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from brian_caputron.errors import InputError

Orders = tuple[int, ...]

MAX_ORDER = 4
MAX_VALUE = 1e30  # keeps fourth powers far from overflow
MAX_BYTES = 4 * 2**30


def check_orders(orders: Any) -> Orders:
    """``orders`` as a sorted tuple."""
    listed = list(orders) if isinstance(orders, Iterable) else []
    known = all(
        isinstance(order, Integral) and not isinstance(order, bool) and 1 <= int(order) <= MAX_ORDER
        for order in listed
    )
    if not (listed and known and len(set(listed)) == len(listed)):
        raise InputError(
            f"orders must list different numbers from 1 to {MAX_ORDER}, such as (1, 2, 3) or (2,), "
            f"not {orders!r}."
        )
    return tuple(sorted(map(int, listed)))


def check_memory(size: int, what: str, remedy: str) -> None:
    """Refuse ``size`` bytes before they are allocated."""
    if size > MAX_BYTES:
        raise InputError(
            f"{what} would take {size / 2**30:,.1f} GiB of memory; the limit is {MAX_BYTES >> 30} GiB. "
            + remedy
        )
