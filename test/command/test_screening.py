"""What the defaults do with bad observations: one is flagged, and a whole type is refused."""

import numpy as np
import pytest
import reference
from cases import COUNT, EAST, LAT, LON, NORTH, Array, assert_close, write_netcdf

USED, OUTLIER, OUTSIDE, NO_POSITION, NO_VARIABLE, MERGED, NO_ERROR, IMPOSSIBLE = 0, 3, 17, 18, 20, 26, 27, 28


def flags_of(case):
    return case.diagnostic("observations/flag")


def test_each_bad_observation_is_flagged_alone(case, clean, ranks):
    faults = [
        ("value", -999, OUTLIER),
        ("value", 1e20, OUTLIER),
        ("value", np.inf, IMPOSSIBLE),
        ("error", -999, NO_ERROR),
        ("error", 0, NO_ERROR),
        ("error", np.nan, NO_ERROR),
        ("latitude", -999, NO_POSITION),
        ("longitude", 9999, NO_POSITION),
        ("variable", "q", NO_VARIABLE),
    ]
    rows = np.flatnonzero(case.columns["variable"] == "ps")[::20][: len(faults)]
    expected = case.expect(case.t, case.weights() * ~np.isin(np.arange(COUNT), rows), clean["predicted"])
    for row, (column, cell, _) in zip(rows, faults, strict=True):
        case.columns[column][row] = cell

    done = case.run(ranks=ranks)
    assert list(flags_of(case)[rows]) == [flag for *_, flag in faults]
    assert "outlier: 2" in done.stdout and "no usable error: 3" in done.stdout and "the type q" in done.stderr
    assert_close(case.result("t"), expected)


def test_a_type_in_other_units_is_refused_until_they_are_stated(case, clean, ranks):
    of_t = case.columns["variable"] == "t"
    case.columns["value"] -= 273.15 * of_t
    case.refuse("most of the type t", "Observation Types/t/Units", ranks=ranks)

    case.columns["level"] *= 100
    case.settings |= {"Observation Types/t/Units": "degC", "Observation Types/t/Level Units": "Pa"}
    case.run("--strict", ranks=ranks)
    assert_close(case.result("t"), clean["t"])


def test_a_type_without_errors_is_refused(case):
    case.columns["error"][case.columns["variable"] == "ps"] = -999
    case.refuse("the error is -999", "Observation Types/ps/Error")


def test_a_storm_that_the_members_missed_is_analysed(case):
    near = (case.columns["variable"] == "ps") & (np.abs(case.columns["longitude"]) < 40)
    case.columns["value"] -= 12 * near
    case.run("--strict")
    assert near.sum() > 20 and (flags_of(case)[near] == USED).all()
    assert_close(case.result("ps"), case.expect(case.ps))


def test_the_outer_half_of_an_edge_cell_is_reached(case):
    del case.settings["Observations/Reach"]
    case.columns = {"variable": ["ps"] * 2, "lon": [30, 30], "lat": [69, 71], "value": [1000] * 2, "error": [1] * 2}
    case.run()
    assert list(flags_of(case)) == [USED, OUTSIDE]
    assert_close(case.diagnostic("observations/forecast_departure")[0], 1000 - case.ps[:, -1, 1].mean())


def only_ps(case, standard_name, units, state):
    """Turns ps into another quantity, and drops t and its observations."""
    case.ps[:] = state
    case.arrays["ps"].attributes = {"standard_name": standard_name, "units": units}
    case.columns = {title: cells[case.columns["variable"] == "ps"] for title, cells in case.columns.items()}
    case.settings["Ensemble/Variables"] = "ps"


def test_a_value_far_beyond_a_physical_limit_is_flagged(case):
    only_ps(case, "sea_ice_area_fraction", "1", 0.5 + (case.ps - 1000) / 20)
    case.columns["value"][:], case.columns["error"][:] = 0.5, 0.3
    case.columns["value"][:3] = 1.2, 2.54, -1
    case.run()
    assert list(flags_of(case)[:3]) == [USED, IMPOSSIBLE, IMPOSSIBLE]


@pytest.mark.parametrize(("setting", "offset"), [(None, "mean"), ("None", 0), (0.3, 0.3)])
def test_the_offset_of_sea_level_is_removed(case, ranks, setting, offset):
    only_ps(case, "sea_surface_height_above_geoid", "m", (case.ps - 1000) / 20)
    case.columns["value"] = 0.45 + (case.columns["value"] - 1000) / 20
    case.columns["error"] /= 10
    case.columns["value"][0] = -999
    if setting is not None:
        case.settings["Observation Types/ps/Bias"] = setting
    summary = case.run(ranks=ranks).stdout

    if offset == "mean":
        offset = (case.columns["value"] - case.predict().mean(axis=0))[1:].mean()
    assert_close(case.diagnostic("types/offset"), offset)
    assert (f"Offset removed from ps: {offset:.6g} m" in summary) == bool(offset)
    case.columns["value"] -= offset
    assert_close(case.result("ps"), case.expect(case.ps, case.weights() * (case.columns["value"] > -900)))


def test_a_sensors_error_gets_a_floor(case):
    only_ps(case, "sea_surface_temperature", "degC", case.ps - 985)
    case.columns["value"] -= 985
    case.columns["error"][:2] = 0.002, 0.1
    case.run()
    assert_close(case.diagnostic("observations/error")[:2], [0.5, 0.1])


def test_the_pixels_in_a_cell_of_the_model_count_as_one(case, ranks):
    only_ps(case, "sea_surface_temperature", "K", case.ps - 712)
    around = np.array([-2.0, -1, 1, 2])
    pixels = 290 + np.add.outer(around, around) / 10
    product = {"lon": Array(("lon",), LON[3] + around, EAST), "lat": Array(("lat",), LAT[3] + around, NORTH)}
    product["analysed_sst"] = Array(("lat", "lon"), pixels, case.arrays["ps"].attributes)
    product["analysis_error"] = Array(("lat", "lon"), np.full((4, 4), 0.4), {"units": "K"})
    write_netcdf(case.folder / "sst.nc", product)
    case.settings["Observations/Files"] = "sst.nc"
    case.run("--strict", ranks=ranks)

    assert sorted(flags_of(case)) == [USED] + [MERGED] * 15
    forecast = case.ps[:, 3, 3]
    pixel_sites = [(LAT[3] + north, LON[3] + east) for north in around for east in around]
    predicted = np.mean([reference.interpolate(case.ps, (LAT, LON), site) for site in pixel_sites], axis=0)
    gain = np.cov(forecast, predicted)[0, 1] / (predicted.var(ddof=1) + 0.4**2)
    assert_close(case.result("ps")[:, 3, 3].mean(), forecast.mean() + gain * (290 - predicted.mean()), 1e-6)

    case.run("--set", "Observation Types/analysed_sst/Superobservation=0")
    assert not flags_of(case).any()
