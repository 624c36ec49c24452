"""Figures. Each ``plot_`` function draws into the ``ax`` it is given, or a new one, and returns it."""

from brian_caputron.plots.counting import plot_detections
from brian_caputron.plots.cumulants import plot_gain, plot_orders
from brian_caputron.plots.decoding import decoding_figure
from brian_caputron.plots.fields import plot_fields
from brian_caputron.plots.kernel import plot_kernel
from brian_caputron.plots.screen import show_or_save
from brian_caputron.plots.search import plot_search
from brian_caputron.plots.style import COLOURS
from brian_caputron.plots.training import plot_confusion, plot_learning_curve, plot_script
from brian_caputron.plots.trial import plot_raster, plot_trial
from brian_caputron.plots.weights import plot_weights

__all__ = [
    "COLOURS",
    "decoding_figure",
    "plot_confusion",
    "plot_detections",
    "plot_fields",
    "plot_gain",
    "plot_kernel",
    "plot_learning_curve",
    "plot_orders",
    "plot_raster",
    "plot_script",
    "plot_search",
    "plot_trial",
    "plot_weights",
    "show_or_save",
]
