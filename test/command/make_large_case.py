"""Writes a case with many observations, for timing the command: make_large_case.py FOLDER [FRACTION]

At a fraction of 1 it has 40 members, of 0.8 GB together, and 10 million observations of their lowest level. A smaller
one keeps that part of the longitudes, so the observations per point stay the same.
"""

import sys
from pathlib import Path

import numpy as np
from cases import EAST, NORTH, Array, write_netcdf

CONFIGURATION = """\
Kairos:
  Ensemble: {Files: member_*.nc, Variables: t}
  Observations: {Files: observations.csv}
  Localization: {Cutoff: 35}
  Threads: 1
"""


def main(folder, fraction):
    random = np.random.default_rng(1)
    lon, lat, lev = np.arange(round(2000 * fraction)) * 0.18, np.linspace(-45, 45, 500), np.linspace(1000, 200, 5)
    axes = {"lon": Array(("lon",), lon, EAST), "lat": Array(("lat",), lat, NORTH)}
    axes["lev"] = Array(("lev",), lev, {"units": "hPa"})
    for member in range(40):
        t = 280 + random.standard_normal((len(lev), len(lat), len(lon)), dtype="f4")
        write_netcdf(folder / f"member_{member + 1}.nc", axes | {"t": Array(("lev", "lat", "lon"), t)})
    with open(folder / "observations.csv", "w") as file:
        file.write("variable,longitude,latitude,level,value,error\n")
        for _ in range(round(1000 * fraction)):
            rows = random.uniform([0, -45, 278], [lon[-1], 45, 282], (10_000, 3))
            file.write("t,%.4f,%.4f,1000,%.3f,1.5\n" * len(rows) % tuple(rows.ravel()))
    (folder / "kairos.yaml").write_text(CONFIGURATION)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 1.0)
