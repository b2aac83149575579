"""Interpolation on each kind of grid, seen through the forecast's departures."""

import itertools

import numpy as np
import reference
from cases import EAST, MEMBERS, NORTH, Array, assert_close, take

OUTSIDE, MASKED = 17, 2


def observe(case, arrays, positions, ranks):
    """The mean of the members' predictions of `f` at the positions."""
    count = len(next(iter(positions.values())))
    case.arrays, case.settings["Ensemble/Variables"] = arrays, "f"
    case.columns = {"variable": ["f"] * count, **positions, "value": np.zeros(count), "error": np.ones(count)}
    case.run(ranks=ranks)
    return -case.diagnostic("observations/forecast_departure")


def with_members(values):
    return values + np.linspace(-1, 1, MEMBERS).reshape(-1, *[1] * values.ndim)


def test_edges_seams_and_land_on_a_regular_grid(case):
    sites = [(345, 0, 900), (-15, 0, 900), (360, 60, 500), (60, 0, 1000), (61, 0, 1000), (0, 60.1, 900), (0, 0, 499)]
    lon, lat, level = np.transpose(sites)
    case.columns = {"variable": ["t"] * 7, "longitude": lon, "latitude": lat, "level": level}
    case.columns |= {"value": 280 + np.arange(7) / 10, "error": np.ones(7)}
    assert "7 read, 4 used; masked or not predicted: 1; outside the grid: 2" in case.run().stdout
    assert list(case.diagnostic("observations/flag")) == [0, 0, 0, 0, MASKED, OUTSIDE, OUTSIDE]
    departures = case.columns["value"] - case.predict().mean(axis=0)
    assert_close(case.diagnostic("observations/forecast_departure")[:4], departures[:4])


def test_a_region_astride_the_seam_does_not_span_the_world(case):
    lon, lat = np.array([0.0, 5, 10, 350, 355]), np.float32([0.1, 1.1])
    arrays = {"lon": Array(("lon",), lon, EAST), "lat": Array(("lat",), lat, NORTH)}
    arrays["f"] = Array(("member", "lat", "lon"), with_members(np.tile((lon + 180) % 360 - 180, (2, 1))))
    means = observe(case, arrays, {"lon": [-2, 7, 352, 180, 11], "lat": [0.1, 1.1, 1, 1, 1]}, 1)
    assert_close(means, [-2, 7, -8, np.nan, np.nan])


def test_one_selected_pressure_level(case):
    case.arrays = take(case.arrays, "lev", 2)
    case.arrays["t"].attributes["coordinates"] = "lev"
    case.columns["level"][:100] = 500
    case.run()
    elsewhere = (case.columns["variable"] == "t") & (case.columns["level"] != 500)
    assert_close(case.diagnostic("observations/flag"), OUTSIDE * elsewhere)


def test_a_periodic_line(case, ranks):
    x, sites = np.arange(40.0), np.array([39.5, -0.25, 3.5, 20])
    state = np.random.default_rng(1).normal(size=(MEMBERS, 40))
    case.settings |= {"Localization/Cutoff": 6, "Localization/Periods": [40]}
    observe(case, {"x": Array(("x",), x), "f": Array(("member", "x"), state)}, {"x": sites}, ranks)
    predicted = np.transpose([reference.interpolate(state, [x], [site], period=40) for site in sites])
    weights = reference.gaspari_cohn((x[:, None] - sites + 20) % 40 - 20, 6)
    assert_close(case.result("f"), case.expect(state, weights, predicted))


def test_bilinear_in_the_cells_of_a_curvilinear_grid(case, ranks):
    random = np.random.default_rng(2)
    i, j = np.meshgrid(np.arange(9.0), np.arange(7.0))
    x, y, f = (5 + j) * np.cos(i / 5), (5 + j) * np.sin(i / 5), random.normal(size=i.shape)
    s, t = random.uniform(0, 8, 300), random.uniform(0, 6, 300)
    sites = [reference.interpolate(np.stack([x, y, f]), (j[:, 0], i[0]), at, None) for at in zip(t, s, strict=True)]
    site_x, site_y, expected = np.transpose([*sites, (0, 0, np.nan)])
    arrays = {"x": Array(("j", "i"), x), "y": Array(("j", "i"), y), "f": Array(("member", "j", "i"), with_members(f))}
    assert_close(observe(case, arrays, {"x": site_x, "y": site_y}, ranks), expected)


def smooth(lon, lat):
    return reference.unit_vectors(lon, lat) @ [0.6, 0, 0.8]


def test_a_rotated_global_grid_across_its_seam_and_the_poles(case, ranks):
    x, y, z = np.moveaxis(reference.unit_vectors(*np.meshgrid(np.arange(0, 360, 3), np.arange(-81, 82, 3))), -1, 0)
    lon, lat = np.degrees(np.arctan2(y, -z)), np.degrees(np.arcsin(x))  # the seam runs through the north pole
    arrays = {"a": Array(("j", "i"), lon, EAST), "b": Array(("j", "i"), lat, NORTH)}
    arrays["f"] = Array(("member", "j", "i"), with_members(smooth(lon, lat)), {"coordinates": "a b"})
    random = np.random.default_rng(3)
    sites = {"lon": [0, 0, *random.uniform(-180, 360, 300)], "lat": [90, -90, *random.uniform(15, 90, 300)]}
    case.settings["Localization/Cutoff"] = 500
    # Bilinear interpolation errs by at most h²/8 along each axis, times a second derivative of at most 1.
    assert_close(observe(case, arrays, sites, ranks), smooth(*sites.values()), np.radians(3) ** 2 / 4)


def delaunay(nodes, values, site):
    """In the triangle around the site whose circle holds no other node."""
    near = np.argsort(np.linalg.norm(nodes - site, axis=1))[:10]
    for corners in map(list, itertools.combinations(near, 3)):
        matrix = np.column_stack([nodes[corners], np.ones(3)])
        weights = np.linalg.solve(matrix.T, [*site, 1])
        if weights.min() < 0:
            continue
        circle = np.linalg.solve(matrix, (nodes[corners] ** 2).sum(axis=1))
        if ((nodes**2).sum(axis=1) - nodes @ circle[:2] - circle[2]).min() > -1e-9:
            return weights @ values[corners]
    raise AssertionError("no triangle")


def test_delaunay_triangles_of_an_unstructured_grid_with_a_hole(case, ranks):
    random = np.random.default_rng(4)
    nodes = np.stack(np.meshgrid(np.arange(20.0), np.arange(10.0)), -1).reshape(-1, 2) + random.normal(
        0, 0.15, (200, 2)
    )
    nodes = nodes[np.linalg.norm(nodes - (15, 4.5), axis=1) > 3]
    f, sites = random.normal(size=len(nodes)), random.uniform(1, 8, (40, 2))
    arrays = {"x": Array(("n",), nodes[:, 0]), "y": Array(("n",), nodes[:, 1])}
    arrays["f"] = Array(("member", "n"), with_members(f))
    x, y = np.transpose([*sites, nodes[0], (15, 4.5), (-2, 5)])
    expected = [*(delaunay(nodes, f, site) for site in sites), f[0], np.nan, np.nan]
    assert_close(observe(case, arrays, {"x": x, "y": y}, ranks), expected)


def test_an_unstructured_globe(case, ranks):
    n = np.arange(4000)
    lon, lat = n * 137.50776405 % 360, np.degrees(np.arcsin((2 * n + 1) / 4000 - 1))
    arrays = {"lon": Array(("n",), lon, EAST), "lat": Array(("n",), lat, NORTH)}
    arrays["f"] = Array(("member", "n"), with_members(smooth(lon, lat)))
    random = np.random.default_rng(5)
    sites = {"lon": [0, 0, *random.uniform(-180, 360, 300)], "lat": [90, -90, *random.uniform(-90, 90, 300)]}
    case.settings["Localization/Cutoff"] = 500
    # The error is at most half the square of a triangle's radius, which is below the spacing of the cells.
    assert_close(observe(case, arrays, sites, ranks), smooth(*sites.values()), 4 * np.pi / 4000 / 2)
