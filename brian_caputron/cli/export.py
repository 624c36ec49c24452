"""``brian-caputron export``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from brian_caputron import writing
from brian_caputron.cli import options
from brian_caputron.cli.outputs import Outputs
from brian_caputron.cli.report import print_report
from brian_caputron.errors import InputError


def export(
    model: options.ModelFile,
    brian2: Annotated[
        Path | None, Option(metavar="FILE.py", help="Write a script that needs only Brian2 and NumPy.")
    ] = None,
    nir: Annotated[Path | None, Option(metavar="FILE.nir", help="Write a NIR graph of the layers.")] = None,
    force: options.Force = False,
) -> None:
    """Write a trained spiking model as a Brian2 script, or as a NIR graph for other simulators."""
    from brian_caputron.archive.loading import load
    from brian_caputron.estimators.regressor import CaputronRegressor
    from brian_caputron.export.nir_graph import is_graph, nir_file, what_nir_lacks
    from brian_caputron.export.script import brian_script, is_script

    if brian2 == nir:
        raise InputError("Say what to write: --brian2 FILE.py, --nir FILE.nir, or both, to two files.")
    if brian2 and brian2.stem in ("brian2", "numpy", "csv", "re", "unicodedata"):
        raise InputError(f"A script called {brian2.name} would import itself. Give --brian2 another name.")
    fitted = load(model)
    if not hasattr(fitted, "network_"):
        raise InputError(f"{model.name} holds a cumulant perceptron, which has no spikes to export.")
    if isinstance(fitted, CaputronRegressor):
        raise InputError(
            f"{model.name} holds a CaputronRegressor, and neither export can read out its estimates. To run "
            "it in Brian2, use brian_caputron.brian.TrainedNetwork."
        )
    outputs = Outputs(force, model)
    outputs.claim(brian2, "--brian2", is_script)
    outputs.claim(nir, "--nir", is_graph)
    script = brian_script(fitted) if brian2 else ""  # so that a refusal leaves neither file
    if nir:
        writing.write(nir, writing.sealed(nir_file(fitted), nir), is_graph, force)
    if brian2:
        writing.write(brian2, writing.sealed(script.encode(), brian2), is_script, force)
    print_report({"Brian2": brian2, "NIR": nir and f"{nir}\n{what_nir_lacks(fitted)}"}, {}, as_json=False)
