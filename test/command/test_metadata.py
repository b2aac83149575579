"""The observations' own columns, in formulas and in the diagnostics."""

import numpy as np
import pytest
from cases import COUNT, Array, assert_close


@pytest.fixture
def radar(case):
    """The preset's radial winds, of a wind whose components are the case's t, less 280, and twice that."""
    random = np.random.default_rng(3)
    for name, factor, standard_name in ("u", 1, "eastward_wind"), ("v", 2, "northward_wind"):
        attributes = {"units": "m/s", "standard_name": standard_name}
        case.arrays[name] = Array(case.arrays["t"].dimensions, factor * (case.t - 280), attributes)
    case.settings["Ensemble/Variables"] = ["u", "v"]
    case.columns |= {
        "variable": ["t"] * COUNT,
        "level": random.uniform(500, 1000, COUNT).round(1),
        "value": random.normal(size=COUNT).round(3),
        "azimuth": random.choice([30.0, 210.0], COUNT),
        "tilt": np.full(COUNT, 5.0),
    }
    return case


def run_radar(case, u=None):
    """Runs the case, and returns the predictions of its observations from the forecast."""
    azimuth, tilt = np.radians(case.columns["azimuth"]), np.radians(case.columns["tilt"])
    case.columns["variable"] = ["t"] * len(azimuth)
    predicted = case.predict(case.t - 280 if u is None else u) * (np.sin(azimuth) + 2 * np.cos(azimuth)) * np.cos(tilt)
    case.columns["variable"] = ["radial_wind"] * len(azimuth)
    case.run()
    return predicted


def test_radial_winds(radar):
    radar.columns["azimuth"][5] = np.nan
    predicted = run_radar(radar)
    assert_close(radar.result("u"), radar.expect(radar.t - 280, predicted=predicted))
    assert radar.diagnostic("observations/flag")[5] == 2

    after = radar.columns["value"] - run_radar(radar, radar.result("u")).mean(axis=0)
    assert_close(radar.diagnostic("observations/analysis_departure"), after)
    radar.check_same_when_divided()


def test_other_beams_are_no_duplicates(radar):
    radar.columns = {name: np.repeat(column[1:2], 3) for name, column in radar.columns.items()}
    radar.columns |= {"azimuth": np.array([30.0, 210, 30]), "latitude": np.full(3, 50.0), "station": [1, 2, 3]}
    radar.settings["Observations/Metadata"] = ["station"]
    run_radar(radar)
    assert list(radar.diagnostic("observations/flag")) == [0, 0, 24]


def test_superobservations_keep_the_beams_apart(radar):
    radar.columns |= {"longitude": np.linspace(1, 2, COUNT), "latitude": np.full(COUNT, 45.0)}
    radar.columns |= {"level": np.full(COUNT, 700.0), "error": np.ones(COUNT)}
    radar.settings["Observation Types/radial_wind/Superobservation"] = [3000]
    predicted = run_radar(radar)

    kept = np.flatnonzero(radar.diagnostic("observations/flag") == 0)
    assert sorted(radar.columns["azimuth"][kept]) == [30, 210]
    departures = {"forecast": predicted, "analysis": run_radar(radar, radar.result("u"))}
    for stage, predictions in departures.items():
        for index in kept:
            beam = radar.columns["azimuth"] == radar.columns["azimuth"][index]
            expected = (radar.columns["value"] - predictions.mean(axis=0))[beam].mean()
            assert_close(radar.diagnostic(f"observations/{stage}_departure")[index], expected)


def test_the_users_columns_in_a_formula_and_in_the_diagnostics(case):
    gain = np.random.default_rng(4).uniform(0.5, 2, COUNT).round(2)
    case.columns["variable"] = ["ps"] * COUNT
    predicted = gain * (case.predict() - 1000)
    stations = [f"0{index % 7}" for index in range(COUNT)]
    case.columns |= {"variable": ["reading"] * COUNT, "value": np.ones(COUNT), "level": np.full(COUNT, np.nan)}
    case.columns |= {"gain": gain, "station/name": stations, "rank": np.arange(COUNT)}
    case.settings |= {"Observations/Metadata": ["gain", "station/name", "rank"]}
    case.settings["Derived/reading/Formula"] = "gain * (ps - 1000)"
    case.run()

    assert_close(case.result("ps"), case.expect(case.ps, predicted=predicted))
    assert_close(case.diagnostic("observations/gain"), gain, 0)
    assert list(case.diagnostic("observations/station_name")) == stations
    assert_close(case.diagnostic("observations/metadata_rank"), np.arange(COUNT), 0)
    case.check_same_when_divided()


def test_a_formula_cannot_read_text(case):
    case.columns["gain"] = ["1"] * (COUNT - 1) + ["high"]
    case.settings |= {"Observations/Metadata": ["gain"], "Derived/reading/Formula": "gain * ps"}
    case.refuse("Derived/reading/Formula names the column gain, which holds 'high'")


def test_a_formula_may_read_a_column_of_an_absent_file(case):
    case.settings |= {"Observations/Metadata": ["gain"], "Derived/reading/Formula": "gain * ps"}
    case.settings["Observations/Optional Files"] = ["readings.csv"]
    case.run("--strict")
    assert np.isnan(case.diagnostic("observations/gain")).all()
