"""What the tests of the installed package and of the manual share."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["KAIROS_BUILD"])


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, and returns its output."""

    def checked(*command, **options):
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return checked


@pytest.fixture(scope="session")
def prefix(tmp_path_factory, build, run):
    """An install that has been moved."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")
