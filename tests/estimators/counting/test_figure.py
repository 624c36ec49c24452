import pytest
from matplotlib.figure import Figure

from brian_caputron import CaputronClassifier
from brian_caputron.errors import InputTypeError
from brian_caputron.plots import plot_detections


def test_the_marks_are_the_detections(small, counter):
    X = small[0]
    ax = plot_detections(counter, X, sample=1, ax=Figure().subplots())
    outputs, times = counter.detect(X)[1]
    marks = [line.get_xdata().tolist() for line in ax.lines if line.get_marker() == "v"]
    assert marks == [times[outputs == n].tolist() for n in range(2)]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "threshold",
        "output 0: 0 spikes",
        "output 1: 1 spike",
    ]
    with pytest.raises(InputTypeError, match="plot_trial"):
        plot_detections(CaputronClassifier(), X)
