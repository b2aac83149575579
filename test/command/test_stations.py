"""Reports from stations: they meet the 2 m and 10 m fields at their own elevation, in every format."""

import numpy as np
import pytest
from cases import EAST, NORTH, Array, assert_close, kairos, read, write_netcdf
from formats import obs_seq_of

LON, LAT, SHIFTS = np.arange(6.0), np.arange(40.0, 46), np.array([-1.0, 0, 1])
NO_LEVEL, FAR_FROM_GROUND = 19, 29


def write_members(folder, drop=(), vertical=("air_pressure", "hPa", [950.0, 500])):
    """A plain CF atmosphere whose ground rises by 100 m a degree eastwards. It is 290 K at 2 m, and 280 K aloft."""

    def field(value, name, units, *levels):
        values = np.add.outer(SHIFTS, np.full((*(2 for _ in levels), 6, 6), value))
        return Array(
            ("member", *levels, "lat", "lon"), values, {"units": units} | ({"standard_name": name} if name else {})
        )

    arrays = {
        "lon": Array(("lon",), LON, EAST),
        "lat": Array(("lat",), LAT, NORTH),
        "z": Array(("z",), vertical[2], {"standard_name": vertical[0], "units": vertical[1]}),
        "orog": Array(("lat", "lon"), np.tile(100 * LON, (6, 1)), {"standard_name": "surface_altitude", "units": "m"}),
        "ta": field(280.0, "air_temperature", "K", "z"),
        "t2m": field(290.0, None, "K"),
        "u10": field(5.0, None, "m s^{-1}"),
        "ps": field(1e5, "surface_air_pressure", "Pa"),
    }
    write_netcdf(folder / "forecast.nc", {name: array for name, array in arrays.items() if name not in drop})


def analyze(folder, file, *settings, **options):
    (folder / "kairos.yaml").write_text(
        "Kairos: {Ensemble: {Files: forecast.nc, Variables: [ta]}, Localization: {Cutoff: 100},"
        f" Observations: {{Files: {file}}}}}"
    )
    return kairos("analyze", folder / "kairos.yaml", *(f"--set={setting}" for setting in settings), **options)


def outcome(folder, name):
    return read(folder / "analysis/diagnostics.nc", f"observations/{name}")


def write_table(folder, header, *rows):
    (folder / "table.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return "table.csv"


def write_ioda(folder, columns):
    count = len(columns["ObsValue/airTemperature"])
    columns = {"MetaData/longitude": [2.5] * count, "MetaData/latitude": 40.5 + np.arange(count)} | columns
    columns["ObsError/airTemperature"] = [1] * count
    write_netcdf(folder / "ioda.nc", {name: Array(("Location",), np.float64(x)) for name, x in columns.items()})
    return "ioda.nc"


# The model's ground is at 250 m. These stations are 200 m above it, 100 m below, too far above, and at no known height.
ELEVATIONS = np.array([450.0, 150, 700, 9999])
REPORTS = {"ObsValue/airTemperature": [290] * 4, "MetaData/stationElevation": ELEVATIONS}


def as_table(column, variable):
    rows = [(variable, 2.5, 40.5 + k, elevation, 290, 1) for k, elevation in enumerate(ELEVATIONS)]
    return lambda folder: write_table(folder, f"variable,lon,lat,{column},value,error", *rows)


def as_ioda(columns):
    return lambda folder: write_ioda(folder, REPORTS | columns)


def as_obs_seq(folder):
    records = [("LAND_SFC_TEMPERATURE", 2.5, 40.5 + k, f"{z} -1", 290, 1) for k, z in enumerate(ELEVATIONS)]
    (folder / "obs_seq").write_text(obs_seq_of(records))
    return "obs_seq"


FORMS = {
    "table with elevations": as_table("elevation", "air_temperature"),
    "table with heights": as_table("height", "air_temperature_at_2m"),
    "obs_seq": as_obs_seq,
    "ioda with masts": as_ioda({"MetaData/height": ELEVATIONS + 2}),
    "ioda with report types": as_ioda({"MetaData/pressure": [96e3] * 4, "MetaData/prepbufrReportType": [181] * 4}),
    "ioda from bufr": as_ioda({"ObsValue/pressure": [96e3] * 4, "ObsValue/altimeterSetting": [np.nan] * 4}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_station_meets_the_field_at_2_m_at_its_elevation(tmp_path, form):
    write_members(tmp_path)
    analyze(tmp_path, FORMS[form](tmp_path), ranks=3 if form == "ioda with masts" else 1)
    assert list(outcome(tmp_path, "flag")[:4]) == [0, 0, FAR_FROM_GROUND, NO_LEVEL]
    assert_close(outcome(tmp_path, "forecast_departure")[:2], [1.3, -0.65], 1e-6)


def test_the_correction_needs_the_models_ground(tmp_path):
    write_members(tmp_path, drop=["orog"])
    assert "needs surface_altitude" in analyze(tmp_path, as_obs_seq(tmp_path), status=1).stderr
    file = write_table(tmp_path, "variable,lon,lat,value,error", ("air_temperature_at_2m", 2.5, 41, 291, 1))
    analyze(tmp_path, file)
    assert_close(outcome(tmp_path, "forecast_departure"), 1)


def test_a_masts_height_is_no_elevation_and_the_limit_can_be_set(tmp_path):
    write_members(tmp_path)
    records = [("METAR_U_10_METER_WIND", 5, 41, "10 3", 7, 1), ("LAND_SFC_U_WIND_COMPONENT", 5, 42, "10 -1", 8, 1)]
    (tmp_path / "obs_seq").write_text(obs_seq_of(records))
    analyze(tmp_path, "obs_seq")
    assert list(outcome(tmp_path, "flag")) == [0, FAR_FROM_GROUND]
    analyze(tmp_path, "obs_seq", "Observations/Max Elevation Difference=500")
    assert_close(outcome(tmp_path, "forecast_departure"), [2, 3])


def test_a_sonde_and_an_aircraft_are_not_at_their_elevation(tmp_path):
    write_members(tmp_path)
    columns = {
        "ObsValue/airTemperature": [281, 282, 283],
        "MetaData/stationElevation": [250, 250, 5000],
        "MetaData/height": [5000, np.nan, 5000],
        "MetaData/pressure": [54e3, np.nan, 54e3],
    }
    analyze(tmp_path, write_ioda(tmp_path, columns))
    assert list(outcome(tmp_path, "flag")) == [0, NO_LEVEL, 0]
    assert_close(outcome(tmp_path, "forecast_departure"), [1, np.nan, 3])


def test_an_atmosphere_on_heights_keeps_its_own_vertical_coordinate(tmp_path):
    write_members(tmp_path, vertical=("altitude", "m", [1000.0, 5000]))
    file = write_table(tmp_path, "variable,lon,lat,height,value,error", ("airTemperature", 2, 41, 1000, 284, 1))
    assert "Model: Atmosphere" in analyze(tmp_path, file, "Localization/Vertical Cutoff=3000").stdout
    assert_close(read(tmp_path / "analysis/forecast.nc", "ta")[:, :, 1, 2].mean(0), [282, 280])
