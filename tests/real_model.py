"""What the tests of the local model need. They skip without it, unless everything must run."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest


def missing(reason):
    (pytest.fail if os.environ.get("ANTIGRAVITY_TEST_EVERYTHING") else pytest.skip)(reason)


def require_runtime():
    if not find_spec("litert_lm_cli"):
        missing('LiteRT-LM is not installed: pip install ".[local]"')


def real_model():
    """The path of the converted SmolLM2-135M."""
    require_runtime()
    if not (path := os.environ.get("ANTIGRAVITY_TEST_MODEL")):
        missing(
            "ANTIGRAVITY_TEST_MODEL is not set: set it to the path printed by "
            "python scripts/convert_model.py HuggingFaceTB/SmolLM2-135M-Instruct"
        )
    return Path(path).absolute()
