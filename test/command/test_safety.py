"""Results appear whole or not at all, and nothing else is touched."""

import fcntl
import os
import shlex
import signal
import subprocess

import netCDF4
import numpy as np
import pytest
from cases import MEMBERS, Array, assert_close, command_line, kairos, snapshot, take, write_netcdf


def with_earlier_results(case):
    case.run("--set", "Inflation/Multiplicative=2", "--set", "Output/Increments=true")
    (case.output / "notes").mkdir()
    (case.output / "notes/log.txt").write_text("mine")


def test_a_new_run_replaces_earlier_results_and_keeps_other_files(case, clean, ranks):
    with_earlier_results(case)
    case.run(ranks=ranks)
    kept = {"increments.nc", "notes/log.txt"}
    assert {str(path) for path in snapshot(case.output)} == {"forecast.nc", "diagnostics.nc", "summary.json", *kept}
    assert_close(case.result("t"), clean["t"])
    assert not list(case.folder.glob(".*"))


def test_a_kill_while_writing(case, clean):
    with_earlier_results(case)
    case.arrays["ballast"] = Array(("n",), np.zeros(4_000_000))
    line = command_line("analyze", case.write())
    before, partial = snapshot(case.folder), case.folder / ".analysis.kairos-partial"
    with subprocess.Popen(line) as process:
        # The run advances only in short steps, so it cannot finish unseen however busy the machine is.
        while not (partial / "forecast.nc").exists():
            assert process.poll() is None
            process.send_signal(signal.SIGCONT)
            os.sched_yield()
            process.send_signal(signal.SIGSTOP)
        process.kill()
    assert {path: data for path, data in snapshot(case.folder).items() if path.parts[0] != partial.name} == before
    case.run()
    assert_close(case.result("t"), clean["t"])
    assert not partial.exists()


@pytest.mark.parametrize("victim", ["a-copy", "a-growing-file", "increments.nc"])
def test_a_write_that_fails(case, ranks, victim):
    """Files may not grow beyond 8 MiB, which leaves MPI enough for its own."""
    with_earlier_results(case)
    if victim == "a-copy":  # only the third rank's
        for m in range(MEMBERS):
            ballast = {"ballast": Array(("n",), np.zeros(1_100_000 if m == 2 else 1))}
            write_netcdf(case.folder / f"mem{m}.nc", take(case.arrays, "member", m) | ballast)
        case.settings["Ensemble/Files"] = "mem*.nc"
    else:  # whole numbers compress well, and their analysis does not
        values = np.random.default_rng(1).integers(0, 2, (MEMBERS, 1600, 7, 12))
        values = values.astype("f8" if victim == "a-growing-file" else "i1")
        case.arrays["q"] = Array(("member", "k", "lat", "lon"), values, options={"zlib": True, "complevel": 1})
        case.settings |= {"Ensemble/Variables": "q", "Output/Increments": True, "Output/Mean and Spread": False}
    *launcher, program, verb, configuration = command_line("analyze", case.write(), ranks=ranks)
    before = snapshot(case.folder)
    script = f"ulimit -f 16384; OMPI_MCA_btl_sm_segment_size=4194304 exec {shlex.join([program, verb, configuration])}"
    done = subprocess.run([*launcher, "sh", "-c", script], capture_output=True, text=True, timeout=120)
    name = {"a-copy": "mem2.nc", "a-growing-file": "forecast.nc"}.get(victim, victim)
    assert done.returncode == 1 and f"kairos: error: analysis/{name}" in done.stderr, done.stderr
    assert "File too large" in done.stderr and snapshot(case.folder) == before


@pytest.mark.parametrize("way", ["same-folder", "folder-link", "symbolic-link", "hard-link", "input-is-a-link", "dots"])
def test_an_output_that_would_overwrite_an_input(case, way):
    case.write()
    case.arrays, source = None, case.folder / "forecast.nc"
    if way in ("same-folder", "dots"):
        case.settings["Output/Directory"] = "." if way == "same-folder" else "new/.."
    elif way == "folder-link":
        case.output.symlink_to(case.folder)
    else:
        case.output.mkdir()
        result = case.output / "forecast.nc"
        if way == "input-is-a-link":
            source.rename(result)
            source, result = result, source
        (result.hardlink_to if way == "hard-link" else result.symlink_to)(source)
    case.refuse("Output/Directory", "input")


@pytest.mark.parametrize("keeps_order", [False, True])
def test_a_plain_hdf5_file_is_refused_at_the_start(case, clean, keeps_order, ranks):
    h5py = pytest.importorskip("h5py")
    with h5py.File(case.folder / "forecast.nc", "w", track_order=keeps_order) as file:
        arrays = {"member": Array(("member",), np.arange(MEMBERS))} | case.arrays
        for name, array in arrays.items():
            variable = file.create_dataset(name, data=array.values, track_order=keeps_order)
            variable.attrs.update(array.attributes)
            if array.dimensions == (name,):
                variable.make_scale(name)
            else:
                for d, dimension in enumerate(array.dimensions):
                    variable.dims[d].attach_scale(file[dimension])
    case.arrays = None

    if keeps_order:
        case.run(ranks=ranks)
        assert_close(case.result("ps"), clean["ps"])
    else:
        case.refuse("forecast.nc is a plain HDF5 file", "nccopy", ranks=ranks, arguments=["--dry-run"])


def test_two_runs_do_not_share_a_directory(case):
    partial = case.folder / ".analysis.kairos-partial"
    partial.mkdir()
    (partial / "forecast.nc").write_text("being written")
    lock = os.open(partial, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another run" in case.run(status=1).stderr
    os.close(lock)
    assert (partial / "forecast.nc").exists()


def test_users_text_stays_text(case):
    case.write()
    case.columns = None
    row = b"ps,10,0,1000,1,"
    text = b"variable,lon,lat,value,error,type\n" + row + b'"a/\x1b[2J%n\xff\nb"\n' + row + "bouée\n".encode()
    (case.folder / "observations.csv").write_bytes(text)
    shown = ["a/\\x1b[2J%n\\xff\\x0ab", "bouée"]
    for output in (case.run().stdout, kairos("inspect", case.folder / "observations.csv").stdout):
        assert "\x1b" not in output and all(name in output for name in shown)
    with netCDF4.Dataset(case.output / "diagnostics.nc") as dataset:
        assert list(dataset["types/name"][:]) == shown
    assert "\x1b" not in case.refuse("\\x1b", arguments=["--set", "Solver\x1b[2J=1"])
