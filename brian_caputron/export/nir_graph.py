"""A fitted Caputron's output layer in the Neuromorphic Intermediate Representation."""

import json
from typing import Any

import numpy as np

from brian_caputron.classifier import CaputronClassifier
from brian_caputron.core.dynamics import THRESHOLD
from brian_caputron.errors import InputError

SNNTORCH_STEP = 1e-4  # seconds


def nir_graph(model: CaputronClassifier) -> Any:
    """Input → Linear → CubaLIF → Output, in seconds, for spikes that are pulses of unit area.

    CubaLIF answers such a spike with r·w_in/(τm − τs)·(exp(−t/τm) − exp(−t/τs)), so the kernel fixes only the
    product r·w_in. We take the one r that snnTorch accepts.
    """
    try:
        import nir
    except ImportError:
        raise InputError("NIR graphs need the nir package: pip install 'brian-caputron[nir]'.") from None

    outputs, inputs = model.weights_.shape
    tau_m, tau_s, each = model.kernel_.tau_m / 1000, model.kernel_.tau_s / 1000, np.ones(outputs)
    r = tau_m / SNNTORCH_STEP
    neurons = nir.CubaLIF(
        tau_syn=tau_s * each,
        tau_mem=tau_m * each,
        r=r * each,
        v_leak=0 * each,
        v_threshold=THRESHOLD * each,
        v_reset=0 * each,
        w_in=model.kernel_.v0 * (tau_m - tau_s) / r * each,
    )
    nodes = {
        "input": nir.Input(np.array([inputs])),
        "synapses": nir.Linear(model.weights_.copy()),
        "neurons": neurons,
        "output": nir.Output(np.array([outputs])),
    }
    metadata = {
        "classes": json.dumps([str(label) for label in model.classes_.tolist()]),
        "neurons_per_class": model.neurons_per_class_,
        "readout": model.readout,
        "dt": model.grid_.dt / 1000,
        "steps": model.grid_.steps,
    }
    edges = [("input", "synapses"), ("synapses", "neurons"), ("neurons", "output")]
    return nir.NIRGraph(nodes, edges, metadata=metadata)
