"""``brian-caputron export``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from brian_caputron.cli import options
from brian_caputron.cli.report import print_report
from brian_caputron.errors import InputError


def export(
    model: options.ModelFile,
    brian2: Annotated[
        Path | None, Option(metavar="FILE.py", help="Write a script that needs only Brian2 and NumPy.")
    ] = None,
    nir: Annotated[Path | None, Option(metavar="FILE.nir", help="Write a NIR graph of the layers.")] = None,
) -> None:
    """Write a trained spiking model as a Brian2 script, or as a NIR graph for other simulators."""
    from brian_caputron.archive.npz import replacing
    from brian_caputron.cli import setup
    from brian_caputron.export.nir_graph import nir_graph, what_nir_lacks
    from brian_caputron.export.script import brian_script
    from brian_caputron.loading import load

    if brian2 == nir:
        raise InputError("Say what to write: --brian2 FILE.py, --nir FILE.nir, or both, to two files.")
    if brian2 and brian2.stem in ("brian2", "numpy", "csv", "re", "unicodedata"):
        raise InputError(f"A script called {brian2.name} would import itself. Give --brian2 another name.")
    fitted = load(model)
    if not hasattr(fitted, "network_"):
        raise InputError(f"{model.name} holds a cumulant perceptron, which has no spikes to export.")
    setup.check_out(brian2, model, "--brian2")
    setup.check_out(nir, model, "--nir")
    script = brian_script(fitted) if brian2 else ""  # so that a refusal leaves neither file
    if nir:
        graph = nir_graph(fitted)
        from nir import write

        with replacing(nir) as draft:
            write(draft, graph)
    if brian2:
        with replacing(brian2) as draft:
            draft.write_text(script, encoding="utf-8")
    print_report({"Brian2": brian2, "NIR": nir and f"{nir}\n{what_nir_lacks(fitted)}"}, {}, as_json=False)
