import json
import signal
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import psutil
import pytest
from explorer_calls import BIRDS

import sepset as ss
from sepset.cli.visualisation import explore
from sepset.explorer import routes


@pytest.fixture
def explorer():
    with ss.explore(ss.example("flu"), browser=False, wait=False) as running:
        yield running


def request(url, path, body=None, **headers):
    """`path` is taken from the page's address, unless it starts with a slash."""
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    path = path if path.startswith("/") else address.path + path
    sent = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, sent, headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, text


def upload(url, name, content):
    return request(url, f"do/open?arguments={quote(json.dumps({'name': name}))}", content)


def test_only_the_page_itself_is_served(explorer):
    url, origin = explorer.url, f"http://{urlsplit(explorer.url).netloc}"
    assert request(url, "")[0] == request(url, "do/look", {}, Origin=origin)[0] == 200
    for path in (
        "/",
        "/main.js",
        "/do/fresh",
        "/wrong/do/fresh",
        "/%C3%A9/",
        urlsplit(url).path[:-2] + "/",
    ):
        assert request(url, path)[0] == request(url, path, {})[0] == 403, path
    for foreign in ("http://elsewhere.example", "null", "http://127.0.0.1:1", origin + "0"):
        assert request(url, "do/fresh", {}, Origin=foreign)[0] == 403
    for host in ("elsewhere.example", f"elsewhere.example:{urlsplit(url).port}", "127.0.0.1"):
        assert request(url, "do/fresh", {}, Host=host)[0] == 403
    assert explorer.network == ss.example("flu")


def test_it_listens_on_loopback_with_a_token_of_its_own(explorer):
    port = urlsplit(explorer.url).port
    bound = {c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == port}
    assert bound == {"127.0.0.1"}
    with ss.explore(browser=False, wait=False) as other:
        assert request(other.url, urlsplit(explorer.url).path)[0] == 403
    with pytest.raises(ss.InvalidArgument, match=f"Port {port} cannot be used"):
        ss.explore(port=port, browser=False, wait=False)


def test_no_request_names_a_path(explorer, tmp_path):
    for path in ("../routes.py", "%2e%2e/routes.py", "styles/../../routes.py"):
        assert request(explorer.url, path)[0] == 404
    ss.write(ss.example("asia"), "asia.bif")
    content = (tmp_path / "asia.bif").read_bytes()
    assert upload(explorer.url, str(tmp_path / "copy.bif"), content)[0] == 200
    saved = request(explorer.url, "ask/save", {"name": str(tmp_path / "out.bif"), "rename": False})
    assert saved[0] == 200
    assert [path.name for path in tmp_path.iterdir()] == ["asia.bif"]


def test_uploads_are_limited(explorer, monkeypatch):
    monkeypatch.setattr(routes, "MAX_UPLOAD_BYTES", 1000)
    for content in (b" " * 1001, iter([b" " * 600] * 2)):  # the second declares no length
        status, text = upload(explorer.url, "a.bif", content)
        assert (status, "at most 1 kB" in text) == (413, True)


def test_bad_calls_change_nothing(explorer):
    revision = json.loads(request(explorer.url, "do/look", {})[1])["answer"]["revision"]
    for path, body, complaint in [
        ("do/delete_node", {"name": "Flue", "revision": revision}, "Did you mean 'Flu'"),
        ("do/delete_node", {"revision": revision}, "name"),
        ("do/set_rows", {"name": "Flu", "rows": [[1, [1, 0]]]}, "no row number 1"),
        ("do/start", {"task": "learn"}, "Choose a table"),
        ("do/delete_node", b"[", "JSON"),
        ("do/rename_node", {"name": "Flu", "to": "Nose", "revision": revision}, "Two nodes"),
        ("do/set_rows", {"name": "Flu", "rows": [[0, [1, 1]]], "revision": revision}, "sums to 2"),
    ]:
        status, text = request(explorer.url, path, body)
        assert (status, complaint in text) == (400, True), text
    for path, body in [("do/delete_node", {"name": "Flu"}), ("do/undo", {}), ("ask/beliefs", {})]:
        status, text = request(explorer.url, path, body | {"revision": revision - 1})
        assert (status, "another tab" in text) == (409, True)
    assert not explorer.unsaved


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_the_command_asks_twice_before_it_drops_unsaved_work():
    program = (
        "import signal, sepset.cli; signal.signal(2, signal.default_int_handler); sepset.cli.main()"
    )
    command = [sys.executable, "-c", program, "explore", "flu", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            url = run.stdout.readline().split()[-1]
            assert request(url, "do/delete_node", {"name": "Flu", "revision": None})[0] == 200
            run.send_signal(signal.SIGINT)
            assert any("unsaved work" in line for line in run.stdout)
            assert request(url, "")[0] == 200
            run.send_signal(signal.SIGINT)
            assert run.wait(60) == 0
        finally:
            run.kill()


def test_the_command_opens_every_kind_with_its_findings(monkeypatch):
    opened = []
    monkeypatch.setattr(ss.Explorer, "wait", lambda own: opened.append((own.network, own.given)))
    ss.write(BIRDS, "birds.json")
    explore("birds.json", ["mass=4500.5"], browser=False)
    explore("oil", ["Test=yes"], browser=False)
    explore("weather", ["umbrella=yes", "ground[11]=dry", "climate=wet"], browser=False)
    assert opened == [
        (BIRDS, {"mass": 4500.5}),
        (ss.example("oil"), {"Test": "yes"}),
        (ss.example("weather"), {"umbrella[0]": "yes", "ground[11]": "dry", "climate": "wet"}),
    ]
