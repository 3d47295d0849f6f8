"""Whether an outlined cup can be seen at all."""

import cv2
import numpy as np

from retina_hub.processing.disc_cup import CUP, RIM, box_of, draw_mask, vertical_ratio
from retina_hub.processing.window import Window

NO_PALLOR = "The outlined cup is no paler than the rim, so this disc may have none."

DISC_PX = 160
# A larger cup may be no paler than its rim because the whole disc is pale.
LARGEST_DOUBTED_VCDR = 0.5


def may_be_cupless(pixels: np.ndarray, disc: np.ndarray, cup: np.ndarray | None) -> bool:
    """The cup is small and no paler than the rim, so it may be only where the network expects one."""
    if cup is None:
        return True
    if vertical_ratio(disc, cup) > LARGEST_DOUBTED_VCDR:
        return False
    window = Window.around(box_of(disc), DISC_PX)
    mask = draw_mask(window.to_view(disc), window.to_view(cup), (DISC_PX, DISC_PX))
    # Red is often saturated. The palest tenth of each region is clear of its vessels.
    pallor = cv2.GaussianBlur(window.cut(pixels)[..., 1:].sum(2, dtype=np.float32), (0, 0), 1.5)
    in_cup, in_rim = pallor[mask == CUP], pallor[mask == RIM]
    return not in_cup.size or bool(np.percentile(in_cup, 90) < np.percentile(in_rim, 90))
