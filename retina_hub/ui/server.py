"""Starting and stopping the page. Gradio's defaults suit a public demo, so most of them are overridden here."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import gradio as gr
from starlette.middleware import Middleware

from retina_hub.photo.photograph import MAX_MEGABYTES
from retina_hub.runtime.networks import load_networks
from retina_hub.runtime.weights import load_weights
from retina_hub.ui import privacy, views
from retina_hub.ui.case import Analyzer
from retina_hub.ui.page import Page

QUEUE_SIZE = 64
REMEMBERED_VISITORS = 100


def launch(weights: str | None = None, host: str | None = None, port: int | None = None) -> None:
    """Serve the page until it is interrupted or terminated. It listens on loopback unless `host` says otherwise."""
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        if threading.current_thread() is threading.main_thread():
            # Left alone, SIGTERM would end the process with the uploads still on disk.
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        stack.enter_context(serve(weights, host, port)).block_thread()


@contextmanager
def serve(weights: str | None = None, host: str | None = None, port: int | None = None) -> Iterator[gr.Blocks]:
    """The page, running in the background. Leaving the block stops it and deletes every upload."""
    # A Space sets this variable to listen on every interface.
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    load_networks(weights)
    analyzer = Analyzer(weights)

    with privacy.private_uploads() as uploads:
        blocks = Page(analyzer, uploads, privacy.Hosting.at(host), load_weights(weights).evaluation).blocks
        privacy.forbid_fetching(blocks)
        blocks.queue(max_size=QUEUE_SIZE, api_open=False).launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            ssr_mode=False,
            pwa=False,
            footer_links=["api"],
            max_file_size=MAX_MEGABYTES * 10**6,
            state_session_capacity=REMEMBERED_VISITORS,
            app_kwargs={"middleware": [Middleware(privacy.Guard)]},
            theme=views.THEME,
            head=f"<style>{views.asset('page.css')}</style>",
            favicon_path=views.ASSETS / "icon.svg",
        )
        try:
            with privacy.sweeping(uploads, blocks, analyzer):
                print(f"Retina Hub is at {blocks.local_url}", flush=True)
                yield blocks
        finally:
            blocks.close(verbose=False)
