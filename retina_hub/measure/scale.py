"""Whether a scale in microns per pixel can be true of a fundus photograph."""

# From a 50-megapixel view of the disc to a 45-degree field in 200 pixels. Millimetres per pixel fall far below.
MICRONS_PER_PIXEL = (0.5, 70.0)
# Nearly every disc is 1.2 to 2.5 mm across; the margin allows for the eye's own magnification.
DISC_DIAMETER_UM = (800.0, 3500.0)


def check_scale(microns_per_pixel: float) -> None:
    """Raise ValueError for a scale that no fundus photograph has, such as one typed in millimetres."""
    low, high = MICRONS_PER_PIXEL
    if low <= microns_per_pixel <= high:
        return
    message = f"A scale of {microns_per_pixel:g} is implausible: expected microns per pixel, from {low:g} to {high:g}."
    if low <= 1000 * microns_per_pixel <= high:
        message += f" If that is millimetres per pixel, give {1000 * microns_per_pixel:g}."
    raise ValueError(message)


def plausible_for_disc(microns_per_pixel: float, disc_diameter_px: float) -> bool:
    """Whether the scale gives the disc a human size. It does not once a photograph has been much resized."""
    low, high = DISC_DIAMETER_UM
    return low <= microns_per_pixel * disc_diameter_px <= high
