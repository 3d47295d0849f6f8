"""The page's HTML, from the Jinja templates beside this file. They escape every value."""

from base64 import b64encode
from pathlib import Path

import gradio as gr
import jinja2
import numpy as np

from retina_hub.measure import screening
from retina_hub.report import charts, pictures, wording
from retina_hub.report.figures import FIGURE_LABELS

ASSETS = Path(__file__).parent / "assets"
# The font comes from Gradio's own files, so the browser asks no other host.
THEME = gr.themes.Base(
    primary_hue="blue",
    neutral_hue="slate",
    font=[gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(body_background_fill="#f3f5f8", body_background_fill_dark="#0d131b")


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def _data_url(content: bytes, media_type: str = "application/octet-stream") -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _jpeg_url(picture: np.ndarray) -> str:
    return _data_url(pictures.encode(picture), "image/jpeg")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("retina_hub.ui"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(charts=charts, pictures=pictures, screening=screening, wording=wording)
_TEMPLATES.globals.update(asset=asset, FIGURE_LABELS=FIGURE_LABELS)
_TEMPLATES.filters.update(data_url=_data_url, jpeg_url=_jpeg_url, ratio=wording.ratio, percent=wording.percent)
