"""Opening a netCDF-4 file takes as long as it has variables, so the number of openings must not grow with those."""

import ctypes
import json
import os
from contextlib import contextmanager

import numpy as np
from cases import EAST, NORTH, Array, kairos, write_netcdf

MEMBERS = 10  # more files than stay open
IN_OPEN, IN_CLOSE = 0x20, 0x18


@contextmanager
def counted_openings(path):
    """Gives a list, to which the number of times that the file was opened is added at the end."""
    libc = ctypes.CDLL(None)
    watcher, counts = libc.inotify_init1(os.O_NONBLOCK), []
    # Equal events that follow one another would be merged, so the closings are watched too.
    assert libc.inotify_add_watch(watcher, bytes(path), IN_OPEN | IN_CLOSE) >= 0
    try:
        yield counts
        masks = np.frombuffer(os.read(watcher, 1 << 20), "u4")[1::4]
        counts.append(np.count_nonzero(masks & IN_OPEN))
    finally:
        os.close(watcher)


def count_openings(folder, variables):
    random, names = np.random.default_rng(1), [f"v{v}" for v in range(variables)]
    axes = {
        "time": Array(("time",), [0.0, 6.0], {"units": "hours since 2024-03-01"}),
        "lon": Array(("lon",), np.arange(4.0), EAST),
        "lat": Array(("lat",), np.arange(3.0), NORTH),
    }
    files = [f"mem{m}.nc" for m in range(MEMBERS)]
    for file in files:
        fields = {name: Array(("time", "lat", "lon"), random.normal(size=(2, 3, 4))) for name in names}
        write_netcdf(folder / file, axes | fields)
    rows = "".join(f"{name},1,1,2024-03-01T04:00Z,0,1\n" for name in names)
    (folder / "observations.csv").write_text("variable,longitude,latitude,time,value,error\n" + rows)
    settings = {
        "Threads": 1,
        "Ensemble": {"Files": files, "Variables": names, "Time Index": 1},
        "Observations": {"Files": "observations.csv", "Time Matching": "Linear"},
        "Localization": {"Cutoff": 500},
        "Output": {"Increments": True},
    }
    (folder / "kairos.yaml").write_text(json.dumps(settings))

    with counted_openings(folder / "mem5.nc") as counts:
        kairos("inspect", *files, cwd=folder)
        kairos("analyze", "kairos.yaml", cwd=folder)
    return counts[0]


def test_a_member_is_not_opened_again_for_each_variable(tmp_path):
    # The thread that copies the files runs beside the others, so the count can vary by one or two.
    few, many = count_openings(tmp_path / "few", 5), count_openings(tmp_path / "many", 25)
    assert few > 0 and many - few < 25 - 5
