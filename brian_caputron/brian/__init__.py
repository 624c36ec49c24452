"""Building blocks for Brian2 scripts. The ``"brian2"`` back end is made of these same blocks."""

from brian_caputron.brian.inputs import EncoderGroup, PatternGroup
from brian_caputron.brian.layered.trained import TrainedNetwork
from brian_caputron.brian.moments import CumulantGroup, CumulantSynapses
from brian_caputron.brian.synapses import TempotronSynapses
from brian_caputron.brian.tempotron import TempotronGroup, WinnerTakeAll
from brian_caputron.brian.training.trainer import CaputronTrainer

__all__ = [
    "CaputronTrainer",
    "CumulantGroup",
    "CumulantSynapses",
    "EncoderGroup",
    "PatternGroup",
    "TempotronGroup",
    "TempotronSynapses",
    "TrainedNetwork",
    "WinnerTakeAll",
]
