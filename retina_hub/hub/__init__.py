"""Publishing on the Hugging Face Hub. Loading from it is in `retina_hub.runtime.weights`."""

from retina_hub.hub.publishing import publish, push_model
from retina_hub.hub.remote import PublishError, Repository

__all__ = ["PublishError", "Repository", "publish", "push_model"]
