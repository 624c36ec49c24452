"""Gütig's (2016) task: short spike patterns that recur in a background of the same rate."""

from dataclasses import dataclass

import numpy as np

from brian_caputron import SpikePatterns

LATE = 20.0  # ms after a feature's end, within which a spike still finds it


@dataclass(frozen=True)
class EmbeddedFeatures:
    """``background`` ms of Poisson spikes, into which each feature is put a Poisson number of times.

    Each time, a feature's spikes are moved by a normal ``jitter`` (SD in ms), and the share ``lost`` of them
    gives way to spikes of random inputs, so that the rate says nothing.
    """

    inputs: int = 500
    rate: float = 5.0  # Hz
    features: int = 10
    length: float = 50.0  # ms
    background: float = 1000.0
    occurrences: float = 1.0
    jitter: float = 0.0
    lost: float = 0.0

    def draw(self, samples, seed):
        """The patterns, their counts of shape (samples, features), and each one's (features, onsets)."""
        rng = np.random.default_rng(seed)
        templates = [self._poisson(self.length, rng) for _ in range(self.features)]
        events, truth = zip(*(self._sample(templates, rng) for _ in range(samples)), strict=True)
        counts = np.array([np.bincount(kinds, minlength=self.features) for kinds, _ in truth])
        return SpikePatterns.from_events(events, self.inputs), counts, truth

    def found(self, detected, truth, feature=0):
        """The share of a feature's occurrences that have a spike of their own from its output."""
        hits = total = 0
        for (outputs, times), (kinds, onsets) in zip(detected, truth, strict=True):
            unused = times[outputs == feature]
            for onset in onsets[kinds == feature]:
                unused = unused[unused >= onset]
                hit = len(unused) > 0 and unused[0] < onset + self.length + LATE
                hits, total, unused = hits + hit, total + 1, unused[int(hit) :]
        return hits / total

    def _poisson(self, duration, rng):
        spikes = rng.poisson(self.inputs * self.rate * duration / 1000)
        return rng.integers(self.inputs, size=spikes), rng.uniform(0, duration, spikes)

    def _sample(self, templates, rng):
        kinds = rng.permutation(
            np.repeat(np.arange(self.features), rng.poisson(self.occurrences, self.features))
        )
        cuts = np.sort(rng.uniform(0, self.background, len(kinds)))
        onsets = cuts + self.length * np.arange(len(kinds))
        indices, times = self._poisson(self.background, rng)
        pieces = [(indices, times + self.length * np.searchsorted(cuts, times))]
        for kind, onset in zip(kinds, onsets, strict=True):
            indices, times = templates[kind]
            indices = np.where(
                rng.random(len(times)) < self.lost, rng.integers(self.inputs, size=len(times)), indices
            )
            pieces.append((indices, np.maximum(rng.normal(onset + times, self.jitter), 0)))
        return tuple(map(np.concatenate, zip(*pieces, strict=True))), (kinds, onsets)
