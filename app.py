"""The page, on this computer or on a Hugging Face Space."""

import os

from retina_hub.ui import launch

if __name__ == "__main__":
    launch(weights=os.environ.get("RETINA_HUB_WEIGHTS") or None)
