"""What the figures of ``decode`` and ``decode_signal`` share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from brian_caputron.errors import InputError
from brian_caputron.plots.style import COLOURS, plain

UNITS_RANKED = 10


def panels_among(known: Sequence[str], panels: Sequence[str], hint: str = "") -> list[str]:
    names = list(dict.fromkeys([panels] if isinstance(panels, str) else panels))
    if not names or not set(names) <= set(known):
        raise InputError(f"The panels must be among {', '.join(known)}{hint}, not {names!r:.80}.")
    return names


def draw_ranks(importance: NDArray[np.float64], names: Sequence[str], ax: Axes) -> NDArray[np.intp]:
    """A bar for each of the units that matter most. Returns those, from the top down."""
    units = np.argsort(-importance, kind="stable")[:UNITS_RANKED]
    ax.barh(range(len(units)), importance[units], color=COLOURS[5])
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_yticks(range(len(units)), [plain(names[unit], 14) for unit in units])
    ax.set(ylabel="Unit", ylim=(max(len(units), 4) - 0.4, -0.6))
    ax.xaxis.set_major_locator(MaxNLocator(4))
    return units
