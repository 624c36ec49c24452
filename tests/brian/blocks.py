"""Small pieces of Brian2 scripts."""

from brian2 import ms

from brian_caputron.brian import TempotronSynapses

DT = 1 * ms


def connected(source, target, weights, p=1.0, **options):
    synapses = TempotronSynapses(source, target, **options)
    synapses.connect(p=p)
    synapses.w = weights
    return synapses
