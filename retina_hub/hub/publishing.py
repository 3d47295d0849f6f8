"""Publishing a set of weights with its Space, or one trained model."""

from collections.abc import Callable
from pathlib import Path

from retina_hub.hub.contents import manifest_files, model_files, space_files
from retina_hub.hub.credits import data_terms
from retina_hub.hub.remote import Files, PublishError, Repository
from retina_hub.runtime.weights import BUNDLED, MANIFEST, WeightsError, load_weights

SPACE = "retina-hub"
SPACE_TOKEN_ADVICE = """
The Space cannot read the private models until it has a token of its own. Never give it your write token.
  1. In your Hugging Face settings, under Access Tokens, make a fine-grained token that can only read
     {models}.
  2. In the settings of the Space {space}, under Variables and secrets, add it as a secret named HF_TOKEN."""


def publish(namespace: str, *, public: bool = False, dry_run: bool = False, weights: Path = BUNDLED) -> None:
    """Upload the models, then `fundus-analysis`, which pins their revisions, then the Space, which pins that."""
    try:
        local = load_weights(weights)
    except WeightsError as error:
        raise PublishError(str(error)) from error
    models = {role: Repository(f"{namespace}/{model.name}", public=public) for role, model in local.models.items()}
    manifest = Repository(f"{namespace}/{MANIFEST}", public=public)
    space = Repository(f"{namespace}/{SPACE}", "space", public)
    model_ids = [repository.repo_id for repository in (manifest, *models.values())]

    send: Callable[[Repository, Files], str] = _list_files if dry_run else Repository.upload
    if public:
        print(data_terms(), end="\n\n")
    if not dry_run:
        for repository in (*models.values(), manifest, space):
            repository.reserve()

    components = {}
    for role, model in local.models.items():
        revision = send(models[role], model_files(model.folder, namespace))
        components[role] = {"name": model.name, "repo_id": models[role].repo_id, "revision": revision}
    revision = send(manifest, manifest_files(local.folder, namespace, components))
    send(space, space_files(f"{manifest.repo_id}@{revision}", model_ids))

    if dry_run:
        print("Nothing was uploaded.")
    elif not public:
        print(SPACE_TOKEN_ADVICE.format(models=", ".join(model_ids), space=space.repo_id))


def push_model(folder: Path, repository: Repository) -> None:
    """Upload one saved model, with its card, to a reserved repository."""
    if repository.public:
        print(data_terms(), end="\n\n")
    repository.upload(model_files(folder, namespace=repository.repo_id.partition("/")[0]))


def _list_files(repository: Repository, files: Files) -> str:
    print(f"{repository.repo_id} ({'public' if repository.public else 'private'} {repository.kind})")
    for name, content in sorted(files.items()):
        print(f"{len(content):>12,}  {name}")
    return "main"
