"""Building blocks for Brian2 scripts. The ``"brian2"`` back end is made of these same blocks."""

from brian_caputron.brian.learning import LearningNetwork
from brian_caputron.brian.moments import CumulantGroup, CumulantSynapses
from brian_caputron.brian.trained import TrainedNetwork
from brian_caputron.brian.training.trainer import CaputronTrainer
from brian_caputron.engines.brian.blocks.inputs import EncoderGroup, PatternGroup
from brian_caputron.engines.brian.blocks.synapses import TempotronSynapses
from brian_caputron.engines.brian.blocks.tempotron import TempotronGroup, WinnerTakeAll

__all__ = [
    "CaputronTrainer",
    "CumulantGroup",
    "CumulantSynapses",
    "EncoderGroup",
    "LearningNetwork",
    "PatternGroup",
    "TempotronGroup",
    "TempotronSynapses",
    "TrainedNetwork",
    "WinnerTakeAll",
]
