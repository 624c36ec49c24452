"""A regressor's estimate as a group: the mean of its places under the softmax of the outputs' potentials."""

from typing import Any

import numpy as np
from brian2 import Group, NeuronGroup, Synapses

from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup
from brian_caputron.engines.brian.order import require_order
from brian_caputron.learning.places import Places

ESTIMATE = """
value : 1
highest : 1
total : 1
sum_along : 1
sum_across : 1
origin : 1 (constant)
scale : 1 (constant)
wraps : 1 (constant)
"""
# No spike of a step changes its potentials, so they are known before it begins. Brian2 can sum but take no
# maximum: 50·log(highest) is a little above the highest potential, and keeps the shares from overflowing.
WEIGH = """
along : 1 (constant)
across : 1 (constant)
coming = slow_pre*exp(-dt/tau_m_pre) - fast_pre*exp(-dt/tau_s_pre) + bias_pre : 1
share = exp(coming - 50*log(highest_post)) : 1
highest_post = exp(coming/50) : 1 (summed)
total_post = share : 1 (summed)
sum_along_post = share*along : 1 (summed)
sum_across_post = share*across : 1 (summed)
"""
READ = f"""
mean_along = sum_along/total
slope = sum_across/total/(mean_along + 1e-300*int(mean_along == 0))
angle = (arctan(slope) + {np.pi!r}*int(mean_along < 0)) % {2 * np.pi!r}
value = origin + scale*(wraps*angle + (1 - wraps)*mean_along)
"""


class _OwnNames(Group):
    def resolve_all(
        self, identifiers: Any, run_namespace: Any, user_identifiers: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """Spare the user Brian2's warning when their script has a ``value`` or a ``scale`` of its own."""
        return super().resolve_all(identifiers, run_namespace, set(), *args, **kwargs)


class _Weighing(_OwnNames, Synapses):
    pass


class EstimateGroup(_OwnNames, NeuronGroup):
    """One neuron for each column of y. Its ``value`` is set before all else in each step of the ``outputs``.

    Its ``synapses`` must join the same network.
    """

    def __init__(self, outputs: TempotronGroup, places: Places) -> None:
        space, options = places.space, {"clock": outputs.clock, "namespace": {}, "dtype": np.float64}
        columns, wraps = len(space.periods), space.periods > 0
        super().__init__(columns, ESTIMATE, name="estimate*", **options)
        self.origin, self.scale, self.wraps = space.origins, space.scales, 1.0 * wraps
        weighing = _Weighing(
            outputs, self, outputs.with_time_scales(WEIGH, "_pre"), name="onto_estimate*", **options
        )
        place, column = np.indices((len(outputs), columns)).reshape(2, -1)
        weighing.connect(i=place, j=column)
        across = np.zeros((len(outputs), columns))
        across[:, wraps] = places.centres[:, columns:]
        weighing.along, weighing.across = places.centres[:, :columns].ravel(), across.ravel()
        for name, updater in weighing.summed_updaters.items():
            updater.when, updater.order = "before_start", -3 if name.startswith("highest") else -2
        self._reader = self.run_regularly(READ, when="before_start", order=-1, name=f"{self.name}_read")
        self.add_attribute("synapses")
        self.synapses, self._decay = weighing, outputs.state_updater

    def before_run(self, run_namespace: Any = None) -> None:
        require_order(self._reader, self._decay)
        super().before_run(run_namespace)
