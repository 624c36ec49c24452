"""The compiled code is right on any processor, and its cache survives how it is installed and started."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import brian_caputron

pytestmark = pytest.mark.slow

FIT = """
import hashlib, sys
from sklearn.datasets import load_iris
from brian_caputron import CaputronClassifier
from brian_caputron.engines.fast.one_layer import learn
for neurons in map(int, sys.argv[1:]):
    model = CaputronClassifier.from_paper("iris", neurons_per_class=neurons, random_state=0)
    print(hashlib.sha256(model.fit(*load_iris(return_X_y=True)).weights_).hexdigest())
print("compiled" if learn.train.__wrapped__.stats.cache_misses else "cached")
"""


@pytest.fixture
def install(tmp_path):
    package = Path(brian_caputron.__file__).parent
    shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def start(install, *neurons, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    home = {"HOME": str(install / "home"), "XDG_CACHE_HOME": str(install / "home")}
    command = [sys.executable, "-c", FIT, *map(str, neurons)]
    return subprocess.Popen(
        command, cwd=install, env=inherited | home | variables, stdout=subprocess.PIPE, text=True
    )


def finish(process):
    output = process.communicate()[0].split()
    assert process.returncode == 0
    return output


def test_processes_that_compile_at_once_share_a_cache_that_an_upgrade_outdates(install):
    (narrow, _), (wide, _) = map(finish, [start(install, 1), start(install, 6)])
    assert narrow != wide
    assert finish(start(install, 1, 6)) == [narrow, wide, "cached"]

    called_from_another_file = install / "brian_caputron/engines/fast/power.py"
    called_from_another_file.write_bytes(called_from_another_file.read_bytes() + b"\n")
    assert finish(start(install, 1)) == [narrow, "compiled"]


def test_a_read_only_install_caches_in_the_users_folder_or_not_at_all(install):
    for package in list(install.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # a file in the folder's place stops root too
    weights, first = finish(start(install, 1))
    assert [first, *finish(start(install, 1))] == ["compiled", weights, "cached"]

    shutil.rmtree(install / "home")
    (install / "home").touch()
    assert finish(start(install, 1)) == [weights, "compiled"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_damaged_code_is_compiled_again_and_kept(install, suffix):
    weights, _ = finish(start(install, 1))
    for file in install.rglob(f"*.{suffix}"):
        content = bytearray(file.read_bytes())
        content[len(content) // 8 : len(content) // 4] = bytes(len(content) // 4 - len(content) // 8)
        file.write_bytes(content)
    assert [finish(start(install, 1)) for _ in range(2)] == [[weights, "compiled"], [weights, "cached"]]


def test_a_processor_without_wide_vectors_learns_the_same_weights(install):
    own, plain = map(finish, [start(install, 1, 3, 6), start(install, 1, 3, 6, NUMBA_CPU_NAME="generic")])
    assert own == plain
