"""``brian-caputron explore``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from brian_caputron import writing
from brian_caputron.cli import options
from brian_caputron.cli.console import progress_bar
from brian_caputron.cli.outputs import Outputs
from brian_caputron.cli.report import print_report
from brian_caputron.errors import InputError

NO_WINDOW = (
    "No window can open here: that needs a screen, and Tk or Qt for Python (on Debian or Ubuntu, "
    "`apt install python3-tk`; anywhere, `pip install PyQt6`), and MPLBACKEND must not name a file format. "
    "Without a window, --gif FILE.gif writes an animation."
)


@options.with_data
def explore(
    data: options.Data = "iris",
    paper: options.Paper = False,
    seed: options.Seed = 0,
    alpha: options.Alpha = None,
    gif: Annotated[
        Path | None, Option(help="Write an animation to this file, and open no window.", show_default=False)
    ] = None,
    force: options.Force = False,
) -> None:
    """Watch a network learn, trial by trial, with sliders for its settings."""
    from brian_caputron.cli import setup
    from brian_caputron.plots.explorer.gif import record_gif
    from brian_caputron.plots.explorer.practice import Practice
    from brian_caputron.plots.explorer.window import open_window
    from brian_caputron.plots.screen import can_show

    if gif is not None:
        if gif.suffix.lower() != ".gif":
            raise InputError(f"--gif must end in .gif, not {gif.name!r}.")
        Outputs(force, data).claim(gif, "--gif", writing.is_sealed)
    elif not can_show():
        raise InputError(NO_WINDOW)
    dataset = setup.read_data(data)
    # With one neuron for each class, every curve is one row of the weights.
    model = setup.caputron_for(dataset, paper, seed, alpha=alpha, neurons_per_class=1)
    practice = Practice(model, *setup.hold_out(dataset, seed))
    if gif is None:
        try:
            return open_window(practice, f"brian-caputron explore: {dataset.name}")
        except ImportError as error:  # the user's settings name a toolkit, which matplotlib tries only now
            raise InputError(f"{error}. {NO_WINDOW}") from None
    with progress_bar("Recording", "frames") as progress:
        animation = record_gif(practice, progress)
    writing.write(gif, writing.sealed(animation, gif), writing.is_sealed, force)
    print_report({"Animation": gif}, {}, as_json=False)
