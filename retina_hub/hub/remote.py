"""One repository on the Hub: every request that publishing makes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.utils import HFValidationError, validate_repo_id

Files = dict[str, bytes]
"""By path in the repository."""

ADVICE = {
    401: "The token is not valid. Run `hf auth login`, or correct HF_TOKEN, which takes precedence.",
    403: "The token needs write access to this namespace.",
}
RETRY = "Run the command again: what has been uploaded is not sent twice."


class PublishError(RuntimeError):
    """The message says what to do."""


@dataclass(frozen=True)
class Repository:
    repo_id: str
    kind: Literal["model", "space"] = "model"
    public: bool = False

    def __post_init__(self) -> None:
        try:
            validate_repo_id(self.repo_id)
        except HFValidationError as error:
            raise PublishError(str(error)) from error
        if "/" not in self.repo_id:
            raise PublishError(f"Name the repository with its owner, as OWNER/{self.repo_id}.")

    def reserve(self) -> None:
        """Create it, empty and private, so that a wrong token or name shows before any work is done."""
        if not get_token():
            raise PublishError(
                "No Hugging Face token was found. Run `hf auth login`, or set HF_TOKEN to a write token."
            )
        with self._client("create") as api:
            sdk = "gradio" if self.kind == "space" else None
            api.create_repo(self.repo_id, repo_type=self.kind, private=True, exist_ok=True, space_sdk=sdk)
            private = api.repo_info(self.repo_id, repo_type=self.kind).private
        if not private and not self.public:
            raise PublishError(f"{self.repo_id} is public. Add --public, or make it private in its settings.")

    def upload(self, files: Files) -> str:
        """Commit the files that differ, if any, to a reserved repository. Returns the revision that holds them all."""
        additions = [CommitOperationAdd(path, content) for path, content in files.items()]
        with self._client("upload to") as api:
            commit = api.create_commit(
                self.repo_id, additions, commit_message="Publish from Retina Hub", repo_type=self.kind
            )
            if self.public and api.repo_info(self.repo_id, repo_type=self.kind).private:
                api.update_repo_settings(self.repo_id, repo_type=self.kind, private=False)
        print(f"{commit.repo_url} is at {commit.oid[:8]}, {'public' if self.public else 'private'}.")
        return commit.oid

    @contextmanager
    def _client(self, action: str) -> Iterator[HfApi]:
        try:
            yield HfApi()
        except Exception as error:  # The client's errors, its HTTP library's and Xet's share no narrower base.
            status = getattr(getattr(error, "response", None), "status_code", 0)
            cause = " ".join(str(getattr(error, "server_message", None) or error).split()).rstrip(".")
            raise PublishError(f"Cannot {action} {self.repo_id}: {cause}. {ADVICE.get(status, RETRY)}") from error
