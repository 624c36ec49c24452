"""Every example of the README and the docs runs, page by page, in an empty folder."""

import doctest
import importlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import brian_caputron

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"python": [sys.executable], "brian-caputron": [sys.executable, "-m", "brian_caputron"]}
AS_COMMAND = subprocess.list2cmdline if os.name == "nt" else shlex.join


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_examples(text, folder):
    environment = {**os.environ, "MPLBACKEND": "Agg"}
    (folder / "examples.py").write_text("\n".join(blocks(text, "python")), encoding="utf-8")
    for line in ["python examples.py", *"".join(blocks(text, "sh")).splitlines()]:
        words = shlex.split(line, comments=True)
        if words:
            command = line.replace(words[0], AS_COMMAND(PROGRAMS[words[0]]), 1)
            result = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True)
            assert result.returncode == 0, f"{line}\n{result.stderr.decode()[-3000:]}"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    run_examples(page.read_text(encoding="utf-8"), tmp_path)


@pytest.mark.parametrize("page", ["```python\n1 / 0\n```", "```sh\nbrian-caputron trian iris\n```"])
def test_a_broken_example_is_caught(page, tmp_path):
    with pytest.raises(AssertionError, match=r"ZeroDivisionError|trian"):
        run_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_the_test_by_its_language(page):
    assert set(re.findall(r"^```(\w+)", page.read_text(encoding="utf-8"), re.MULTILINE)) <= {
        "python",
        "sh",
        "text",
        "json",
    }


def test_the_docstrings_examples_run():
    sources = [path for path in (ROOT / "brian_caputron").rglob("*.py") if b">>> " in path.read_bytes()]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in sources]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert not any(result.failed for result in results)


def test_every_public_name_loads():
    assert sorted(brian_caputron._HOMES) == sorted(brian_caputron.__all__)
    assert all(getattr(brian_caputron, name).__doc__ for name in brian_caputron.__all__)
