"""Compiles the blueprint in the present folder. A process of its own may set Brian2's device as it likes."""

import pickle
import sys
from pathlib import Path

import numpy as np
from brian2 import BrianLogger, device, prefs, set_device
from joblib import cpu_count

from brian_caputron.engines.brian.standalone.network import RECORDED, Blueprint, build_network
from brian_caputron.engines.brian.standalone.program import BLUEPRINT_FILE, RESULTS_FILE

# Each of some forty small sources includes objects.h, and parsing that is most of the compiler's work.
PRECOMPILE_HEADER = """
shared.h.gch: objects.h
\techo '#include "objects.h"' > shared.h
\t$(CXX) $(OPTIMISATIONS) -I. -x c++-header shared.h -o $@
$(OBJS): shared.h.gch
$(OBJS): CXXFLAGS += -include shared.h
"""


def compile_here(blueprint: Blueprint) -> dict[str, tuple[str, np.dtype]]:
    """Build ``main``, and return the file and the type of each result that it writes."""
    # Brian2 warns that c depends on the order of the synapses, which a minimum does not.
    BrianLogger.log_level_error()
    prefs.core.default_float_dtype = np.float64
    # Brian2's own flags include -ffast-math, which rounds differently from one machine to the next.
    prefs.codegen.cpp.extra_compile_args_gcc = ["-w", "-O2", "-ffp-contract=off", "-std=c++11"]
    Path("precompile.mk").write_text(PRECOMPILE_HEADER)
    make_arguments = [f"-j{cpu_count()}", "-f makefile -f precompile.mk", "DEPS="]  # no rebuild, so no DEPS
    prefs.devices.cpp_standalone.extra_make_args_unix = make_arguments
    prefs.devices.cpp_standalone.openmp_threads = 0
    set_device("cpp_standalone", build_on_run=False)
    network = build_network(blueprint)
    longest = 1 + blueprint.trials * blueprint.grid.steps
    network.run(longest * network["outputs"].clock.dt, namespace={})
    try:
        device.build(".", run=False)
    except RuntimeError:  # make has printed why
        sys.exit(1)
    results = {name: network["records"].variables[name] for name in RECORDED}
    results["w"] = network["weights"].variables["w"]
    return {name: (device.get_array_filename(var), np.dtype(var.dtype)) for name, var in results.items()}


if __name__ == "__main__":
    Path(RESULTS_FILE).write_bytes(
        pickle.dumps(compile_here(pickle.loads(Path(BLUEPRINT_FILE).read_bytes())))
    )
