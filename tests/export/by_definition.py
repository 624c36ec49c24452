"""A NIR graph run from the equations of its nodes alone. A spike is a pulse of unit area at a step's time."""

from graphlib import TopologicalSorter

import nir
import numpy as np
from scipy.linalg import expm
from scipy.signal import correlate


def run_graph(graph, spikes, dt):
    """Each node's output, of shape (steps, …), for one sample's input ``spikes`` of shape (steps, inputs)."""
    sources = {name: [pre for pre, post in graph.edges if post == name] for name in graph.nodes}
    outputs = {}
    for name in TopologicalSorter(sources).static_order():
        arriving = sum(outputs[source] for source in sources[name]) if sources[name] else spikes
        outputs[name] = _apply(graph.nodes[name], arriving, dt)
    return outputs


def _apply(node, x, dt):
    match node:
        case nir.Input() | nir.Output() | nir.Flatten():
            return x.reshape(len(x), *node.output_type["output"])
        case nir.Linear() | nir.Affine():
            return x @ node.weight.T + getattr(node, "bias", 0)
        case nir.Delay():
            (steps,) = np.unique(np.rint(node.delay / dt).astype(int))
            return np.concatenate([np.zeros((steps, x.shape[1])), x])[: len(x)]
        case nir.Conv2d():
            assert not node.bias.any()
            maps = [correlate(x, weight[None], "valid", "direct") for weight in node.weight]
            return np.concatenate(maps, axis=1)[:, :, :: node.stride[0], :: node.stride[1]]
    return _integrate(node, x, dt)


def _integrate(node, pulses, dt):
    """τs·dI/dt = −I + w_in·S and τm·dv/dt = v_leak − v + r·I, solved exactly from step to step."""
    (tau_s,), (tau_m,), (r,) = map(np.unique, (node.tau_syn, node.tau_mem, node.r))
    assert not node.v_leak.any()
    one_step = expm(np.array([[-1 / tau_s, 0], [r / tau_m, -1 / tau_m]]) * dt)
    state, outputs = np.zeros((2, *pulses.shape[1:])), []
    for pulse in pulses:
        state = np.tensordot(one_step, state, 1)
        state[0] += node.w_in / tau_s * pulse
        if isinstance(node, nir.CubaLIF):
            outputs.append(1.0 * (state[1] > node.v_threshold))
            state[1] = np.where(outputs[-1], node.v_reset, state[1])
        else:
            outputs.append(state[1])
    return np.array(outputs)
