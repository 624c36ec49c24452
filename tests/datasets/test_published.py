import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from brian_caputron.datasets import published

CONTENT = b"0.1,0.2,R\n0.3,0.4,M\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Sonar comes from a loopback server, into an empty cache."""
    (tmp_path / "sonar.all-data").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        url, sha256 = (
            f"http://127.0.0.1:{running.server_port}/sonar.all-data",
            hashlib.sha256(CONTENT).hexdigest(),
        )
        monkeypatch.setitem(
            published.SOURCES, "sonar", replace(published.SOURCES["sonar"], url=url, sha256=sha256)
        )
        monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        running.shutdown()


def test_downloads_once(server, tmp_path):
    assert published.load_dataset("sonar").y.tolist() == ["R", "M"]
    (tmp_path / "sonar.all-data").unlink()
    assert published.load_dataset("Sonar").X.tolist() == [[0.1, 0.2], [0.3, 0.4]]


def test_a_wrong_download_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / "sonar.all-data").write_bytes(CONTENT * 2)
    with pytest.raises(OSError, match="not the expected file"):
        published.load_dataset("sonar")
    assert not list((tmp_path / "cache/uci").iterdir())


def test_offline_the_message_says_which_file_to_put_where(server, tmp_path, monkeypatch):
    server.shutdown()
    server.server_close()
    monkeypatch.setenv(published.FOLDER_VARIABLE, str(tmp_path / "mine"))
    with pytest.raises(OSError, match="Could not download") as error:
        published.load_dataset("sonar")
    place = tmp_path / "mine/uci/sonar.all-data"
    assert str(place) in str(error.value)
    place.parent.mkdir(parents=True)
    place.write_bytes(CONTENT)
    assert published.load_dataset("sonar").rows == 2
    place.write_bytes(CONTENT * 2)
    with pytest.raises(ValueError, match="is not the published file"):
        published.load_dataset("sonar")


def test_the_hashes_are_those_of_the_published_files(published_data):
    for source in published.SOURCES.values():
        assert pooch.file_hash(published_data / source.folder / source.name) == source.sha256
    shapes = [published.load_dataset(name).X.shape for name in published.NAMES]
    assert shapes == [(150, 4), (345, 6), (208, 60), (60_000, 784)]


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "images.gz").write_bytes(b"<html>")
    with pytest.raises(ValueError, match=r"images\.gz is damaged"):
        published.read_idx(tmp_path / "images.gz")
