"""The Node that `scripts/install-node-deps` installs."""

import os
from pathlib import Path

import pytest

CLIENT = Path(__file__).parents[2] / "clients" / "vercel"
BIN = CLIENT / "node_modules" / ".bin"


def node():
    if not (BIN / "node").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run scripts/install-node-deps first")
    return BIN / "node"
