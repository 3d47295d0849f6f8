"""Where uploads lie, when they are deleted, and which of Gradio's routes a visitor can reach."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from retina_hub.ui.case import Analyzer

KEEP_SECONDS = 55 * 60
SWEEP_SECONDS = 60
# Pictures and reports travel inside the answer to the visitor who asked, so no route needs to serve a file.
OPEN_ROUTES = {
    *("upload", "queue", "call", "cancel", "reset", "heartbeat"),
    *("info", "openapi.json", "app_id", "startup-events"),
}
# The browser itself then refuses every other host. Gradio needs inline scripts and eval.
CONTENT_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


@dataclass(frozen=True)
class Hosting:
    """Where a visitor's photograph goes."""

    is_local: bool
    space: str | None

    @classmethod
    def at(cls, host: str) -> "Hosting":
        space = os.environ.get("SPACE_ID")
        return cls(is_local=host in ("127.0.0.1", "localhost", "::1", "[::1]") and not space, space=space)


@dataclass(frozen=True)
class Uploads:
    folder: Path

    def find(self, path: object) -> Path | None:
        """The upload that a request names, or None if it names anything else."""
        with suppress(OSError, ValueError):
            if (file := Path(str(path)).resolve()).is_relative_to(self.folder) and file.is_file():
                return file
        return None


@contextmanager
def private_uploads() -> Iterator[Uploads]:
    """Point Gradio at a folder that only this user can read, and delete it afterwards."""
    variable = "GRADIO_TEMP_DIR"
    if parent := os.environ.get(variable):
        Path(parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="retina-hub-", dir=parent or None, ignore_cleanup_errors=True) as name:
        uploads = Uploads(Path(name).resolve())
        os.environ[variable] = str(uploads.folder)
        try:
            yield uploads
        finally:
            del os.environ[variable]
            if parent:
                os.environ[variable] = parent


def sweep(uploads: Uploads, blocks: gr.Blocks, analyzer: Analyzer, before: float) -> None:
    """Delete what arrived before a time, from the disk and from memory."""
    for path in list(uploads.folder.rglob("*")):
        # A folder that is not empty yet, or a file that is open, waits for the next sweep.
        with suppress(OSError):
            if path.stat().st_mtime < before:
                (path.rmdir if path.is_dir() else path.unlink)()
                analyzer.forget()
    # Gradio keeps a copy of the last thing that it showed each visitor, pictures included.
    visitors = blocks.state_holder
    with visitors.lock:
        for visitor, last_seen in list(visitors.time_last_used.items()):
            if last_seen.timestamp() < before:
                visitors.session_data.pop(visitor, None)
                del visitors.time_last_used[visitor]


@contextmanager
def sweeping(uploads: Uploads, blocks: gr.Blocks, analyzer: Analyzer) -> Iterator[None]:
    stop = threading.Event()

    def keep_sweeping() -> None:
        while not stop.wait(SWEEP_SECONDS):
            sweep(uploads, blocks, analyzer, before=time.time() - KEEP_SECONDS)

    threading.Thread(target=keep_sweeping, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def forbid_fetching(blocks: gr.Blocks) -> None:
    """Gradio downloads any URL that is passed as a file. An upload is in its place already."""

    async def leave_in_place(path: str) -> str:
        return path

    for block in blocks.blocks.values():
        block.async_move_resource_to_block_cache = leave_in_place


@dataclass
class Guard:
    """Middleware that closes the routes that the page does not use, and keeps the browser to this server."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = CONTENT_POLICY
            await send(message)

        _, is_api, route = scope.get("path", "").partition("/gradio_api/")
        is_closed = is_api and route.partition("/")[0] not in OPEN_ROUTES
        app = PlainTextResponse("Not found", 404) if is_closed else self.app
        await app(scope, receive, send_with_policy)
