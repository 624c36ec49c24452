"""Cython code that does not depend on the names of its groups, so that layers compile it once for all."""

import re
from typing import Any

from brian2 import CodeRunner, Group, get_device
from brian2.codegen.runtime.cython_rt import CythonCodeObject
from brian2.core.variables import ArrayVariable


class SharedCode(CythonCodeObject):
    """Brian2 names each array after its owner, and finds compiled code again by its text."""

    namespace: dict[str, Any]
    nonconstant_values: list[tuple[str, Any]]

    def variables_to_namespace(self) -> None:
        super().variables_to_namespace()
        self.namespace = {self._shared(name): value for name, value in self.namespace.items()}
        self.nonconstant_values = [(self._shared(name), read) for name, read in self.nonconstant_values]

    def compile_block(self, block: str) -> Any:
        code = getattr(self.code, block, "")
        setattr(self.code, block, self._shared(code))
        try:
            return super().compile_block(block)
        finally:
            setattr(self.code, block, code)

    def _shared(self, text: str) -> str:
        """Each array is named after the first variable that refers to it."""
        arrays = {
            self.device.get_array_name(variable): f"_array_shared_{name}"
            for name, variable in sorted(self.variables.items(), reverse=True)
            if isinstance(variable, ArrayVariable)
        }
        return re.sub(r"_array_\w+", lambda found: arrays.get(found[0], found[0]), text)


def share_code(block: Group) -> None:
    """In ``before_run``, when the target is final. A class that the user chose for ``block`` stays."""
    if block.codeobj_class is None:
        shared = SharedCode if get_device().code_object_class() is CythonCodeObject else None
        for runner in block.contained_objects:
            if isinstance(runner, CodeRunner):
                runner.codeobj_class = shared
