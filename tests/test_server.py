"""Requests that the app's server accepts and rejects."""

import http.client
import json
from urllib.parse import urlencode

import pytest

from sensedrift.app import study


@pytest.fixture
def server(serving, tmp_path):
    return serving(tmp_path / "studies")


def send_request(server, method, path, body=None, secret=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request(method, f"/{secret or server.secret}/{path}", body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def call_action(server, action, **fields):
    status, body = send_request(server, "POST", f"api/{action}", json.dumps(fields))
    return status, json.loads(body)


def upload_file(server, name, content=b"text"):
    return send_request(server, "PUT", f"upload?{urlencode({'study': 'a', 'name': name})}", content)


def test_requests_need_the_secret_origin_and_host(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    for method, path in ("POST", "api/studies"), ("GET", ""), ("GET", "app/web/main.js"):
        assert send_request(server, method, path, "{}")[0] == 200
        for invalid in {"secret": "guess"}, {"Origin": "http://other.test"}, {"Host": "other.test"}:
            assert send_request(server, method, path, "{}", **invalid)[0] == 403


def test_file_access_is_confined_to_the_studies(server, planes, tmp_path):
    planes.save(tmp_path / "private")
    (tmp_path / "words.txt").write_text("secret")
    assert call_action(server, "create", title="../a")[1] == {"study": "_a"}
    assert call_action(server, "create", title="a")[1] == {"study": "a"}
    for name in "../private", str(tmp_path / "private"):
        assert "no study" in call_action(server, "summary", study=name)[1]["error"]
    for name in "../run/x.txt", str(tmp_path / "x.txt"), "a\\..\\..\\x.txt", "":
        assert upload_file(server, name)[0] == 400
    assert send_request(server, "GET", "app/web/../server.py")[0] == 404
    assert not list(tmp_path.rglob("x.txt"))
    for name in "1900.txt", "2000.txt":
        upload_file(server, name, b"The secret was kept by the family for many years.")
    plan = call_action(server, "plan", study="a", options={"words": str(tmp_path / "words.txt")})[1]
    assert [row[0] for row in plan["words"]] == [str(tmp_path / "words.txt")]


def test_oversized_or_duplicate_upload_is_rejected(server, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "MAX_UPLOAD_BYTES", 10)
    call_action(server, "create", title="a")
    assert upload_file(server, "one/1.txt", b"12345")[0] == 200
    assert "already" in upload_file(server, "one/1.txt")[1]
    assert "takes up to" in upload_file(server, "2.txt", b"123456")[1]
    files = [path for path in (tmp_path / "studies/a/texts").rglob("*") if path.is_file()]
    assert [path.read_bytes() for path in files] == [b"12345"]


def test_requests_cannot_name_server_paths(serving, planes, tmp_path):
    planes.save(tmp_path / "run")
    server = serving(tmp_path / "run")
    version = call_action(server, "word", study="run", word="plane")[1]["history"]["version"]
    for change in {"labels": str(tmp_path / "run/usages.parquet")}, {"out": str(tmp_path / "x")}:
        status, response = call_action(
            server, "correct", study="run", word="plane", version=version, change=change
        )
        assert (status, response) == (400, {"error": "That is no correction."})
    for request in {"folder": str(tmp_path)}, {"name": "../x.md"}:
        query = urlencode({"request": json.dumps({"study": "run", "name": "x.md"} | request)})
        assert send_request(server, "GET", f"export?{query}")[0] == 200
    assert not list(tmp_path.glob("x*"))


@pytest.mark.parametrize("body", ["[", "[1]", '{"study": "a", "other": 1}', '{"study": []}'])
def test_malformed_request_returns_400(server, body):
    call_action(server, "create", title="a")
    assert send_request(server, "POST", "api/status", body)[0] == 400
