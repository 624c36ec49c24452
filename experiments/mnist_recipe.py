"""The recipe of docs/networks.md for MNIST, run as it stands there.

    python experiments/mnist_recipe.py

Writes results/mnist_recipe.md in under ten minutes on two cores.
"""

import re
import time
from pathlib import Path

import numpy as np
from common import MACHINE, parse_arguments, write_report
from networks import split

PAGE = Path(__file__).parents[1] / "docs" / "networks.md"


def documented():
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    names = {"np": np}
    exec("from brian_caputron import *\n" + next(own for own in blocks if "def train_pair" in own), names)
    return names["train_pair"], names["predict_pair"]


def main():
    arguments = parse_arguments(__doc__)
    (train_pair, predict_pair), (X, y, X_test, y_test) = documented(), split("mnist", arguments)
    started, worked = time.perf_counter(), time.process_time()
    pair = train_pair(X, y, 1, 1) if arguments.quick else train_pair(X, y)
    took, worked = time.perf_counter() - started, time.process_time() - worked
    alone = " and ".join(f"{model.score(X_test, y_test):.2%}" for model in pair)
    write_report(
        arguments.out / "mnist_recipe.md",
        "# A long recipe for MNIST",
        f"Written by `python experiments/mnist_recipe.py`, with {MACHINE}. It runs "
        "[the manual's recipe](../../docs/networks.md#near-995-on-mnist) once; the recipe was not tuned.",
        f"The pair gets **{np.mean(predict_pair(pair, X_test) == y_test):.2%}** of the test images right, "
        f"and its networks {alone} alone. Warping and training took {worked:.0f} s of the processor's time "
        f"on two threads, and {took:.0f} s by the clock.",
    )


if __name__ == "__main__":
    main()
