"""``CaputronCounter``'s neurons and rule, compiled."""

from brian_caputron.fast.counting.backend import FastCountingBackend

__all__ = ["FastCountingBackend"]
