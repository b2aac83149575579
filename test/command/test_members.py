"""Ensembles that could be misread are refused by name."""

import os

import netCDF4
import numpy as np
import pytest
from cases import EAST, LON, MEMBERS, Array, assert_close, take, write_netcdf


@pytest.fixture
def members(case):
    """Writes four members' files. `change` may alter the third's arrays."""

    def write(change=lambda arrays: None, name="mem{}.nc", kind="NETCDF4"):
        for m in range(4):
            arrays = take(case.arrays, "member", m)
            write_netcdf(case.folder / name.format(m + 1), arrays | (m == 2 and change(arrays) or {}), kind)
        case.settings["Ensemble/Files"] = "mem*.nc"

    return write


FAULTS = {
    "shape": (lambda arrays: take(arrays, "lat", range(6)), "lat=6"),
    "grid": (lambda arrays: {"lon": Array(("lon",), LON + 1, EAST)}, "same grid"),
    "levels": (lambda arrays: take(arrays, "lev", [2, 1, 0]), "lev is 500"),
    "units": (lambda arrays: arrays["t"].attributes.update(units="degC"), "degC"),
    "no-variable": (lambda arrays: arrays.update(other=arrays.pop("ps")), "no variable ps"),
    "blank": (lambda arrays: arrays["t"].values.fill(np.nan), "no value of t anywhere"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_member_that_disagrees(case, members, fault):
    change, phrase = FAULTS[fault]
    members(change)
    case.refuse("mem3.nc", phrase, ranks=3 if fault in ("grid", "blank") else 1)


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_a_member_cut_short_by_one_byte(case, members, kind):
    members(kind=kind)
    path = case.folder / "mem2.nc"
    os.truncate(path, path.stat().st_size - 1)
    case.refuse("mem2.nc", "damaged" if kind == "NETCDF4" else "cut short")


def test_free_space_in_a_header_does_not_hide_a_lost_end(case, clean):
    path = case.folder / "forecast.nc"
    write_netcdf(path, case.arrays, "NETCDF3_CLASSIC", attributes={"history": "x" * 9000})
    with netCDF4.Dataset(path, "a") as dataset:
        dataset.delncattr("history")
    case.arrays = None
    case.run()
    assert_close(case.result("t"), clean["t"])
    os.truncate(path, path.stat().st_size - 4000)
    case.refuse("forecast.nc", "cut short")


def test_tiles_do_not_pass_for_members(case, members):
    members(name="mem{}.tile1.nc")
    members(name="mem{}.tile2.nc")
    case.refuse("mem1.tile1.nc and mem1.tile2.nc", "one member")


def test_files_of_different_members_are_not_paired(case):
    for name, other, numbers in (("t", "ps", (1, 2, 3)), ("ps", "t", (1, 2, 4))):
        for m in numbers:
            arrays = take(case.arrays, "member", m)
            del arrays[other]
            write_netcdf(case.folder / f"{name}_{m}.nc", arrays)
    case.settings["Ensemble/Files"] = "*_?.nc"
    case.refuse("t_3.nc", "ps_4.nc")


def rename(case, old, new):
    for array in case.arrays.values():
        array.dimensions = tuple(new if dimension == old else dimension for dimension in array.dimensions)


@pytest.mark.parametrize(("name", "phrase"), [("time", "t(time=11"), ("run", "only one of run and lev")])
def test_a_member_dimension_that_is_not_plain(case, name, phrase):
    rename(case, "member", name)
    case.refuse("Ensemble/Member Dimension", phrase)


def test_coordinates_that_are_not_plain(case):
    rename(case, "lon", "i")
    case.arrays["lon_u"] = Array(("i",), LON + 15, EAST)
    case.refuse("both lon and lon_u", "Ensemble/Coordinates")
    del case.arrays["lon"], case.arrays["lon_u"]
    case.refuse("no longitude", "Ensemble/Grid File")


def test_a_mesh_that_could_be_in_radians(case):
    cells = np.linspace(0, 1, 12)
    case.arrays = {"lon": Array(("n",), cells), "lat": Array(("n",), cells), "t": Array(("mem", "n"), case.ps[:, 0])}
    case.refuse("radians")


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"Ensemble/Files": "forcast.nc"}, "no file matches 'forcast.nc'"),
        ({"Ensemble/Files": ["forecast.nc", "./fore*.nc"]}, "one file twice"),
        ({"Ensemble/Files": "observations.csv"}, "names no NetCDF file"),
        ({"Ensemble/Variables": "temp"}, "has lon, lat, lev, t, ps"),
        ({"Ensemble/Mask": "lev"}, "Variables/t/Mask"),
        ({"Ensemble/Coordinates": ["lat", "lon"]}, "longitude first"),
        ({"Variables/T/Lower Bound": 0}, "Variables/T"),
    ],
)
def test_settings_that_do_not_fit_the_files(case, settings, phrase):
    case.settings |= settings
    case.refuse(phrase)


@pytest.mark.parametrize(("members", "side", "phrase"), [(2, 2**20, "limits"), (90_000, 20_000, "memory")])
def test_a_small_file_that_claims_a_huge_ensemble(case, members, side, phrase):
    with netCDF4.Dataset(case.folder / "forecast.nc", "w") as dataset:
        for name, length in (("member", members), ("y", side), ("x", side)):
            dataset.createDimension(name, length)
            dataset.createVariable(name, "f4", name, zlib=True)[:] = np.arange(length)
        dataset.createVariable("t", "f4", ("member", "y", "x"), chunksizes=(1, 100, 100))
    case.arrays = None
    case.settings |= {"Ensemble/Variables": "t", "Observations/Files": []}
    case.refuse(phrase)


def test_half_of_the_members_lack_the_variable(case):
    for m in range(4):
        arrays = take(case.arrays, "member", m)
        write_netcdf(case.folder / f"mem{m}.nc", arrays if m < 2 else {"lon": arrays["lon"]})
    case.settings["Ensemble/Files"] = "mem*.nc"
    case.refuse("mem2.nc has no variable t")


def test_numbered_parts_of_each_member(case, clean):
    for m in range(MEMBERS):
        arrays = take(case.arrays, "member", m)
        for part, other in enumerate(("ps", "t")):
            write_netcdf(case.folder / f"mem{m}.{part}.nc", {k: v for k, v in arrays.items() if k != other})
    case.settings["Ensemble/Files"] = "mem*.nc"
    case.run()
    assert_close(case.result("ps", "mem10.1.nc"), clean["ps"][10])
