"""Runs the lessons that are named, and keeps their figures here, small. ``make lesson-figures`` names all."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

IMAGES = Path(__file__).resolve().parent
WIDTH, COLOURS = 1000, 128

for lesson in map(Path.resolve, map(Path, sys.argv[1:])):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, lesson], cwd=folder, env={**os.environ, "MPLBACKEND": "agg"}, check=True
        )
        with Image.open(Path(folder, f"{lesson.stem}.png")) as drawn:
            figure = drawn.convert("RGB")
    figure.thumbnail((WIDTH, WIDTH))
    figure.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(IMAGES / f"{lesson.stem}.png", optimize=True)
