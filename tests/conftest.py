import os
from pathlib import Path

import pytest
import skimage.data


@pytest.fixture(scope="session")
def data():
    """The folder of labelled photographs; tests that ask for it are skipped without one."""
    if not (folder := os.environ.get("RETINA_HUB_DATA")):
        pytest.skip("RETINA_HUB_DATA names no data folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def example():
    return skimage.data.retina()


@pytest.fixture(scope="session")
def example_analysis(example):
    from retina_hub import analyze

    return analyze(example)


def pytest_addoption(parser):
    parser.addoption("--update-stored", action="store_true", help="Store the released weights' outputs anew.")
