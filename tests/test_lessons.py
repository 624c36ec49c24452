"""Every script in models/ runs from any folder, opens as a notebook, and shows what its text claims."""

import math
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jupytext
import nbformat
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from brian_caputron import SpikeStream

ROOT = Path(__file__).parents[1]
LESSONS = sorted((ROOT / "models").glob("*.py"))
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
NO_TRACE_OF_THE_TONE = """
from brian_caputron import CaputronClassifier, SpikePatterns
X = SpikePatterns.from_recording(spikes.spike_trains(), onsets, window=(0 * ms, listening))
offline = CaputronClassifier(random_state=0).fit(X[:n_train], labels[:n_train])
assert correct[n_train:].mean() < 0.7 and offline.score(X[n_train:], labels[n_train:]) < 0.7
"""


def kernel(it):
    assert it.spikes.count[:].tolist() == [0, 1]
    for trace, arrivals in zip(it.potentials.v, it.spike_times, strict=True):
        assert trace == pytest.approx(sum(it.weight * it.kernel(it.potentials.t - t) for t in arrivals))


def receptive_fields(it):
    far, near, nearby = (it.favourite[it.petal == n].tolist() for n in range(3))
    assert (far[0], near[0], nearby[0]) == (1, 4, 5)
    assert len({*near} & {*nearby}) > len({*near} & {*far})


def tempotron(it):
    assert (it.patterns.counts() == 1).all()
    assert 0.35 < roc_auc_score(it.should_fire, it.traces[0].max(axis=1)) < 0.65
    assert [len(line.get_xdata()) for line in it.axs[0].lines] == [it.n_inputs] * 2
    assert it.mistakes[-1] == 0
    assert np.array_equal(it.traces[-1].max(axis=1) >= 1, it.should_fire)


def winner_take_all(it):
    free, competing = it.recordings[False][0], it.recordings[True][0]
    assert (free.spike_step[:] >= 0).all()
    assert (competing.spike_step[:] >= 0).tolist() == [True, False, False]
    assert (free.peak[:].argmax(), competing.peak[:].argmax()) == (2, 0)


def alpha(it):
    assert it.descent == pytest.approx(it.descent[0])
    for a, printed, authors in zip(it.alphas, it.factors["equation"], it.factors["authors"], strict=True):
        assert printed == pytest.approx(it.weights ** (1 - a) / math.gamma(2 - a))
        assert authors == pytest.approx(printed * math.gamma(1 - a) / math.gamma(a))


def iris(it):
    assert not {*it.train} & {*it.test}
    assert it.accuracy >= 0.9
    small_petals, large_petals = it.weights[:, 30:34].sum(axis=1), it.weights[:, 40:45].sum(axis=1)
    assert (small_petals.argmax(), large_petals.argmax()) == (0, 2)


def recurrent_readout(it):
    assert it.correct[it.n_train :].mean() >= 0.9
    ends = it.potentials.v.reshape(2, len(it.labels), -1)[:, :, -1]
    assert np.array_equal(ends.argmax(axis=0)[it.n_train :], it.learner.predictions[it.n_train :])
    assert it.labels[it.first : it.first + 4].sum() == 2


def triplet_synchrony(it):
    assert np.mean(it.units.predictions == it.labels[it.test]) >= 0.9


def delays(it):
    assert max(it.accuracy["spike counts"], it.accuracy["one peak"]) < 0.7 < 0.9 < it.accuracy["delay line"]
    moments = np.clip(it.heard // 50, 0, 7).astype(int)
    assert np.corrcoef(it.weights.ravel(), it.response[moments].T.ravel())[0, 1] > 0.5


def hidden_layer(it):
    assert it.accuracy["One layer"] < 0.6 < 0.93 < it.accuracy["Hidden layer"]


def counting(it):
    assert it.exact >= 0.95
    assert (it.spikes.t[:] / it.ms // it.length).tolist() == np.flatnonzero(
        it.contents[it.shown] == 0
    ).tolist()


def decoding(it):
    assert it.in_blocks > 0.9 > 0.6 > it.at_random
    assert "the spikes drift" in str(it.verdict)
    assert it.rate_code.count_accuracy + 0.05 < min(it.rate_code.accuracy, it.rate_code.window_accuracy)
    assert "timing of the spikes adds" not in it.rate_code.to_dict()["summary"]


def closed_loop(it):
    heard = SpikeStream(it.spikes, it.estimates.t[:], start=it.estimates.t[0])
    assert it.estimates.value[0] == pytest.approx(it.model.predict(heard), abs=1e-6)
    assert max(it.error, it.missed) < 8


def run_and_check(lesson):
    """In a process of its own, since a lesson sets Brian2's preferences and seed."""
    claims = globals()[lesson.stem[3:]]
    claims(SimpleNamespace(**runpy.run_path(str(lesson), run_name="__main__")))


@each_lesson
def test_opens_as_a_notebook_that_ends_with_something_to_try(lesson):
    notebook = jupytext.read(lesson)
    nbformat.validate(notebook)
    first, *middle, last = notebook.cells
    assert (first.cell_type, last.cell_type) == ("markdown", "markdown")
    assert first.source.startswith("# ")
    assert last.source.startswith("**Try this.**")
    code = [cell.source for cell in middle if cell.cell_type == "code"]
    assert len(code) >= 2
    for cell in code:
        compile(cell, lesson.name, "exec")
        assert "__file__" not in cell


@each_lesson
def test_is_in_the_teachers_guide_with_its_figure(lesson):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    assert f"(../models/{lesson.name})" in page
    assert f"(images/{lesson.stem}.png)" in page
    assert (ROOT / "docs" / "images" / f"{lesson.stem}.png").stat().st_size < 100_000


@pytest.mark.slow
@each_lesson
def test_shows_what_it_claims_from_another_folder_without_a_screen(lesson, tmp_path):
    command, headless = [sys.executable, "-P", __file__, lesson], {**os.environ, "MPLBACKEND": "agg"}
    done = subprocess.run(command, cwd=tmp_path, env=headless, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == [f"{lesson.stem}.png"]


@pytest.mark.slow
def test_without_recurrence_nothing_of_the_tone_is_left_to_read(tmp_path):
    source = (ROOT / "models" / "07_recurrent_readout.py").read_text(encoding="utf-8")
    script = source.replace("# The read-out.", "recurrent.w = 0\n#") + NO_TRACE_OF_THE_TONE
    headless = {**os.environ, "MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=headless, check=True)


if __name__ == "__main__":
    run_and_check(Path(sys.argv[1]))
