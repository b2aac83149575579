"""The clean case, stored in other ways, gets the same analysis."""

import netCDF4
import numpy as np
import pytest
from cases import EAST, LAT, LEV, LON, MEMBERS, NORTH, Array, assert_close, read, take, write_netcdf

STATE = ("t", "ps")


def check(case, clean, restore=lambda values: values, tolerance=1e-9):
    for name in STATE:
        assert_close(restore(case.result(name)), clean[name], tolerance)


def test_clean(case, clean, ranks):
    case.run(ranks=ranks)
    check(case, clean)


def test_any_order_and_direction_of_dimensions(case, clean, ranks):
    for dimension in ("lat", "lev", "lon"):
        case.arrays = take(case.arrays, dimension, np.arange(len(case.arrays[dimension].values))[::-1])
    case.arrays["t"] = case.arrays["t"].transpose(("lon", "lev", "lat", "member"))
    case.arrays["t"].options = {"chunksizes": (5, 2, 3, 4), "zlib": True}
    case.arrays["ps"] = case.arrays["ps"].transpose(("lat", "member", "lon"))
    case.run(ranks=ranks)
    assert_close(case.result("t").transpose(3, 1, 2, 0)[:, ::-1, ::-1, ::-1], clean["t"])
    assert_close(case.result("ps").transpose(1, 0, 2)[:, ::-1, ::-1], clean["ps"])


@pytest.mark.parametrize(
    "longitudes",
    [np.arange(-180.0, 180, 30), (LON + 180) % 360 - 180, np.arange(0.0, 361, 30)],
    ids=["from-180", "jump-inside", "repeated-seam"],
)
def test_longitude_conventions(case, clean, ranks, longitudes):
    columns = (longitudes % 360 // 30).astype(int)
    case.arrays = take(case.arrays, "lon", columns)
    case.arrays["lon"].values = longitudes
    case.run(ranks=ranks)
    check(case, {name: clean[name][..., columns] for name in STATE})


def test_a_chosen_time_leaves_the_others(case, clean, ranks):
    for name in STATE:
        array = case.arrays[name]
        times = np.stack([array.values + 5, array.values - 5, array.values])
        case.arrays[name] = Array(("time", *array.dimensions), times)
    write_netcdf(case.folder / "forecast.nc", case.arrays, "NETCDF3_CLASSIC", unlimited=["time"])
    case.arrays = None
    case.settings["Ensemble/Time Index"] = -1
    case.run(ranks=ranks)
    check(case, clean, lambda values: values[2])
    assert_close(case.result("t")[:2], [case.t + 5, case.t - 5], 0)


def test_a_file_per_member_with_one_time_in_natural_order(case, clean, ranks):
    kinds = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]
    for m in range(MEMBERS):
        arrays = take(case.arrays, "member", m)
        arrays |= {name: Array(("Time", *arrays[name].dimensions), arrays[name].values[None]) for name in STATE}
        write_netcdf(case.folder / f"in/mem{m + 1}.nc", arrays, kinds[m % 5], unlimited=["Time"])
    case.arrays = None
    case.add_predictions(clean["predicted"])  # so that the members' order matters
    case.settings["Ensemble/Files"] = "in/mem*.nc"
    case.run(ranks=ranks)
    for m in range(MEMBERS):
        with netCDF4.Dataset(case.output / f"mem{m + 1}.nc") as dataset:
            assert dataset.file_format == kinds[m % 5]
        assert_close(case.result("t", f"mem{m + 1}.nc")[0], clean["t"][m])


@pytest.mark.parametrize("pattern", ["mem*", "mem*/*/*.nc"])
def test_a_folder_and_several_files_per_member(case, clean, ranks, pattern):
    for m in range(MEMBERS):
        arrays = take(case.arrays, "member", m)
        for name, other in (STATE, STATE[::-1]):
            write_netcdf(case.folder / f"mem{m}/restart/{name}.nc", {k: v for k, v in arrays.items() if k != other})
        (case.folder / f"mem{m}/coupler.res").write_text(f"member {m}")
    case.arrays = None
    case.settings["Ensemble/Files"] = pattern
    case.run(ranks=ranks)
    for name in STATE:
        assert_close([case.result(name, f"mem{m}/restart/{name}.nc") for m in range(MEMBERS)], clean[name])
    if pattern == "mem*":
        assert (case.output / "mem10/coupler.res").read_text() == "member 10"


def test_named_coordinates_and_a_mask_from_a_grid_file(case, clean, ranks):
    lon, lat = np.meshgrid(LON, LAT)
    grid = {
        "glam": Array(("ni", "nj"), lon.T),
        "gphi": Array(("ni", "nj"), lat.T),
        "p": Array(("nk",), LEV, {"units": "mb"}),
        "wet": Array(("t", "nk", "nj", "ni"), np.isfinite(case.t[:1]).astype("i1")),
    }
    write_netcdf(case.folder / "grid.nc", grid)
    land = np.random.default_rng(2).normal(size=case.t.shape)
    case.arrays = {
        "t": Array(("member", "k", "j", "i"), np.where(np.isnan(case.t), land, case.t)),
        "ps": Array(("member", "j", "i"), case.ps),
    }
    case.settings |= {"Ensemble/Grid File": "grid.nc", "Ensemble/Coordinates": ["glam", "gphi", "p"]}
    case.settings |= {"Ensemble/Mask": "wet", "Localization/Geometry": "Sphere"}
    case.run(ranks=ranks)
    check(case, {"t": np.where(np.isnan(case.t), land, clean["t"]), "ps": clean["ps"]})


def test_groups(case, clean, ranks):
    case.arrays["air/t"] = case.arrays.pop("t")
    case.columns["variable"] = np.where(case.columns["variable"] == "t", "air/t", "ps")
    case.settings["Ensemble/Variables"] = ["air/t", "ps"]
    case.run(ranks=ranks)
    assert_close(case.result("air/t"), clean["t"])


@pytest.mark.parametrize(
    ("mark", "attributes", "settings"),
    [
        (1e20, {"_FillValue": 1e20}, {}),
        (-999, {"missing_value": [-888.0, -999.0]}, {}),
        (5000, {"valid_range": [100.0, 400.0]}, {}),
        (netCDF4.default_fillvals["f8"], {}, {}),
        (-7, {}, {"Missing Value": -7}),
    ],
    ids=["_FillValue", "missing_value", "valid_range", "default-fill", "Missing-Value"],
)
def test_marks_of_land(case, clean, ranks, mark, attributes, settings):
    case.arrays["t"] = Array(case.arrays["t"].dimensions, np.nan_to_num(case.t, nan=mark), attributes)
    case.settings |= settings
    case.run(ranks=ranks)
    assert_close(case.result("t", raw=True), np.nan_to_num(clean["t"], nan=mark))


def test_floats_with_a_fill_value_in_one_member(case, ranks):
    case.t = case.t.astype("f4").astype(float)
    case.t[4, 2, 5, 7] = np.nan
    stored = np.nan_to_num(case.t, nan=1e20).astype("f4")
    stored[:, 1, 2, 4] = np.inf
    case.arrays["t"] = Array(case.arrays["t"].dimensions, stored, {"missing_value": 1e20})
    case.run(ranks=ranks)
    result = case.result("t", raw=True)
    assert result.dtype == np.float32
    assert_close(result, np.where(np.isnan(case.t), stored, case.expect(case.t)), np.spacing(np.float32(280)))


def pack(case, scale, attributes=None):
    """Packs t, and makes the case's t what the integers stand for."""
    raw = np.round((case.t - 280) / scale)
    case.t = raw * scale + 280
    packing = {"scale_factor": scale, "add_offset": 280.0, "_FillValue": np.int16(-32767)} | (attributes or {})
    case.arrays["t"] = Array(case.arrays["t"].dimensions, np.nan_to_num(raw, nan=-32767).astype("i2"), packing)


def test_packed_integers(case, ranks):
    pack(case, 0.001)
    assert "scale_factor" not in case.run(ranks=ranks).stderr
    assert_close(case.result("t", raw=True), np.nan_to_num(np.round((case.expect(case.t) - 280) / 0.001), nan=-32767))


def test_an_analysis_beyond_the_packed_range_is_repacked(case, ranks):
    pack(case, np.nanmax(np.abs(case.t - 280)) / 32700)
    case.columns["value"] += 8
    assert "new scale_factor" in case.run(ranks=ranks).stderr
    expected = case.expect(case.t)
    assert np.nanmax(expected) > np.nanmax(case.t) + 1
    with netCDF4.Dataset(case.output / "forecast.nc") as dataset:
        assert dataset["t"].dtype == np.int16
        assert_close(case.result("t"), expected, 0.5001 * dataset["t"].scale_factor)


def test_an_analysis_beyond_the_valid_range_is_refused_until_it_is_bounded(case):
    pack(case, 0.001, {"valid_range": np.int16([-4500, 4500])})
    case.columns["value"] += 8
    case.refuse("analysis of t reaches", "declares valid", "Variables/t/Lower Bound", ranks=3)
    case.settings |= {"Variables/t/Upper Bound": 284.5, "Variables/t/Lower Bound": 275.5}
    case.run()
    assert_close(case.result("t"), np.clip(case.expect(case.t), 275.5, 284.5), 0.0005001)


def test_unsigned_bytes(case):
    raw = np.round((case.ps - 985) / 0.125).astype("u1")
    attributes = {"scale_factor": 0.125, "add_offset": 985.0, "_Unsigned": "true"}
    case.ps, case.arrays["ps"] = raw * 0.125 + 985, Array(("member", "lat", "lon"), raw.view("i1"), attributes)
    case.run()
    assert_close(case.result("ps", raw=True).view("u1") * 0.125 + 985, case.expect(case.ps), 0.0625001)


def test_staggered_variables(case, clean, ranks):
    u = np.random.default_rng(3).normal(size=(MEMBERS, len(LAT) - 1, len(LON)))
    lon, lat = LON + 15, LAT[1:] - 10
    case.arrays |= {"lon_u": Array(("lon_u",), lon, EAST), "lat_u": Array(("lat_u",), lat, NORTH)}
    case.arrays["u"] = Array(("member", "lat_u", "lon_u"), u)
    case.settings["Ensemble/Variables"] = ["u", "t", "ps"]
    case.run(ranks=ranks)
    check(case, clean)
    assert_close(case.result("u"), case.expect(u, case.weights(*np.meshgrid(lon, lat)), clean["predicted"]))


def test_a_variable_that_is_observed_but_not_analysed(case, clean, ranks):
    case.settings["Ensemble/Variables"] = "ps"
    case.run(ranks=ranks)
    check(case, {"t": case.t, "ps": clean["ps"]})


def test_shuffled_cells_in_radians(case, clean, ranks):
    order = np.random.default_rng(4).permutation(len(LAT) * len(LON))
    lon, lat = (np.radians(values.ravel()[order]) for values in np.meshgrid(LON, LAT))

    def flatten(values):
        return values.reshape(*values.shape[:-2], -1)[..., order]

    case.arrays = {
        "lonCell": Array(("nCells",), lon, {"units": "rad"}),
        "latCell": Array(("nCells",), lat, {"units": "rad"}),
        "t": Array(("member", "nCells", "nVertLevels"), flatten(case.t).transpose(0, 2, 1)),
        "ps": Array(("member", "nCells"), flatten(case.ps)),
    }
    case.add_predictions(clean["predicted"])
    case.run(ranks=ranks)
    assert_close(case.result("t").transpose(0, 2, 1), flatten(clean["t"]))
    assert_close(case.result("ps"), flatten(clean["ps"]))


def test_all_else_in_the_file_is_kept(case, ranks):
    case.arrays["t"].options = {"zlib": True, "complevel": 7, "chunksizes": (1, 1, 7, 12)}
    case.arrays["t"].attributes |= {"checksum": "A1", "comment": "été"}
    case.arrays["extra/counts"] = Array(("lat",), np.arange(7, dtype="i8"), {"checksum": "B2"})
    case.run(ranks=ranks)
    with netCDF4.Dataset(case.folder / "forecast.nc") as before, netCDF4.Dataset(case.output / "forecast.nc") as after:
        assert after["t"].__dict__ == {"units": "K", "comment": "été"}
        assert (after["t"].filters(), after["t"].chunking()) == (before["t"].filters(), before["t"].chunking())
        assert (after.__dict__, list(after.variables)) == (before.__dict__, list(before.variables))
        assert after["extra/counts"].checksum == "B2"
    assert_close(case.result("extra/counts"), np.arange(7), 0)
    assert_close(read(case.folder / "forecast.nc", "t"), case.t, 0)


@pytest.mark.parametrize("options", [{}, {"chunksizes": (MEMBERS, 3, 5, 4000)}], ids=["contiguous", "chunked"])
def test_a_variable_of_many_tiles(case, clean, options):
    factors = np.linspace(0.5, 1.5, 4000)  # the analysis of a column is linear in its rows
    case.arrays["q"] = Array(("member", "lat", "lon", "k"), case.ps[..., None] * factors, options=options)
    case.settings |= {"Ensemble/Variables": "q", "Output/Increments": True}
    case.run(ranks=3)
    expected = clean["ps"][..., None] * factors
    assert_close(case.result("q"), expected)
    assert_close(np.moveaxis(case.result("q/increment", "increments.nc"), 1, -1), expected - case.arrays["q"].values)
