"""What each repository holds. Nothing that is not named here is ever uploaded."""

import json
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from huggingface_hub import SpaceCardData

from retina_hub.hub.remote import Files, PublishError
from retina_hub.runtime.weights import MODEL_FILES, read_json

PACKAGE = Path(__file__).parents[1]
CARD = "README.md"
NAMESPACE = "NAMESPACE"
"""Stands for the owner in a card until it is published."""
RECORDS = ("training.json", "calibration.json", "evaluation.json")
SPACE_SOURCES = ("**/*.py", "ui/templates/*.html", "ui/assets/*.css", "ui/assets/*.js", "ui/assets/*.svg")
# Spaces would choose 3.10.
SPACE_PYTHON = "3.11"
# Debian's fonts for the scripts that the PDF's own two lack.
SPACE_PACKAGES = "fonts-noto-core\n"

SPACE_APP = '''"""Written by `retina-hub publish`."""

from retina_hub.ui import launch

if __name__ == "__main__":
    launch(weights="{weights}")
'''
SPACE_CARD = """---
{metadata}
---

# Retina Hub

Vessels, optic disc and cup, the vertical cup-to-disc ratio and an explained glaucoma screening result from one colour
fundus photograph. For research only: it is not a medical device. Do not send it patients' photographs.

The code is under the AGPL-3.0. Each model's card gives its accuracy, its training data and their terms.
"""


def model_files(folder: Path, namespace: str) -> Files:
    # Imported late, because it loads `transformers`.
    from retina_hub.models.repository import remote_code

    files = _read(folder, MODEL_FILES) | _card_and_records(folder, namespace)
    code = remote_code(read_json(folder / "config.json")["model_type"])
    return files | {name: source.encode() for name, source in code.items()}


def manifest_files(folder: Path, namespace: str, components: dict[str, dict[str, str]]) -> Files:
    """`components` gives each role's `name`, `repo_id` and `revision`."""
    config = read_json(folder / "config.json") | {"components": components}
    return {"config.json": f"{json.dumps(config, indent=2)}\n".encode()} | _card_and_records(folder, namespace)


def space_files(weights: str, models: list[str]) -> Files:
    """The package without its weights, and an app that loads these from the Hub."""
    sources = {path.relative_to(PACKAGE).as_posix() for pattern in SPACE_SOURCES for path in PACKAGE.glob(pattern)}
    package = _read(PACKAGE.parent, sorted(f"retina_hub/{name}" for name in sources if not name.startswith("weights/")))
    card = SpaceCardData(
        title="Retina Hub",
        sdk="gradio",
        sdk_version=metadata.version("gradio"),
        python_version=SPACE_PYTHON,
        app_file="app.py",
        license="agpl-3.0",
        models=models,
    )
    written = {
        CARD: SPACE_CARD.format(metadata=card.to_yaml()),
        "app.py": SPACE_APP.format(weights=weights),
        "packages.txt": SPACE_PACKAGES,
    }
    return {name: text.encode() for name, text in written.items()} | _requirements_and_licence() | package


def _requirements_and_licence() -> Files:
    """A checkout has the files themselves, which may be newer than its installation. A wheel has its metadata."""
    if (PACKAGE.parent / "train/recipes").is_dir():
        return _read(PACKAGE.parent, ("requirements.txt", "LICENSE"))
    wheel = metadata.distribution("retina-hub")
    requirements = "".join(f"{line}\n" for line in wheel.requires or () if "extra ==" not in line)
    return {"requirements.txt": requirements.encode(), "LICENSE": (wheel.read_text("licenses/LICENSE") or "").encode()}


def _card_and_records(folder: Path, namespace: str) -> Files:
    card = _read(folder, [CARD])[CARD].replace(NAMESPACE.encode(), namespace.encode())
    return {CARD: card} | _read(folder, [name for name in RECORDS if (folder / name).exists()])


def _read(folder: Path, names: Iterable[str]) -> Files:
    try:
        return {name: (folder / name).read_bytes() for name in names}
    except OSError as error:
        raise PublishError(f"Cannot read {error.filename}: {error.strerror}.") from error
