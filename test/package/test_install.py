"""An install that has been moved serves outside projects, and the reference page is the schema's."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", os.environ["KAIROS_BUILD"], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_reference_page_is_current(prefix):
    assert run(prefix / "bin/kairos", "parameters") == (ROOT / "doc/parameters.md").read_text()


def test_pkg_config_serves_mpicc(prefix, tmp_path):
    package = next(prefix.rglob("kairos.pc"))
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", package))
    run("mpicc", ROOT / "example/minimal.c", "-o", tmp_path / "minimal", *flags, "-lm", f"-Wl,-rpath,{package.parents[1]}")
    assert "error" in run(tmp_path / "minimal").lower()


@pytest.mark.parametrize(
    ("language", "component", "source", "target"),
    [("C", "", "minimal.c", "Kairos::kairos m"), ("CXX", "COMPONENTS Tpetra", "tpetra.cpp", "Kairos::tpetra")],
)
def test_find_package(prefix, tmp_path, language, component, source, target):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(Outside {language})
        find_package(Kairos REQUIRED {component})
        add_executable(outside "{ROOT / "example" / source}")
        target_link_libraries(outside {target})
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert "error" in run(tmp_path / "build/outside").lower()


def test_the_library_exports_only_its_interface(prefix):
    symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", next(prefix.rglob("libkairos.so")))
    assert "kairos_analyze\n" in symbols
    assert [line for line in symbols.splitlines() if not line.startswith("kairos_") and "Kairos::" not in line] == []
