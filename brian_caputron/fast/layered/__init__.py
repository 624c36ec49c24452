"""The compiled simulator of layered networks, and their rule."""

from brian_caputron.fast.layered.backend import LayeredBackend as LayeredBackend
