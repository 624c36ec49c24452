"""The fast engine with a planted fault."""

from dataclasses import replace

import numpy as np

from brian_caputron.engines.fast.engine import FastEngine


class Faulty(FastEngine):
    """``layer`` gives the changes to the layer at ``position``, and ``rule`` holds those to the rule."""

    def __init__(self, layer=lambda _: {}, position=0, rule=None, importance=1, encoded=lambda own: own):
        super().__init__(precision=np.float64)
        self.layer, self.position, self.rule = layer, position, rule or {}
        self.importance, self.encoded = importance, encoded

    def changed(self, network):
        layers = list(network.layers)
        layers[self.position] = replace(layers[self.position], **self.layer(layers[self.position]))
        return replace(network, layers=tuple(layers))

    def encode(self, inputs, grid):
        raster = super().encode(inputs, grid)
        return raster if raster is inputs else self.encoded(raster)

    def run(self, network, *rest):
        return super().run(self.changed(network), *rest)

    def train(self, plastic, rule, schedule, on_lessons):
        plastic.network = self.changed(plastic.network)
        schedule = [replace(one, importance=self.importance * one.importance) for one in schedule]
        super().train(plastic, replace(rule, **self.rule), schedule, on_lessons)
