"""What a recording says about its trials' labels, or about a signal: how well, and from which units."""

from brian_caputron.decoding.analysis import decode
from brian_caputron.decoding.report import DecodingReport
from brian_caputron.decoding.signals.analysis import decode_signal
from brian_caputron.decoding.signals.report import SignalReport

__all__ = ["DecodingReport", "SignalReport", "decode", "decode_signal"]
