"""A NIR graph run from the equations of its nodes alone. A spike is a pulse of unit area at a step's time."""

from graphlib import TopologicalSorter

import nir
import numpy as np
from scipy.linalg import expm
from scipy.signal import correlate


def run_graph(graph, spikes, dt):
    """Each node's output, of shape (steps, …), for one sample's input ``spikes`` of shape (steps, inputs)."""
    nodes, edges = graph.nodes, graph.edges
    loops = {pre: post for pre, post in edges if (post, pre) in edges and isinstance(nodes[post], nir.Linear)}
    chain = [name for name in nodes if name not in loops.values()]
    sources = {name: [pre for pre in chain if (pre, name) in edges] for name in chain}
    outputs = {}
    for name in TopologicalSorter(sources).static_order():
        arriving = sum(outputs[source] for source in sources[name]) if sources[name] else spikes
        if isinstance(nodes[name], nir.CubaLIF | nir.CubaLI):
            steady = sum(getattr(nodes[source], "bias", 0) for source in sources[name])
            outputs[name] = _integrate(nodes[name], arriving, steady, nodes.get(loops.get(name)), dt)
        else:
            outputs[name] = _apply(nodes[name], arriving, dt)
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
            maps = [correlate(x, weight[None], "valid", "direct") for weight in node.weight]
            return (
                np.concatenate(maps, axis=1)[:, :, :: node.stride[0], :: node.stride[1]]
                + node.bias[:, None, None]
            )
    raise TypeError(node)


def _integrate(node, arriving, steady, loop, dt):
    """τs·dI/dt = −I + w_in·S and τm·dv/dt = v_leak − v + r·I, solved exactly from step to step.

    The ``steady`` part of what arrives, a bias of the synapses, is a constant S. The rest is pulses.
    """
    steady = (np.zeros(node.r.shape).T + steady).T
    system = np.zeros((*node.r.shape, 3, 3))  # of I, v and the constant 1
    system[..., 0, 0], system[..., 0, 2] = -1 / node.tau_syn, node.w_in * steady / node.tau_syn
    system[..., 1, :] = np.stack([node.r, -np.ones_like(node.r), node.v_leak], -1) / node.tau_mem[..., None]
    one_step, state, outputs = expm(system * dt), np.zeros((*node.r.shape, 3)), []
    state[..., 2] = 1
    for pulse in arriving - steady:
        outputs.append(state[..., 1].copy())
        if isinstance(node, nir.CubaLIF):
            outputs[-1] = 1.0 * (outputs[-1] > node.v_threshold)
            state[..., 1] = np.where(outputs[-1], node.v_reset, state[..., 1])
        state[..., 0] += node.w_in / node.tau_syn * (pulse + (loop.weight @ outputs[-1] if loop else 0))
        state = np.einsum("...ij,...j->...i", one_step, state)
    return np.array(outputs)
