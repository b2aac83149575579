"""Times kairos.Filter beside the bare C call on the same filter, and beside DAPPER's LETKF if that is installed."""

import importlib.util
import time

import kairos
import numpy as np
from kairos._library import ffi, lib

SHAPES = {"small": (48, 20, 1, 50, 6), "weather": (48, 40, 5, 200, 8)}  # side, members, dofs, observations, cutoff


def timed(analyze, forecast):
    ensemble = forecast.copy()
    start = time.perf_counter()
    analyze(ensemble)
    return time.perf_counter() - start, ensemble


def dappers_analysis(points, sites, cutoff, dofs, predicted, values):
    """Like Kairos, it finds the tapers as it goes."""
    from dapper.da_methods.ensemble import local_analyses
    from dapper.tools.localization import inds_and_coeffs
    from dapper.tools.matrices import CovMat

    def taper(rows):
        return inds_and_coeffs(np.hypot(*(sites - points[rows[0] // dofs]).T), cutoff / 3.64, cutoff=0)

    batches, errors = np.arange(len(points) * dofs).reshape(-1, dofs), CovMat(np.ones(len(sites)), "diag")
    return lambda x: local_analyses(x, predicted, errors, values, batches, taper)


def compare(name, side, members, dofs, observations, cutoff):
    random = np.random.default_rng(1)
    points = np.indices((side, side)).reshape(2, -1).T.astype(float)
    forecast = random.normal(size=(members, len(points) * dofs))
    rows = np.sort(random.integers(0, forecast.shape[1], round(observations * len(points) / (np.pi * cutoff**2))))
    sites = points[rows // dofs]
    observed = (forecast[:, rows].copy(), random.normal(size=len(rows)), np.ones(len(rows)))
    letkf = kairos.Filter({"Localization": {"Geometry": "Cartesian", "Cutoff": cutoff}, "Threads": 1})
    letkf.set_points(points, dofs)

    def from_python(x):
        letkf.set_observation_sites(sites)
        letkf.analyze(x, *observed)

    def from_c(x):
        e, s, z, y, r = (ffi.from_buffer("double[]", array) for array in (x, sites, *observed))
        assert lib.kairos_set_observation_sites(letkf._handle[0], len(rows), s) == 0
        assert lib.kairos_analyze(letkf._handle[0], members, e, x.shape[1], z, len(rows), y, r) == 0

    python, c = np.min([[timed(way, forecast)[0] for way in (from_python, from_c)] for _ in range(20)], axis=0)
    print(f"{name}: {1e6 * python / len(points):.2f} us per point, {python / c:.3f} times the C call")
    if importlib.util.find_spec("dapper"):
        analyze = dappers_analysis(points, sites, cutoff, dofs, *observed[:2])
        seconds, theirs = min((timed(analyze, forecast) for _ in range(3)), key=lambda run: run[0])
        difference = np.abs(theirs - timed(from_python, forecast)[1]).max()
        print(f"  DAPPER takes {seconds / python:.0f} times as long; the analyses differ by {difference:.0e}")


for name, shape in SHAPES.items():
    compare(name, *shape)
