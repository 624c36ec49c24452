"""What all figures share."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LINE_STYLES = ("-", "--", ":", "-.")
GREY = "#777777"
SIGNED = "RdBu_r"  # ColorBrewer's blue to red, which is as safe


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def line_style(number: int) -> dict[str, Any]:
    """Colour first, then dashes, so that 28 lines all differ."""
    dashes, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": LINE_STYLES[dashes % len(LINE_STYLES)]}


def plain(text: Any, longest: int = 24) -> str:
    """A user's text, shortened, in a form that matplotlib does not take for mathematics."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def rows_of_text(ax: Axes, across: bool = False) -> int:
    """How many lines of small print fit along the height of ``ax``, or along its width."""
    pixels = ax.bbox.width if across else ax.bbox.height
    return max(1, int(pixels / ax.figure.dpi * 72 / 11))


def legend_beside(ax: Axes, handles: Sequence[Any], labels: Iterable[Any]) -> None:
    """A legend of users' labels, to the right of the axes."""
    place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    legend = ax.legend(handles, [" "] * len(handles), frameon=False, fontsize="small", **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(plain(label))  # set afterwards, as matplotlib before 3.10 drops a leading "_" label


def colour_bar(ax: Axes, image: Any, label: str, **options: Any) -> None:
    """The bar belongs to ``ax``, so it takes no room from other axes and goes when ``ax`` is cleared."""
    ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0, 0.025, 1)), label=label, **options)
