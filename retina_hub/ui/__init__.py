"""The Gradio page and its `/analyze` endpoint."""

from retina_hub.ui.server import launch

__all__ = ["launch"]
