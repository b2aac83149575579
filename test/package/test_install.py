"""An install that has been moved serves outside projects, and so does the Debian package."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("language", ["C", "CXX", "Fortran"])
def test_find_package(root, prefix, run, tmp_path, language):
    if language == "Fortran" and not any(prefix.rglob("kairos.mod")):
        pytest.skip("this build has no Fortran module")
    project = root / "test/package/outside"
    run("cmake", "-S", project, "-B", tmp_path, f"-DLANGUAGE={language}", f"-DKairos_ROOT={prefix}")
    run("cmake", "--build", tmp_path)
    assert "RMS error" in run(tmp_path / "outside")


def test_nothing_names_the_checkout(root, build, prefix):
    if "CMAKE_BUILD_TYPE:STRING=Release" not in (build / "CMakeCache.txt").read_text():
        pytest.skip("debugging information names the sources")
    for path in filter(Path.is_file, prefix.rglob("*")):
        assert [folder for folder in (root, build) if f"{folder}/".encode() in path.read_bytes()] == [], path


def test_the_library_exports_only_its_interface(root, prefix, run):
    library = next(prefix.rglob("libkairos.so"))
    assert "[libkairos.so.1]" in run("readelf", "--dynamic", library)
    symbols = set(run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library).splitlines())
    declared = set(re.findall(r"KAIROS_EXPORT [^(]*\b(kairos_\w+)\(", (root / "c_api/kairos.h").read_text()))
    assert {name for name in symbols if re.match("kairos_(?!fortran_|private_)", name)} == declared
    foreign = [name.partition("[")[0] for name in symbols if not name.startswith("kairos_") and "Kairos::" not in name]
    assert foreign == ["Teuchos::PerformanceMonitorBase<Teuchos::Time>::counters_"]  # the process' table of timers
    details = {found[1] for name in symbols if (found := re.match(r"Kairos::Details::(\w+)", name))}
    assert details == {"agreeOn", "agreeOnCallback", "ensembleOf", "observationsOf"}  # for the headers' templates


def test_the_cycle_has_a_library_of_its_own(root, prefix, run, tmp_path):
    assert "netcdf" not in run("readelf", "--dynamic", next(prefix.rglob("libkairos.so")))
    library = next(prefix.rglob("libkairos_cycle.so"))
    symbols = set(run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).splitlines())
    declared = set(re.findall(r"KAIROS_EXPORT [^(]*\b(kairos_\w+)\(", (root / "c_api/kairos_cycle.h").read_text()))
    assert {name for name in symbols if not name.startswith("kairos_fortran_")} == declared

    (tmp_path / "model.c").write_text("#include <kairos_cycle.h>\nint main(void) { kairos_cycle_destroy(0); }\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(Model C)\nfind_package(Kairos REQUIRED)\n"
        "add_executable(model model.c)\ntarget_link_libraries(model Kairos::cycle)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DKairos_ROOT={prefix}")
    run("cmake", "--build", tmp_path)
    run(tmp_path / "model")


def test_a_build_without_trilinos_says_how_to_get_it(root, tmp_path):
    line = ["cmake", "-DCMAKE_DISABLE_FIND_PACKAGE_Trilinos=ON", "-P", root / "cmake/KairosTrilinos.cmake"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode != 0 and "cmake/install-dependencies" in done.stderr and "Trilinos_ROOT" in done.stderr


def test_the_fortran_module_has_every_c_function(root):
    declared = set(re.findall(r"KAIROS_EXPORT [^(]*\b(kairos_\w+)\(", (root / "c_api/kairos.h").read_text()))
    offered = set(re.findall(r"kairos_\w+", (root / "c_api/fortran/kairos.f90").read_text()))
    assert declared - offered == {"kairos_fields_set_points"}  # an argument of kairos_fields_add


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="this is no Debian system")
def test_the_debian_package(root, build, run, tmp_path):
    (tmp_path / "build").symlink_to(build)
    run("bash", "-ec", re.search("cpack .*", (root / "doc/installing.md").read_text())[0], cwd=tmp_path)
    (package,) = tmp_path.glob("kairos_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in needs for name in ("libtrilinos-tpetra", "libnetcdf", "libyaml-cpp", "mpi-default-bin"))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "kairos" in run(tmp_path / "root/usr/bin/kairos", "--version")
