"""What a recording says about its trials' labels: how well, from which units, and from when on."""

from brian_caputron.decoding.analysis import decode
from brian_caputron.decoding.report import DecodingReport

__all__ = ["DecodingReport", "decode"]
