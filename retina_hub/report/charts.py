"""Small SVG charts, the same on the page and in the PDF. Their ink is `currentColor`, to suit light and dark."""

import math
from html import escape

import numpy as np

from retina_hub.measure.screening import PAPER_VCDR
from retina_hub.report.wording import ratio
from retina_hub.result import Analysis, Disc

WIDTH = 320
BLUE, ORANGE = "#3b82d6", "#e0661b"
RIM_RADIUS = 76


def vcdr_scale(analysis: Analysis) -> str:
    """The ratio and its interval from 0 to 1, with the paper's threshold and any value before correction."""

    def x(vcdr: float) -> float:
        return 8 + vcdr * (WIDTH - 16)

    shapes = [_tag("rect", x=x(0), y=12, width=x(1) - x(0), height=8, rx=4, fill="currentColor", fill_opacity=0.12)]
    if analysis.vcdr_low is not None and analysis.vcdr_high is not None:
        low, high = x(analysis.vcdr_low), x(analysis.vcdr_high)
        shapes.append(_tag("rect", x=low, y=10, width=high - low, height=12, rx=6, fill=BLUE, fill_opacity=0.4))
    shapes.append(_line(x(PAPER_VCDR), 4, x(PAPER_VCDR), 28))
    shapes += [_text(x(0), 42, "0"), _text(x(PAPER_VCDR), 42, f"{PAPER_VCDR}, the paper's rule"), _text(x(1), 42, "1")]
    if analysis.original is not None and analysis.original.vcdr is not None:
        shapes.append(_tag("circle", cx=x(analysis.original.vcdr), cy=16, r=6, fill="none", stroke="currentColor"))
    if analysis.vcdr is not None:
        shapes.append(_tag("circle", cx=x(analysis.vcdr), cy=16, r=7, fill=BLUE))
    return _svg(46, f"vCDR {ratio(analysis.vcdr)} on a scale from 0 to 1", shapes)


def rim_clock(analysis: Analysis, disc: Disc) -> str:
    """The rim as a ring, the way up that the photograph shows it, with the ISNT widths and the narrowest point."""
    height = 250
    x, y = centre = np.array([WIDTH / 2, height / 2])
    angles = np.linspace(0, 2 * np.pi, len(disc.rim_profile), endpoint=False)
    directions = np.column_stack([np.sin(angles), -np.cos(angles)])
    outer = centre + RIM_RADIUS * directions
    # Widths are shares of the diameter, so 0.5 reaches the centre.
    inner = centre + RIM_RADIUS * directions * (1 - 2 * np.array(disc.rim_profile)).clip(0)[:, None]
    ring = f"M{svg_points(outer)}Z M{svg_points(inner[::-1])}Z"
    shapes = [_tag("path", d=ring, fill=BLUE, fill_opacity=0.3, stroke=BLUE, stroke_width=1.2)]

    for hour, direction in enumerate(directions[:: len(directions) // 12]):
        label_x, label_y = centre + (RIM_RADIUS + 11) * direction
        shapes.append(_text(label_x, label_y + 3, str(hour or 12), font_size=9))
    narrowest = int(np.argmin(disc.rim_profile))
    shapes.append(_line(*inner[narrowest], *outer[narrowest], stroke=ORANGE, stroke_width=4, stroke_linecap="round"))

    # The nose is to the right in a photograph of a right eye.
    nasal = 128 if analysis.eye == "right" else -128
    for name, width, label_x, label_y in (
        ("Superior", disc.superior_rim, x, y - 114),
        ("Inferior", disc.inferior_rim, x, y + 108),
        ("Nasal", disc.nasal_rim, x + nasal, y - 3),
        ("Temporal", disc.temporal_rim, x - nasal, y - 3),
    ):
        if width is not None:
            shapes += [_text(label_x, label_y, name), _number(label_x, label_y + 15, ratio(width))]
    return _svg(height, "The rim's width around the clock", shapes)


def risk_bars(analysis: Analysis) -> str:
    """A bar an input: how many times it multiplies the odds of a typical eye."""
    row_height, middle, reach = 44, WIDTH / 2, 112
    shares = sorted(analysis.risk_shares, key=lambda share: -abs(share.log_odds))
    # Small effects stay small: a full bar is at least a sevenfold change.
    full = max([2.0, *(abs(share.log_odds) for share in shares)])
    shapes = []
    for row, share in enumerate(shares):
        top, length = row * row_height, reach * share.log_odds / full
        raises = share.log_odds > 0
        factor = ("\N{MULTIPLICATION SIGN}" if raises else "÷") + f"{math.exp(abs(share.log_odds)):.1f}"
        colour, left = ORANGE if raises else BLUE, middle + min(length, 0)
        shapes += [
            _text(0, top + 12, share.label, text_anchor="start", font_size=12, fill_opacity=1),
            _text(WIDTH, top + 12, ratio(share.value), text_anchor="end", font_size=12),
            _tag("rect", x=left, y=top + 21, width=abs(length), height=10, rx=2, fill=colour),
            _line(middle, top + 18, middle, top + 34),
            _number(middle + length + (24 if raises else -24), top + 30, factor, font_size=11),
        ]
    bottom = len(shares) * row_height + 10
    shapes.append(_text(middle - 8, bottom, "lowers the odds", text_anchor="end"))
    shapes.append(_text(middle + 8, bottom, "raises the odds", text_anchor="start"))
    shapes.append(_text(middle, bottom + 14, "from those of a typical eye"))
    return _svg(bottom + 18, "How far each input moved the probability", shapes)


def svg_points(points: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _svg(height: int, description: str, shapes: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" class="chart" role="img" '
        f'aria-label="{escape(description)}">{"".join(shapes)}</svg>'
    )


def _tag(name: str, text: str = "", **attributes: float | str) -> str:
    values = {key: value if isinstance(value, str) else f"{value:.2f}" for key, value in attributes.items()}
    listed = " ".join(f'{key.replace("_", "-")}="{value}"' for key, value in values.items())
    return f"<{name} {listed}>{escape(text)}</{name}>"


def _line(x1: float, y1: float, x2: float, y2: float, **style: float | str) -> str:
    return _tag("path", "", **{"d": f"M{x1:.1f},{y1:.1f} L{x2:.1f},{y2:.1f}", "stroke": "currentColor", **style})


def _text(x: float, y: float, text: str, **style: float | str) -> str:
    quiet: dict[str, float | str] = {"font_size": 11, "text_anchor": "middle", "fill_opacity": 0.7}
    return _tag("text", text, x=x, y=y, fill="currentColor", **quiet | style)


def _number(x: float, y: float, text: str, font_size: int = 14) -> str:
    return _text(x, y, text, font_size=font_size, font_weight="bold", fill_opacity=1)
