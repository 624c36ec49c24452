"""Six sets of spike trains from their published files, and the decoder to beat on them.

The files are in the folder ``spikes`` of ``$BRIAN_CAPUTRON_DATA``. results/recordings.md credits them.
"""

import io
import os
import warnings
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat, wavfile
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from brian_caputron import SpikePatterns

FEWEST_TEST_SAMPLES, MOST_FEATURES = 300, 12_000


def published(name):
    return Path(
        os.environ.get("BRIAN_CAPUTRON_DATA", Path(__file__).parents[2] / "shared/data"), "spikes", name
    )


def members(archive, suffix):
    with zipfile.ZipFile(published(archive)) as files:
        names = sorted(name for name in files.namelist() if name.endswith(suffix))
        return {Path(name).stem: io.BytesIO(files.read(name)) for name in names}


def it_cortex():
    """Units were recorded apart, so the k-th trial of each object and position is joined across them."""
    files = members("Zhang_Desimone_7object.zip", ".mat")
    units = [loadmat(file, simplify_cells=True) for file in files.values()]
    shown = [(unit["raster_data"], unit["raster_labels"]["combined_ID_position"]) for unit in units]
    events, labels = [], []
    for condition in sorted(set(shown[0][1])):
        rasters = np.array([raster[conditions == condition, 500:][:19] for raster, conditions in shown])
        events += [np.nonzero(trial) for trial in rasters.swapaxes(0, 1)]
        labels += [condition.split("_")[0]] * 19
    return events, labels, len(units), None


def auditory_cortex():
    """Each of 500 bins of 1 ms holds the number of the cell that fired, or 0."""
    table = pd.read_csv(published("D_E_I.csv.gz"))
    bins = table[[str(n) for n in range(500)]].to_numpy(int)
    cells = np.unique(bins[bins > 0])
    events = [(np.searchsorted(cells, row[row > 0]), np.flatnonzero(row)) for row in bins]
    return events, table.sound_ID, len(cells), (table.role == "test").to_numpy()


def touch():
    """39 taxels with two polarities, in bins of 20 ms."""
    with zipfile.ZipFile(published("Ev-Objects.zip")) as files:  # names repeat between its folders
        names = sorted(name for name in files.namelist() if name.endswith(".npy"))
        events = [np.nonzero(np.load(io.BytesIO(files.read(name))).reshape(78, -1)) for name in names]
    labels = [int(Path(name).stem.split("label_")[1].split("_")[0]) for name in names]
    return [(units, 20.0 * bins) for units, bins in events], labels, 78, None


def spoken_digits():
    """Real audio through an untuned cochlea: 64 gammatone filters, each into an integrate-and-fire neuron."""
    erb = np.geomspace(100 * 0.00437 + 1, 3800 * 0.00437 + 1, 64)
    radii = np.exp(-2 * np.pi * 1.019 * 24.7 * erb / 8000)
    poles = radii * np.exp(2j * np.pi * (erb - 1) / 0.00437 / 8000)
    filters = [([(1 - radius) ** 4], np.poly([pole] * 4)) for radius, pole in zip(radii, poles, strict=True)]
    files, events = members("fsdd_recordings.zip", ".wav"), []
    for file in files.values():
        sound = wavfile.read(file)[1][:8000].astype(float)
        sound = lfilter([1, -0.95], 1, sound[: len(sound) // 8 * 8])
        energy = np.abs([lfilter(*each, sound) for each in filters]).reshape(64, -1, 8).mean(axis=2)
        drive = 0.25 * np.maximum(np.sqrt(energy / energy.max()) - 0.1, 0)
        events.append(np.nonzero(np.diff(np.floor(drive.cumsum(axis=1)), prepend=0)))
    names = [name.split("_") for name in files]
    return events, [int(digit) for digit, _, _ in names], 64, np.array([int(name[2]) < 5 for name in names])


def yin_yang():
    """Four coordinates as one spike each, and a fifth input that always fires at 9 ms."""
    arrays = {name: np.load(file) for name, file in members("yin_yang.zip", ".npy").items()}
    points = np.vstack([arrays["train_samples"], arrays["test_samples"]])
    labels = np.r_[arrays["train_labels"], arrays["test_labels"]].astype(int)
    events = [(np.arange(5), np.r_[1.5 + 18.5 * point, 9]) for point in points]
    return events, labels, 5, np.arange(len(points)) >= len(arrays["train_labels"])


def braille():
    """12 taxels in bins of 5 ms. The ten published splits overlap, so each sample is taken once."""
    samples = {}
    for file in members("braille.zip", ".pt").values():
        with zipfile.ZipFile(file) as tensors:
            rasters = np.frombuffer(tensors.read("archive/data/0"), "<f4").reshape(-1, 256, 12)
            letters = np.frombuffer(tensors.read("archive/data/1"), "<i8")
        for raster, letter in zip(rasters, letters, strict=True):
            samples[raster.tobytes()] = np.nonzero(raster.T), letter
    events, labels = zip(*samples.values(), strict=True)
    return [(units, 5.0 * bins) for units, bins in events], labels, 12, None


SETS = {read.__name__: read for read in (it_cortex, auditory_cortex, touch, spoken_digits, braille, yin_yang)}


@cache
def patterns(name):
    """``SpikePatterns``, labels, and folds: the published split if it tests enough, or else five."""
    events, labels, n_inputs, is_test = SETS[name]()
    X, y = SpikePatterns.from_events(events, n_inputs), np.asarray(labels)
    if is_test is not None and is_test.sum() >= FEWEST_TEST_SAMPLES:
        return X, y, [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
    return X, y, list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))


def binned(X, bins):
    edges = [np.arange(X.n_inputs + 1), np.linspace(0, X.duration, bins + 1)]
    return np.array([np.histogram2d(units, times, edges)[0].ravel() for units, times in X])


def careful_analyst(X, y, folds):
    """Accuracy in %, from the square roots of smoothed counts.

    The smoothing, the number of features and the classifier are chosen within each fold's training samples.
    """
    counts = binned(X, 128).reshape(len(y), X.n_inputs, 128).astype(np.float32)
    options = []
    for width in (own for own in (2, 6, 16, 64) if X.n_inputs * 128 / own < MOST_FEATURES):
        features = np.sqrt(gaussian_filter1d(counts, width)[:, :, width // 2 :: width]).reshape(len(y), -1)
        for kept in sorted({min(500, features.shape[1]), features.shape[1]}):
            classifiers = *(LogisticRegression(C=C, max_iter=60) for C in (0.1, 2)), SVC(C=10)
            options += [(features, make_pipeline(SelectKBest(k=kept), own)) for own in classifiers]
    inner, scores = StratifiedShuffleSplit(2, test_size=0.25, random_state=0), []
    with warnings.catch_warnings(action="ignore"):  # of constant features, and of the few iterations
        for train, test in folds:
            tried = [cross_val_score(model, own[train], y[train], cv=inner).mean() for own, model in options]
            features, model = options[np.argmax(tried)]
            scores.append(model.fit(features[train], y[train]).score(features[test], y[test]))
    return 100 * np.mean(scores)
