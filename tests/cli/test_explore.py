import json
import os
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
from matplotlib import pyplot
from PIL import Image
from typer.testing import CliRunner

from brian_caputron.cli import app

PATIENCE = 180  # seconds; the first run compiles the simulator


def explore(*arguments):
    return CliRunner().invoke(app, ["explore", *map(str, arguments)], catch_exceptions=False)


def test_without_a_screen_the_error_names_the_way_out():
    with pytest.raises(ValueError, match=r"needs a screen.*--gif"):
        explore()


def test_a_chosen_toolkit_that_cannot_load_gets_the_same_error(monkeypatch):
    def refuse(*_):
        raise ImportError("No module named '_tkinter'")

    monkeypatch.setattr(pyplot, "get_backend", lambda: "TkAgg")
    monkeypatch.setattr(pyplot, "figure", refuse)
    with pytest.raises(ValueError, match=r"_tkinter.*--gif"):
        explore()


@pytest.mark.parametrize(("name", "message"), [("film.mp4", "end in .gif"), ("absent/a.gif", "no folder")])
def test_a_gif_that_cannot_be_written_is_refused(name, message, tmp_path):
    with pytest.raises((ValueError, OSError), match=message):
        explore("--gif", tmp_path / name)


@pytest.mark.slow
def test_a_users_table_becomes_a_small_gif_without_a_screen(tmp_path):
    rows = [f"{'$a^$' if n % 2 else '_b'},{n % 2 + n / 10},{'xyz'[n % 3]}" for n in range(40)]
    (tmp_path / "table.csv").write_text("\n".join(["kind,size,colour", *rows]))
    result = explore(tmp_path / "table.csv", "--label", "kind", "--gif", tmp_path / "a.gif")
    assert "a.gif" in result.stdout
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 14  # Pillow would merge a frame that equals the one before
    assert (tmp_path / "a.gif").stat().st_size < 500_000


@pytest.fixture
def screen():
    """The environment of a virtual screen of this test's own."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and find_spec("_tkinter")):
        pytest.skip("needs Xvfb, xdotool and a Python with Tk")
    # At any other dpi, Tk rescales the window just after it appears, and the first click misses.
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-dpi", "96", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            number = int(server.stdout.readline())
            yield {**os.environ, "DISPLAY": f":{number}", "MPLBACKEND": "TkAgg"}
        finally:
            server.terminate()


class Window:
    """The command in a process of its own, and a mouse."""

    def __init__(self, screen, log):
        self.screen, self.log = screen, log
        log.touch()
        command = [sys.executable, Path(__file__).with_name("watched_explorer.py"), "explore", "--paper", log]
        self.process = subprocess.Popen(command, env=screen, stderr=subprocess.PIPE, text=True)

    def wait_for(self, condition):
        deadline, state = time.monotonic() + PATIENCE, None
        while time.monotonic() < deadline:
            assert self.process.poll() is None, self.process.stderr.read()
            whole_lines = self.log.read_text().split("\n")[:-1]
            if whole_lines and condition(state := json.loads(whole_lines[-1])):
                return state
            time.sleep(0.05)
        pytest.fail(f"The window stayed at {state}")

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.screen, check=True)

    def drag(self, control, start, end):
        left, width, y = self.wait_for(lambda state: state["visible"])["places"][control]
        press, release = (("mousemove", round(left + share * width), round(y)) for share in (start, end))
        self.xdotool(*press, "mousedown", 1, *release, "mouseup", 1)

    def click(self, button):
        self.drag(button, 0.5, 0.5)


@pytest.mark.slow
def test_the_real_window_obeys_the_mouse(screen, tmp_path):
    window = Window(screen, tmp_path / "log")
    try:
        start = window.wait_for(lambda state: state["visible"])
        assert (start["trials"], start["alpha"]) == (0, 0.947)

        window.click("One trial")
        window.wait_for(lambda state: state["trials"] == 1)
        window.click("One epoch")
        trained = window.wait_for(lambda state: state["trials"] > 100)
        assert trained["accuracy"] > 0.8 > start["accuracy"]
        assert trained["weights"] != start["weights"]
        window.click("Next update")
        window.wait_for(lambda state: state["trials"] > trained["trials"])

        # The logarithmic sliders reach a factor of 30 or 5 either way.
        for name, share, value in [
            ("alpha", 0.25, 0.29),
            ("rate", 0.75, 0.05 * 30**0.5),
            ("tau_m", 0.75, 15 * 5**0.5),
            ("tau_s", 0.25, 5 / 5**0.5),
        ]:
            window.drag(name, 0.6, share)
            window.wait_for(
                lambda state, name=name, value=value: state[name] == pytest.approx(value, rel=0.05)
            )

        window.click("Restart")
        again = window.wait_for(lambda state: state["trials"] == 0)
        assert again["weights"] == start["weights"]
        assert again["alpha"] < 0.5

        window.xdotool("key", "q")
        said = window.process.communicate(timeout=PATIENCE)[1].splitlines()
        assert [line for line in said if not line.startswith("Compiling")] == []
        assert window.process.returncode == 0
    finally:
        window.process.kill()
        window.process.wait()
