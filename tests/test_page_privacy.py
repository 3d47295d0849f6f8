"""The server behind the page: its endpoint, and what it keeps and lets out."""

import base64
import io
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from secrets import token_hex

import httpx
import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from benchmarks.page import connect, running_app
from retina_hub.result import Analysis
from retina_hub.ui import privacy, server
from retina_hub.ui.case import EXAMPLE, Analyzer, Case, Visit


@pytest.fixture(scope="module")
def blocks():
    """The running page. It may look up or connect to no host but this one."""
    hosts, dial, look_up = set(), socket.socket.connect, socket.getaddrinfo
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda self, address: hosts.add(address[0]) or dial(self, address))
        patch.setattr(
            socket, "getaddrinfo", lambda host, *rest, **named: hosts.add(host) or look_up(host, *rest, **named)
        )
        patch.setattr(privacy, "SWEEP_SECONDS", 0.1)
        with server.serve() as blocks:
            yield blocks
    assert hosts == {"127.0.0.1"}


@pytest.fixture(scope="module")
def http(blocks):
    with httpx.Client(base_url=blocks.local_url, timeout=60) as http:
        yield http


def analyse(url, photograph):
    client = connect(url)
    try:
        return client.predict(photograph, api_name="/analyze")
    finally:
        client.close()


def put(http, content=b"bytes"):
    return http.post("gradio_api/upload", files={"files": (token_hex(), content)})


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_endpoint_gives_typed_json_then_masks(blocks, http, example_analysis):
    result, masks = analyse(blocks.local_url, handle_file(EXAMPLE))
    assert result["vcdr"] == pytest.approx(example_analysis.vcdr, abs=0.01)
    assert (result["status"], result["eye"]) == ("ok", example_analysis.eye)
    assert Image.open(io.BytesIO(base64.b64decode(masks["disc_cup_mask"]))).size == (1411, 1411)

    endpoints = http.get("gradio_api/info").json()["named_endpoints"]
    assert list(endpoints) == ["/analyze"]
    assert endpoints["/analyze"]["returns"][0]["type"]["properties"].keys() == result.keys()


def test_twenty_visitors_at_once_each_get_their_own_answer(blocks, monkeypatch, tmp_path):
    monkeypatch.setattr(Analyzer, "analyze", lambda self, path: Analysis("error", path.read_text()))
    contents = [f"visitor {number // 2}" for number in range(20)]  # Pairs send the very same file.
    paths = [tmp_path / str(number) / "eye.jpg" for number in range(20)]
    for path, content in zip(paths, contents, strict=True):
        path.parent.mkdir()
        path.write_text(content)
    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(lambda path: analyse(blocks.local_url, handle_file(path))[0]["reason"], paths)
    assert list(answers) == contents


def test_a_full_queue_says_so(http, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(Analyzer, "analyze", lambda self, path: release.wait(60) and Analysis("error"))
    call = {"data": [{"path": put(http).json()[0]}]}
    try:
        answers = [http.post("gradio_api/call/analyze", json=call) for _ in range(server.QUEUE_SIZE + 5)]
    finally:
        release.set()
    assert answers[0].status_code == 200
    assert answers[-1].status_code == 503
    assert "Queue is full" in answers[-1].text
    last_admitted = [answer for answer in answers if answer.is_success][-1].json()["event_id"]
    assert "event: complete" in http.get(f"gradio_api/call/analyze/{last_admitted}").text


def test_no_file_is_served_not_even_an_upload(http):
    (path,) = put(http).json()
    assert Path(path).is_file()
    for route in f"file={path}", f"file/{path}", "deep_link?session_hash=any", "runs":
        assert http.get(f"gradio_api/{route}").status_code == 404
    assert http.get("monitoring").status_code == 403


def test_only_an_upload_can_be_analysed(blocks, http):
    inside = Path(put(http).json()[0]).parent
    sideways = inside / os.path.relpath(EXAMPLE, inside)
    for named in {"path": str(EXAMPLE)}, {"path": str(sideways)}, handle_file(f"{blocks.local_url}favicon.ico"):
        with pytest.raises(AppError, match="Upload the photograph itself"):
            analyse(blocks.local_url, named)


def test_a_visitor_finds_only_their_own_cases():
    mine, theirs = Visit(case=Case("mine", None)), Visit(batch=[Case("theirs", None)])
    assert mine.find(mine.case.id).name == "mine"
    with pytest.raises(ValueError, match="no longer has"):
        mine.find(theirs.batch[0].id)


def test_an_oversized_upload_is_refused(blocks, http, monkeypatch):
    assert blocks.max_file_size == 200_000_000
    monkeypatch.setattr(blocks, "max_file_size", 1000)
    assert put(http, bytes(2000)).status_code == 413


def test_uploads_and_results_go_within_the_hour(blocks, http, monkeypatch):
    assert privacy.KEEP_SECONDS + 2 * 60 <= 3600
    old, recent = (Path(put(http).json()[0]) for _ in range(2))
    os.utime(old, (time.time() - 3600,) * 2)
    assert wait_until(lambda: not old.exists())
    assert recent.exists()
    with pytest.raises(ValueError, match="Upload it again"):
        Analyzer(None).current(Case("old", old))

    analyse(blocks.local_url, handle_file(recent))
    assert blocks.state_holder.session_data
    monkeypatch.setattr(privacy, "KEEP_SECONDS", 0)
    assert wait_until(lambda: not blocks.state_holder.session_data)


def test_the_defaults_are_private(blocks, http):
    assert (blocks.server_name, blocks.share) == ("127.0.0.1", False)
    assert not blocks.analytics_enabled
    assert not blocks.run_history
    assert http.get("").headers["Content-Security-Policy"].startswith("default-src 'self'")
    assert "Photographs stay on the computer" in http.get("config").text


def test_a_hosted_page_says_so_and_deletes_its_uploads_when_terminated(tmp_path):
    space = {"SPACE_ID": "clinic/retina-hub", "GRADIO_TEMP_DIR": str(tmp_path)}
    with running_app(**space) as (url, _), httpx.Client(base_url=url, timeout=60) as http:
        page = http.get("config").text
        assert "on Hugging Face" in page
        assert "huggingface.co/spaces/clinic/retina-hub/tree/main" in page
        assert Path(put(http).json()[0]).is_relative_to(tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
