"""Observations as data centres serve them, their units as people write them, and how `inspect` sorts files."""

import numpy as np
import pytest
from cases import EAST, NORTH, Array, assert_close, kairos, read, write_netcdf
from formats import obs_seq_of

LON, LAT, SHIFTS = np.arange(6.0), np.arange(40.0, 45), (-1.0, 0, 1)
MEMBERS = ["mem0.nc", "mem1.nc", "mem2.nc"]
AXES = {"lon": Array(("lon",), LON, EAST), "lat": Array(("lat",), LAT, NORTH)}
NOON = 1709294400  # on 1 March 2024


def write_ocean(folder, units="degC", more=None):
    """A plain CF ocean: 10 °C at the top and 4 °C below, 35 psu, and a sea level of 0.5 m."""
    for name, shift in zip(MEMBERS, SHIFTS, strict=True):
        layers = np.ones((2, 5, 6))
        fields = {
            "t": (layers * [[[10]], [[4]]] + shift, "sea_water_potential_temperature", units),
            "s": (layers * 35 + shift / 10, "sea_water_salinity", "1e-3"),
            "zos": (layers[0] / 2 + shift / 10, "sea_surface_height_above_geoid", "m"),
        }
        arrays = {
            key: Array(("depth", "lat", "lon")[-values.ndim :], values, {"standard_name": standard, "units": own})
            for key, (values, standard, own) in fields.items()
        }
        depth = Array(("depth",), [5.0, 500], {"units": "m", "positive": "down"})
        write_netcdf(folder / name, AXES | {"depth": depth} | arrays | (more or {}))


def inspect(folder, *arguments):
    done = kairos("inspect", *MEMBERS, *arguments, cwd=folder)
    (folder / "kairos.yaml").write_text(done.stdout)
    return done


def analyze(folder, *arguments, **options):
    inspect(folder, *arguments)
    return kairos("analyze", folder / "kairos.yaml", **options)


def outcome(folder, name):
    return read(folder / "analysis/diagnostics.nc", f"observations/{name}")


# ---- Units ----


def observe_in(folder, model_units, rows):
    write_ocean(folder, more={"x": Array(("lat", "lon"), np.zeros((5, 6)), {"units": model_units})})
    lines = [f"x,{k},41,{value},100,{units}" for k, (value, units) in enumerate(rows)]
    (folder / "table.csv").write_text("\n".join(["variable,lon,lat,value,error,units", *lines]))


@pytest.mark.parametrize(
    ("model_units", "right", "rows"),
    [
        ("degrees Kelvin", 283.15, [(283.15, "K"), (283.15, "deg K"), (10, "degrees Celsius"), (50, "degrees F")]),
        ("m s^{-1}", 1852 / 360, [(10, "kt"), (18.52, "kph"), (1852 / 360, "ms-1"), (185200 / 360, "cm s^{-1}")]),
        ("unitless", 0.4, [(40, "%"), (0.4, "fraction")]),
        ("s-1", 2, [(2, "rad/s")]),
    ],
)
def test_units_as_people_write_them(tmp_path, model_units, right, rows):
    observe_in(tmp_path, model_units, rows)
    analyze(tmp_path, "table.csv")
    assert_close(outcome(tmp_path, "value"), right)


def test_an_accidental_angle_is_refused(tmp_path):
    observe_in(tmp_path, "K/s", [(1, "degrees Kelvin/day")])
    assert "degree of angle" in analyze(tmp_path, "table.csv", status=1).stderr


def test_values_without_units_are_in_those_of_the_variable_that_they_name(tmp_path):
    write_ocean(tmp_path, units="K")
    (tmp_path / "table.csv").write_text(
        "variable,lon,lat,depth,value,error\nsea_water_potential_temperature,2,41,5,12,1"
    )
    (tmp_path / "kairos.yaml").write_text(
        "Kairos: {Ensemble: {Files: mem*.nc, Variables: [s]}, Observations: {Files: table.csv},"
        " Localization: {Cutoff: 9}}"
    )
    assert "Model: Ocean" in kairos("analyze", tmp_path / "kairos.yaml").stdout
    assert_close(outcome(tmp_path, "forecast_departure"), 2)


# ---- Tables ----

TABLES = {
    "a row of units": "time,lon,lat,depth,value,error\r\nUTC,degrees_east,degrees_north,km,K,K\r\n"
    "2024-03-01T12:00Z,2,41,0.5,278.15,1\r\ntime,lon,lat,depth,value,error\r\nUTC,degrees_east,degrees_north,km,K,K\r\n"
    "2024-03-01T12:00Z,3,41,0.005,NaN,1\r\n2024-03-01T12:00Z,4,41,0.005,285.15,1\r\n",
    "blanks": "#STN  LAT  LON YYYY MM DD hh mm depth value error\n#text deg  deg yr mo day hr mn km K K\n"
    "  A1  41\t2 2024 03 01 12 00 0.5 278.15 1 \n# the sensor failed\nA2 41 3 2024 03 01 12 00 0.005 MM 1\n"
    '"A 3" 41 4 2024 03 01 12 00 0.005 285.15 1',
    "blanks within titles": "# lon lat depth (km) value [degrees Kelvin] error time\n"
    "2 41 0.5 278.15 1 2024-03-01T12:00Z\n"
    "3 41 0.005 NA 1 2024-03-01T12:00Z\n4 41 0.005 285.15 1 2024-03-01T12:00Z\n",
    "units at the titles' ends": "time,lon,lat,depth_km,value_K,error\n2024-03-01 12:00,2,41,0.5,278.15,1\n"
    "2024-03-01 12:00,3,41,0.005,,1\n2024-03-01 12:00,4,41,0.005,285.15,1\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_they_are_served(tmp_path, form):
    write_ocean(tmp_path)
    (tmp_path / "table.txt").write_bytes(TABLES[form].encode())
    analyze(tmp_path, "table.txt", "--set=Observation Types/all/Variable=t", ranks=3 if form == "blanks" else 1)
    assert_close(outcome(tmp_path, "forecast_departure"), [1, np.nan, 2])
    assert_close(outcome(tmp_path, "time"), NOON)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("lon,lat,value (K),error\ndeg,deg,degC,degC\n2,41,1,1", "line 2: the column 'value (K)' is in 'degC'"),
        ("lon lat depth value error\n2 41 5 1 1\n2 41   1 1", "line 3: the row has 4 fields"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, phrase):
    (tmp_path / "table.txt").write_text(text)
    assert phrase in kairos("inspect", "table.txt", cwd=tmp_path, status=1).stderr


# ---- Satellites, floats and converters ----


def track(**fields):
    arrays = {"longitude": Array(("time",), [1.0, 2, 3], EAST), "latitude": Array(("time",), [41.0, 42, 43], NORTH)}
    arrays["time"] = Array(("time",), [0.0, 1, 2], {"units": "seconds since 2024-03-01 12:00"})
    for name, (value, standard_name) in fields.items():
        arrays[name] = Array(
            ("time",), value + np.array([0, 0.01, 0.02]), {"units": "m", "standard_name": standard_name}
        )
    return arrays


@pytest.mark.parametrize(
    ("fields", "right"),
    [
        ({"adt_xgm2016": (0.7, "absolute_dynamic_topography_xgm2016")}, [0.2, 0.21, 0.22]),
        (
            {
                "mdt": (0.6, "sea_surface_height_above_geoid"),
                "sla_filtered": (0.1, "sea_surface_height_above_sea_level"),
            },
            [0.2, 0.22, 0.24],
        ),
    ],
)
def test_altimetry_along_a_track(tmp_path, fields, right):
    write_ocean(tmp_path)
    write_netcdf(tmp_path / "track.nc", track(**fields), attributes={"featureType": "trajectory"})
    analyze(tmp_path, "track.nc", ranks=len(fields))
    assert_close(outcome(tmp_path, "forecast_departure"), right)
    assert_close(outcome(tmp_path, "error"), 0.1)
    assert_close(outcome(tmp_path, "time") - NOON, [0, 1, 2])


def test_a_swath_whatever_it_calls_its_sst(tmp_path):
    write_ocean(tmp_path)
    cells = ("time", "nj", "ni")
    arrays = {
        "lon": Array(cells[1:], [[1.0, 2, 3]], EAST),
        "lat": Array(cells[1:], [[41.0, 42, 43]], NORTH),
        "sea_ice_fraction": Array(cells, np.zeros((1, 1, 3)), {"standard_name": "sea_ice_area_fraction"}),
        "bulk": Array(cells, np.full((1, 1, 3), 284.15), {"standard_name": "sea_water_temperature", "units": "kelvin"}),
        "sses_standard_deviation": Array(cells, [[[0.4, 0.4, -1]]], {"_FillValue": -1.0}),
        "quality_level": Array(cells, np.int8([[[5, 3, 5]]])),
    }
    write_netcdf(tmp_path / "swath.nc", arrays, attributes={"gds_version_id": "2.0"})
    analyze(tmp_path, "swath.nc")
    assert list(outcome(tmp_path, "flag")) == [0, 16, 27]
    assert_close(outcome(tmp_path, "forecast_departure")[0], 1)


def test_argo_takes_an_estimated_date_but_no_estimated_position(tmp_path):
    write_ocean(tmp_path)
    arrays = {"LONGITUDE": [1.0, 2, 3], "LATITUDE": [41.0] * 3, "JULD": [27088.5] * 3}
    flags = {"DATA_MODE": "RRR", "JULD_QC": "841", "POSITION_QC": "118"}
    arrays |= {name: np.array(list(text), "S1") for name, text in flags.items()}
    arrays |= {"PRES": np.full((3, 1), 5.0), "TEMP": np.full((3, 1), 11.0)}
    arrays |= {name: np.full((3, 1), "1", "S1") for name in ("PRES_QC", "TEMP_QC")}
    write_netcdf(tmp_path / "argo.nc", {k: Array(("N_PROF", "N_LEVELS")[: np.ndim(x)], x) for k, x in arrays.items()})
    analyze(tmp_path, "argo.nc")
    assert list(outcome(tmp_path, "flag")) == [0, 16, 16]


def test_darts_ocean_types(tmp_path):
    write_ocean(tmp_path)
    records = [
        ("FLOAT_SALINITY", 1, 41, "50 3", 35.2, 0.2),
        ("CTD_SALINITY", 2, 41, "50 3", 0.0353, 0.0002),
        ("DRIFTER_TEMPERATURE", 3, 41, "0 -1", 11, 1),
    ]
    (tmp_path / "obs_seq").write_text(obs_seq_of(records))
    analyze(tmp_path, "obs_seq")
    assert_close(outcome(tmp_path, "forecast_departure"), [0.2, 0.3, 1], 1e-3)  # the last in situ, at 5 m
    assert_close(outcome(tmp_path, "error"), [0.2, 0.2, 1])


@pytest.mark.parametrize(("dimension", "length"), [("ReportLevelData", 1), ("TemperatureEvent", 2)])
def test_ioda_from_bufr(tmp_path, dimension, length):
    write_ocean(tmp_path)
    both = ("Location", dimension)
    arrays = {
        "MetaData/longitude": Array(both[:1], [1.0, 2, 3]),
        "MetaData/latitude": Array(both[:1], [41.0] * 3),
        "ObsValue/pressure": Array(both[:1], np.int32([4e4] * 3), {"units": "Pa"}),
        "ObsValue/waterPotentialTemperature": Array(both, np.array([[11.0, 0], [12, 0], [13, 0]])[:, :length]),
        "QualityMarker/waterPotentialTemperature": Array(both, np.array([[2, 9], [np.nan, 9], [9, 1]])[:, :length]),
    }
    write_netcdf(tmp_path / "ioda.nc", arrays)
    inspect(tmp_path, "ioda.nc", "--set=Observation Types/waterPotentialTemperature/Error=1")
    kairos("analyze", tmp_path / "kairos.yaml", "--set=Output/Feedback=true")
    assert_close(outcome(tmp_path, "forecast_departure"), [1, 2, np.nan])
    assert_close(read(tmp_path / "analysis/feedback/ioda.nc", "ombg/waterPotentialTemperature")[:, 0], [1, 2, np.nan])


# ---- inspect ----


def test_inspect_places_each_file_for_a_reason_or_leaves_it_out(tmp_path):
    write_ocean(tmp_path)
    own_grid = {"lon": Array(("lon",), np.arange(9.0), EAST), "lat": Array(("lat",), np.arange(9.0), NORTH)}
    field = Array(("lat", "lon"), np.full((9, 9), 11.0), {"units": "degC"})
    write_netcdf(tmp_path / "static.nc", {"sea_mask": Array(("lat", "lon"), np.ones((5, 6)))})
    write_netcdf(tmp_path / "product.nc", own_grid | {"sst": field}, attributes={"processing_level": "3"})
    write_netcdf(tmp_path / "stranger.nc", own_grid | {"chl": field})
    write_netcdf(tmp_path / "old.nc", {"longitude@MetaData": Array(("nlocs",), [1.0])})
    for day in (1, 2):
        write_netcdf(tmp_path / f"ice{day}.nc", own_grid | {"NT2": field}, attributes={"processing_level": "Level 2"})

    done = inspect(tmp_path, "static.nc", "product.nc", "stranger.nc", "old.nc", "ice1.nc", "ice2.nc")
    notes, settings = done.stdout.split("Kairos:\n")
    assert 'Model: "Ocean"' in settings and 'Grid File:\n      - "static.nc"\n    Variables' in settings
    assert "static.nc: a grid file, since it has sea_mask" in notes
    assert "since it has sst, and its processing_level is '3'" in notes and "product.nc" in settings
    for name in ("stranger.nc", "old.nc", "ice1.nc", "ice2.nc"):
        assert f"{name} is not understood" in done.stderr and name not in settings


def test_a_coupled_model_is_neither_an_ocean_nor_an_atmosphere(tmp_path):
    write_ocean(tmp_path, more={"ta": Array(("lat", "lon"), np.ones((5, 6)), {"standard_name": "air_temperature"})})
    assert 'Model: "CF"' in inspect(tmp_path).stdout
