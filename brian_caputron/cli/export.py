"""``brian-caputron export``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from brian_caputron.cli import options
from brian_caputron.cli.report import print_report
from brian_caputron.errors import InputError

NIR_LACKS = "NIR has no encoder, no winner-take-all, and no limit of one spike in a trial."


def export(
    model: options.ModelFile,
    brian2: Annotated[
        Path | None, Option(metavar="FILE.py", help="Write a script that needs only Brian2 and NumPy.")
    ] = None,
    nir: Annotated[
        Path | None, Option(metavar="FILE.nir", help="Write a NIR graph of the output layer.")
    ] = None,
) -> None:
    """Write a trained Caputron as a Brian2 script, or as a NIR graph for other simulators."""
    from brian_caputron.archive.npz import replacing
    from brian_caputron.classifier import CaputronClassifier
    from brian_caputron.cli import setup
    from brian_caputron.export.nir_graph import nir_graph
    from brian_caputron.export.script import brian_script
    from brian_caputron.loading import load

    if brian2 == nir:
        raise InputError("Say what to write: --brian2 FILE.py, --nir FILE.nir, or both, to two files.")
    if brian2 and brian2.stem in ("brian2", "numpy", "csv"):
        raise InputError(f"A script called {brian2.name} would import itself. Give --brian2 another name.")
    fitted = load(model)
    if not isinstance(fitted, CaputronClassifier):
        raise InputError(f"{model.name} holds a cumulant perceptron, which has no spikes to export.")
    setup.check_out(brian2, model, "--brian2")
    setup.check_out(nir, model, "--nir")
    if nir:
        graph = nir_graph(fitted)
        from nir import write

        with replacing(nir) as draft:
            write(draft, graph)
    if brian2:
        with replacing(brian2) as draft:
            draft.write_text(brian_script(fitted), encoding="utf-8")
    print_report({"Brian2": brian2, "NIR": nir and f"{nir}\n{NIR_LACKS}"}, {}, as_json=False)
