"""The manual's code and commands run against an install, and print what it says."""

import ctypes
import os
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = ["README.md", *sorted(f"doc/{page.name}" for page in ROOT.glob("doc/*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [text for name, text in found if name == language]


@pytest.fixture
def shell(build, prefix, run, tmp_path):
    library = next(prefix.rglob("libkairos.so")).parent
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{build}/test/benchmark:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{library}/pkgconfig",
        "LD_LIBRARY_PATH": f"{library}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":"),
        "CMAKE_PREFIX_PATH": str(prefix),
    }
    return lambda script: run("bash", "-ec", script, cwd=tmp_path, env=environment)


@pytest.fixture
def twin(build, run, tmp_path):
    run(build / "example/twin", "make", tmp_path)
    return tmp_path


def test_the_reference_page_is_the_schemas(shell):
    assert shell("kairos parameters") == (ROOT / "doc/parameters.md").read_text()


@pytest.mark.parametrize("page", PAGES)
def test_links_and_settings_are_valid(prefix, page):
    for target in re.findall(r"\]\(([^)#]+)", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / target).exists()
    library, handle = ctypes.CDLL(next(prefix.rglob("libkairos.so"))), ctypes.c_void_p()
    for settings in blocks(page, "yaml"):
        assert library.kairos_parameters_parse(settings.encode(), ctypes.byref(handle)) == 0, settings
        library.kairos_parameters_destroy(ctypes.byref(handle))


def test_the_tutorial(twin, shell):
    printed = shell("".join(blocks("doc/tutorial.md", "sh"))) + (twin / "observations.csv").read_text()
    for quoted in blocks("doc/tutorial.md", ""):
        assert quoted in printed
    assert (twin / "analysis/diagnostics.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", ["README.md", "doc/command.md"])
def test_from_files_to_a_plot(twin, shell, page):
    (twin / "forecast").mkdir()
    shutil.move(twin / "forecast.nc", twin / "forecast")
    script = next(block for block in blocks(page, "sh") if "kairos inspect" in block)
    assert "1487 used" in shell(script[script.index("kairos inspect") :])
    assert (twin / "analysis/diagnostics.png").exists()


def test_observations_at_their_own_times_give_the_better_analysis(build, shell, tmp_path):
    shutil.copy(ROOT / "example/lorenz96/window.yaml", tmp_path)
    printed = shell(f"PATH={build}/example:$PATH\n" + blocks("doc/cycling.md", "sh")[0])
    assert blocks("doc/cycling.md", "")[0] in printed


@pytest.mark.parametrize(("language", "suffix"), [("c", "c"), ("fortran", "f90"), ("cpp", "cpp")])
def test_coupling(prefix, shell, tmp_path, language, suffix):
    if language == "fortran" and not any(prefix.rglob("kairos.mod")):
        pytest.skip("this build has no Fortran module")
    page = "doc/coupling.md"
    (tmp_path / f"model.{suffix}").write_text(*blocks(page, language))
    (tmp_path / "CMakeLists.txt").write_text(*blocks(page, "cmake"))
    with_cmake = "cmake -B . >&2 && cmake --build . >&2 && mpirun -n 2 ./model"
    script = next((block for block in blocks(page, "sh") if f"model.{suffix} " in block), with_cmake)
    assert shell(script) == "mean 12.0\n" * 2


@pytest.mark.parametrize(("language", "suffix"), [("c", "c"), ("fortran", "f90")])
def test_a_running_model(prefix, shell, tmp_path, language, suffix):
    if language == "fortran" and not any(prefix.rglob("kairos_cycle.mod")):
        pytest.skip("this build has no Fortran module")
    page = "doc/model.md"
    (program,) = blocks(page, language)
    assert len(program.splitlines()) < 40
    (tmp_path / f"model.{suffix}").write_text(program)
    inputs, *builds = blocks(page, "sh")
    assert shell(inputs + next(block for block in builds if f"model.{suffix} " in block)) == "282.0 K\n"


def test_stacked_operators(shell, tmp_path):
    function, calls = blocks("doc/observations.md", "c")[0].split("\n\n")
    (tmp_path / "stack.c").write_text(f"""
        #include <kairos.h>
        #include <math.h>
        #include <stdio.h>
        {function}
        int main(void) {{
          const int64_t thermometers = 1, t_offsets[] = {{0, 1}}, t_rows[] = {{0}};
          const int64_t anemometers = 1, uv_offsets[] = {{0, 1, 2}}, uv_rows[] = {{1, 2}};
          double t_weights[] = {{1}}, uv_weights[] = {{1, 1}}, state[] = {{280, 3, 4}}, predicted[2] = {{0}};
          kairos_filter *filter;
          kairos_fields *fields;
          MPI_Init(NULL, NULL);
          kairos_create(MPI_COMM_WORLD, NULL, &filter);
          kairos_set_points(filter, 1, 3, 0, NULL);
          kairos_set_observation_sites(filter, 2, NULL);
          {calls}
          kairos_fields_create(&fields);
          kairos_fields_add(fields, "state", KAIROS_DOUBLE, state, 3, 3, 1, 3);
          kairos_predict(filter, 1, fields, predicted, 2);
          printf("%g %g", predicted[0], predicted[1]);
          kairos_destroy(&filter);
          return MPI_Finalize();
        }}""")
    assert shell("mpicc stack.c $(pkg-config --cflags --libs kairos) -lm && ./a.out") == "280 5"


def test_the_benchmarks_commands_on_a_small_grid(shell):
    lines = "".join(blocks("doc/performance.md", "sh")).splitlines()
    commands = [re.sub(r"-n \d+", "-n 2", line.split("#")[0]) + " side=20 cycles=1" for line in lines]
    assert commands
    for command in commands:
        assert "us per point" in shell(command)
