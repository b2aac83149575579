"""Limits on the increments, and the files of increments for an incremental update."""

import netCDF4
import numpy as np
from cases import COUNT, MEMBERS, Array, assert_close, take, write_netcdf


def test_the_largest_increment_limits_each_member(case, clean):
    case.arrays["double"] = Array(case.arrays["t"].dimensions, 2 * case.t)
    case.settings |= {"Variables/t/Largest Increment": 0.4, "Variables/double/Follows": "2 * t"}
    case.run()
    assert np.nanmax(abs(clean["t"] - case.t)) > 1
    assert_close(case.result("t"), case.t + np.clip(clean["t"] - case.t, -0.4, 0.4))
    assert_close(case.result("double"), 2 * case.result("t"))
    assert_close(case.result("ps"), clean["ps"])
    case.check_same_when_divided()

    case.settings["Variables/double/Largest Increment"] = 1
    case.refuse("Variables/double/Largest Increment limits only")


def test_increment_files_have_the_members_own_form(case, clean):
    sea = np.ones(case.ps.shape[1:])
    sea[0, :4] = 0
    case.arrays["sea"] = Array(("lat", "lon"), sea)
    case.arrays["ps"].attributes["valid_range"] = np.array([900.0, 1100])
    for member in range(MEMBERS):
        write_netcdf(case.folder / f"forecast/{member}.nc", take(case.arrays, "member", member), "NETCDF3_CLASSIC")
    case.arrays = None
    case.settings |= {"Ensemble/Files": ["forecast/*.nc"], "Variables/ps/Mask": "sea", "Output/Increment Files": True}
    case.run("--strict")

    for name, forecast in ("t", case.t), ("ps", case.ps):
        increments = np.array([case.result(name, f"increments/{member}.nc") for member in range(MEMBERS)])
        analysis = np.array([case.result(name, f"{member}.nc") for member in range(MEMBERS)])
        assert_close(increments, analysis - forecast)
        assert np.nanmax(abs(increments)) > 1
    assert_close(case.result("sea", "increments/0.nc"), sea, 0)
    with netCDF4.Dataset(case.output / "increments/0.nc") as dataset:
        assert "valid_range" not in dataset["ps"].ncattrs()
    case.check_same_when_divided()


def test_packed_increments_are_packed_anew(case):
    packed = np.round((case.ps - 1000) / 0.001).astype("i2")
    case.arrays["ps"] = Array(case.arrays["ps"].dimensions, packed, {"scale_factor": 0.001, "add_offset": 1000.0})
    case.settings["Output/Increment Files"] = True
    case.run("--strict")
    assert_close(case.result("ps", "increments/forecast.nc"), case.result("ps") - (1000 + 0.001 * packed), 0.02)


def test_under_time_matching_each_time_gets_the_same_weights(case, clean):
    """The observations are at the analysed time, the last of two records. A third time is in another file."""
    random = np.random.default_rng(5)
    earlier, later = (case.ps + random.normal(size=case.ps.shape) for _ in range(2))

    def at_times(hours, *states):
        return {
            **case.arrays,
            "time": Array(("time",), np.array(hours), {"units": "hours since 2024-03-01"}),
            "t": Array(("time", *case.arrays["t"].dimensions), np.stack([case.t] * len(hours)), {"units": "K"}),
            "ps": Array(("time", *case.arrays["ps"].dimensions), np.stack(states), {"units": "hPa"}),
        }

    write_netcdf(case.folder / "later.nc", at_times([15.0], later))
    case.arrays = at_times([9.0, 12.0], earlier, case.ps)
    case.columns["time"] = ["2024-03-01T12:00:00Z"] * COUNT
    case.settings |= {"Observations/Time Matching": "Linear", "Ensemble/Other Times": ["later.nc"]}
    case.settings["Output/Increment Files"] = True
    case.run("--strict")

    increments = [*case.result("ps", "increments/forecast.nc"), *case.result("ps", "increments/later.nc")]
    for increment, state in zip(increments, [earlier, case.ps, later], strict=True):
        assert_close(increment, case.expect(state, predicted=clean["predicted"]) - state)
    assert_close(case.result("ps"), [earlier, clean["ps"]])
    case.check_same_when_divided()

    (case.folder / "again.nc").write_bytes((case.folder / "later.nc").read_bytes())
    case.settings["Ensemble/Other Times"] = ["later.nc", "again.nc"]
    case.refuse("again.nc has no time of its own")
