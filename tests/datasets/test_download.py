"""Downloads, from a server of our own on loopback."""

import os
import threading
import time
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import pytest

from msnb import datasets
from msnb.datasets import _download, _remote, _session

CONTENT = {"/a b.csv": b"first", "/c.csv": b"second", "/d.csv": b"third"}
FILES = [_download.Remote(p[1:], p[1:], sha256(body).hexdigest()) for p, body in CONTENT.items()]


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            server.asked.append(path := unquote(self.path))
            server.connections.add(self.client_address)
            if server.refusals.get(path):
                status, wait = server.refusals[path].pop(0)
                self.send_response(status)
                if wait:
                    self.send_header("Retry-After", str(wait))
                self.send_header("Content-Length", "0")
                self.end_headers()
                return
            self.close_connection = path in server.cut
            body = server.content.get(path, server.otherwise)
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body) + 99 * (path in server.cut)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.content, server.otherwise, server.cut = [], dict(CONTENT), b"", []
        server.connections, server.refusals = set(), {}
        monkeypatch.setattr(_session, "BACKOFF", 0.001)
        monkeypatch.setattr(_download, "HOST", f"http://127.0.0.1:{server.server_port}")
        for name, value in [("MSNB_DATA", tmp_path), ("MSNB_OFFLINE", 0), ("no_proxy", "*")]:
            monkeypatch.setenv(name, str(value))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_files_are_fetched_once_and_again_if_damaged(server):
    paths = _download.fetch("study", FILES)
    assert [path.read_bytes() for path in paths] == list(CONTENT.values())
    paths[1].write_bytes(b"spoilt")
    assert _download.fetch("study", FILES)[1].read_bytes() == b"second"
    assert server.asked == [*CONTENT, "/c.csv"]


@pytest.mark.parametrize("fault", ["cut", "wrong", "gone"])
def test_a_failure_keeps_finished_files_and_leaves_no_partial_one(server, tmp_path, fault):
    server.cut = ["/c.csv"] * (fault == "cut")
    server.content["/c.csv"] = {"cut": b"sec", "wrong": b"other", "gone": b""}[fault]
    with pytest.raises(datasets.DownloadError, match=r"2 of the 3 files.*starting with 'c\.csv'"):
        _download.fetch("study", FILES)
    assert [path.name for path in (tmp_path / "study").iterdir()] == ["a b.csv"]
    assert "/d.csv" not in server.asked


def test_offline_makes_no_attempt(server, monkeypatch):
    monkeypatch.setenv("MSNB_OFFLINE", "1")
    with pytest.raises(datasets.DownloadError, match="MSNB_OFFLINE"):
        _download.fetch("study", FILES)
    assert server.asked == []


def test_a_dead_server_says_where_to_put_the_files(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(datasets.DownloadError) as caught:
        datasets.load("ovarian")
    assert str(tmp_path / "ovarian") in str(caught.value)


def test_files_with_no_hash_are_parsed_before_they_are_cached(server, tmp_path):
    server.otherwise = b"<html>Rate limit</html>"
    with pytest.raises(datasets.DownloadError):
        datasets.load("prostate")
    assert list((tmp_path / "prostate").iterdir()) == []
    axis = np.linspace(0, _remote.SELDI_END**0.5, _remote.SELDI_POINTS) ** 2
    server.otherwise = ("M/Z,Intensity\n" + "".join(f"{x:.8g},-0.5\n" for x in axis)).encode()
    data = datasets.load("prostate")
    assert data.class_table()["samples"].to_dict() == {"control": 63, "cancer": 69}
    assert (data.X == -0.5).all()


def test_a_limiting_host_is_waited_for_on_one_connection(server, capsys):
    server.refusals = {"/c.csv": [(429, 1)], "/d.csv": [(429, None), (503, None), (502, None)]}
    start = time.monotonic()
    paths = _download.fetch("study", FILES)
    assert time.monotonic() - start >= 1
    assert [path.read_bytes() for path in paths] == list(CONTENT.values())
    assert len(server.connections) == 1
    assert "Trying again in 1 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("refusals", "cause"), [([(429, None)] * 8, "429"), ([(429, 3600)], "60 minutes")]
)
def test_running_again_resumes(server, refusals, cause):
    server.refusals = {"/d.csv": list(refusals)}
    with pytest.raises(datasets.DownloadError, match=f"1 of the 3.*{cause}.*again resumes"):
        _download.fetch("study", FILES)
    server.asked.clear()
    _download.fetch("study", FILES)
    assert server.asked == ["/d.csv"]


def test_cached_files_get_ordinary_permissions(server):
    before = os.umask(0o022)
    try:
        paths = _download.fetch("study", FILES)
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o644}
