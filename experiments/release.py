"""The last release, for the benchmarks that time it beside the present code."""

import subprocess
import sys
from pathlib import Path

ROOT, RELEASE = Path(__file__).resolve().parents[1], "89017dc"


def unpack_release(folder):
    files = subprocess.check_output(["git", "archive", RELEASE, "Makefile", "brian_caputron"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=files, cwd=folder, check=True)
    return folder


def use_version(root):
    """In a new process, make ``brian_caputron`` the one in ``root``."""
    for name in [own for own in sys.modules if own.partition(".")[0] == "brian_caputron"]:
        del sys.modules[name]
    sys.path.insert(0, str(root))
    import brian_caputron

    assert Path(brian_caputron.__file__).is_relative_to(root)
