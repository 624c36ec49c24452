"""The paper's four data sets, from a local folder or else downloaded once."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from brian_caputron.core.checks import check_choice
from brian_caputron.datasets.dataset import Dataset
from brian_caputron.datasets.formats import read_idx, read_uci
from brian_caputron.errors import FileError, InputError, file_errors

FOLDER_VARIABLE = "BRIAN_CAPUTRON_DATA"
NAMES = ("iris", "liver", "sonar", "mnist")
UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
MNIST = "https://ossci-datasets.s3.amazonaws.com/mnist"


@dataclass(frozen=True)
class Source:
    folder: str
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


SOURCES = {
    "liver": Source(
        "uci",
        f"{UCI}/liver-disorders/bupa.data",
        "a166a3e7a6f4dc41aaaedc59a107e57d8adcaeb8821f0873d756982f1ea74c92",
    ),
    "sonar": Source(
        "uci",
        f"{UCI}/undocumented/connectionist-bench/sonar/sonar.all-data",
        "e90434cdbf00fcf93ffa911fe447ae25606979658e60f1d32e155c3b5240234d",
    ),
    "train-images": Source(
        "mnist",
        f"{MNIST}/train-images-idx3-ubyte.gz",
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    ),
    "train-labels": Source(
        "mnist",
        f"{MNIST}/train-labels-idx1-ubyte.gz",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    ),
    "t10k-images": Source(
        "mnist",
        f"{MNIST}/t10k-images-idx3-ubyte.gz",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    ),
    "t10k-labels": Source(
        "mnist",
        f"{MNIST}/t10k-labels-idx1-ubyte.gz",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
}
LIVER_NOTE = "Liver's label, as in the paper, is the file's train/test selector; it is not a diagnosis."


def load_dataset(name: str) -> Dataset:
    """The paper's ``"iris"``, ``"liver"``, ``"sonar"`` or ``"mnist"`` (rows of 784 pixels from 0 to 255).

    The result has the rows ``X``, the labels ``y``, and ``test``: the published test rows and their labels,
    or None. Iris comes with scikit-learn. The others are read from the folder that ``BRIAN_CAPUTRON_DATA``
    names, or else downloaded once.

    >>> iris = load_dataset("iris")
    >>> iris.X.shape, str(iris.y[0]), iris.test
    ((150, 4), 'setosa', None)
    """
    name = check_choice("The data set", str(name).lower(), NAMES)
    if name == "iris":
        from sklearn.datasets import load_iris

        iris = load_iris()
        return Dataset(name, iris.data, iris.target_names[iris.target])
    if name == "mnist":
        train, test = (
            (read_idx(locate(SOURCES[f"{part}-images"])), read_idx(locate(SOURCES[f"{part}-labels"])))
            for part in ("train", "t10k")
        )
        return Dataset(name, *train, test=test)
    return Dataset(name, *read_uci(locate(SOURCES[name])), notes=(LIVER_NOTE,) if name == "liver" else ())


def locate(source: Source) -> Path:
    """The file in the user's data folder, or else a download in the cache. Each is checked by its hash."""
    folder = os.environ.get(FOLDER_VARIABLE)
    own = Path(folder).expanduser() / source.folder / source.name if folder else None
    if own is not None and own.is_file():
        with file_errors():
            found = pooch.file_hash(str(own))
        if found != source.sha256:
            raise InputError(f"{own} is not the published file: its hash differs. Get it from {source.url}.")
        return own
    cache = Path(pooch.os_cache("brian-caputron")) / source.folder
    try:
        return Path(pooch.retrieve(source.url, f"sha256:{source.sha256}", source.name, cache))
    except (OSError, ValueError) as error:
        cause = "it is not the expected file" if "SHA256" in str(error) else type(error).__name__
        place = (
            own or f"{cache / source.name}, or in {source.folder}/ of a folder that {FOLDER_VARIABLE} names"
        )
        raise FileError(f"Could not download {source.url} ({cause}). Put that file at {place}.") from error
