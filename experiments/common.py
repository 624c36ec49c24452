"""What the benchmarks of the classifier share: their flags, their data and the form of their reports."""

import argparse
import platform
import time
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

from brian_caputron.datasets import Dataset, load_dataset, read_idx, read_uci

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's package dataset-fashion-mnist
MACHINE = f"Python {platform.python_version()} on an {platform.machine()} processor ({get_host_cpu_name()})"


def parse_arguments(description, **folders):
    """``folders`` gives a default and a help text for each further flag."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="a small version, which needs --out")
    parser.add_argument("--out", type=Path, help="folder for the results (default: experiments/results)")
    for name, (default, text) in folders.items():
        parser.add_argument(f"--{name}", type=Path, default=default, required=default is None, help=text)
    arguments = parser.parse_args()
    if arguments.quick and arguments.out is None:
        parser.error("--quick needs --out, so that it does not replace the full results")
    arguments.out = arguments.out or Path(__file__).parent / "results"
    arguments.out.mkdir(parents=True, exist_ok=True)
    return arguments


def six_tables(folder):
    """``folder`` holds ``ionosphere.data``, as UCI publishes it."""
    from sklearn.datasets import load_breast_cancer, load_wine

    tables = {name.title(): load_dataset(name) for name in ("iris", "liver", "sonar")}
    return {name: (table.X, table.y) for name, table in tables.items()} | {
        "Wine": load_wine(return_X_y=True),
        "WDBC": load_breast_cancer(return_X_y=True),
        "Ionosphere": read_uci(folder / "ionosphere.data"),
    }


def fashion_mnist(folder):
    train, test = (
        (read_idx(folder / f"{part}-images-idx3-ubyte.gz"), read_idx(folder / f"{part}-labels-idx1-ubyte.gz"))
        for part in ("train", "t10k")
    )
    return Dataset("fashion", *train, test=test)


def shortened(images, quick):
    if not quick:
        return images
    return Dataset(images.name, images.X[:1800], images.y[:1800], tuple(part[:400] for part in images.test))


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def write_report(path, *paragraphs):
    path.write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    print(path.read_text(encoding="utf-8"))
