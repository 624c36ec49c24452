"""Opening an NWB store in Zarr. hdmf-zarr pickles its references, and a pickle can run any code."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numcodecs
from hdmf_zarr import NWBZarrIO

_DATA = {"_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype", "ZarrReference"}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        homes = "numpy numpy.core.multiarray numpy._core.multiarray numpy._core.numeric hdmf_zarr.utils"
        if module not in homes.split() or name not in _DATA:
            raise pickle.UnpicklingError(f"it holds a pickled {module}.{name}, which could run code")
        return super().find_class(module, name)


class _DataPickle(numcodecs.Pickle):
    def decode(self, buf: bytes, out: None = None) -> object:
        return _DataUnpickler(BytesIO(buf)).load()


@contextmanager
def open_store(path: str) -> Iterator[NWBZarrIO]:
    numcodecs.register_codec(_DataPickle)
    try:
        with NWBZarrIO(path, mode="r") as store:
            yield store
    finally:
        numcodecs.register_codec(numcodecs.Pickle)
