"""A recording of the explorer, which needs no screen."""

from collections.abc import Callable
from functools import partial
from io import BytesIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from brian_caputron.core.progress import Progress
from brian_caputron.plots.explorer.practice import Practice
from brian_caputron.plots.explorer.window import SIZE, Explorer
from brian_caputron.plots.style import COLOURS

DPI = 80
FRAME_MS = 900
LAST_FRAME_MS = 2500
UPDATES, EPOCHS = 6, 3


def record_gif(practice: Practice, progress: Progress) -> bytes:
    """Move the sliders for α and τs and back, step through the first updates, then through a few epochs."""
    canvas = FigureCanvasAgg(Figure(figsize=SIZE, dpi=DPI))
    explorer = Explorer(practice, canvas.figure)
    alpha, tau_s = explorer.alpha, explorer.tau_s
    moves: list[tuple[str | None, Callable[[], None]]] = [
        (None, partial(alpha.set_val, 0.2)),
        (None, alpha.reset),
        (None, partial(tau_s.set_value, tau_s.start / 2)),
        (None, tau_s.reset),
        *[("Next update", partial(explorer.take, practice.step_to_update))] * UPDATES,
        *[("One epoch", partial(explorer.take, practice.step_epoch))] * EPOCHS,
    ]
    frames = [_picture(canvas)]  # without a window, every change is drawn at once
    for done, (pressed, move) in enumerate(moves, 1):
        for name, button in explorer.buttons.items():
            button.ax.set_facecolor(COLOURS[5] if name == pressed else button.color)
        move()
        frames.append(_picture(canvas))
        progress(done, len(moves))
    # With one palette for all frames, the file holds only the pixels that change.
    strip = Image.fromarray(np.concatenate(frames)).quantize(255, Image.Quantize.MEDIANCUT)
    height = strip.height // len(frames)
    first, *rest = (strip.crop((0, top, strip.width, top + height)) for top in range(0, strip.height, height))
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    file = BytesIO()
    first.save(file, format="GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _picture(canvas: FigureCanvasAgg) -> np.ndarray:
    return np.array(canvas.buffer_rgba())[:, :, :3]
