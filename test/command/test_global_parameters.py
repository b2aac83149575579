"""Global parameters: variables that are a single number in each member."""

import numpy as np
import pytest
from cases import COUNT, MEMBERS, Array, assert_close, take, write_netcdf


@pytest.fixture
def drag(case):
    values = 0.3 + 0.05 * np.random.default_rng(6).normal(size=MEMBERS)
    case.arrays["drag"] = Array(("member",), values)
    case.settings["Ensemble/Variables"] = ["drag", "t", "ps"]
    return values


def expect(case, drag, predicted):
    """The global ETKF's analysis, with the forecast's spread."""
    analysis = case.expect(drag[:, None], np.ones((1, COUNT)), predicted)[:, 0]
    return analysis.mean() + (analysis - analysis.mean()) * drag.std() / analysis.std()


def test_all_observations_update_a_parameter_and_it_keeps_its_spread(case, drag, clean):
    case.settings["Output/Increments"] = True
    case.run("--strict")
    expected = expect(case, drag, clean["predicted"])
    assert_close(case.result("drag"), expected)
    assert_close(case.result("t"), clean["t"])
    assert_close(case.result("drag/increment", "increments.nc"), expected - drag)
    assert_close(case.diagnostic("variables/drag/analysis_mean"), expected.mean())
    assert_close(case.summary()["variables"]["drag"]["greatest"], expected.max())
    case.check_same_when_divided()


@pytest.mark.parametrize(
    "settings",
    [
        {"Localization/Vertical Cutoff": 0.5, "Observation Types/t/Cutoff": 2000, "Inflation/Adaptive": True},
        {"Localization/Vertical Cutoff": 0.5, "Localization/Vertical Space": "Model", "Inflation/RTPP": 0.5},
        {"Static/Files": ["forecast.nc"], "Localization/Max Observations": 20},
    ],
)
def test_the_states_method_does_not_matter_to_it(case, drag, clean, settings):
    case.settings |= settings
    case.run()
    assert_close(case.result("drag"), expect(case, drag, clean["predicted"]))


def test_a_parameter_in_each_members_file_keeps_its_bounds(case, drag, clean, ranks):
    for member in range(MEMBERS):
        write_netcdf(case.folder / f"forecast/{member}.nc", take(case.arrays, "member", member))
    case.arrays = None
    expected = expect(case, drag, clean["predicted"])
    case.settings |= {"Ensemble/Files": ["forecast/*.nc"], "Variables/drag/Upper Bound": np.median(expected)}
    case.run(ranks=ranks)
    analysis = [case.result("drag", f"{member}.nc") for member in range(MEMBERS)]
    assert_close(analysis, np.minimum(expected, np.median(expected)))


def lorenz96(x, forcing, steps):
    def slope(x):
        return (np.roll(x, -1, -1) - np.roll(x, 2, -1)) * np.roll(x, 1, -1) - x + forcing

    step = 0.05
    for _ in range(steps):
        first = slope(x)
        second = slope(x + step / 2 * first)
        third = slope(x + step / 2 * second)
        x = x + step / 6 * (first + 2 * second + 2 * third + slope(x + step * third))
    return x


def test_a_twin_experiment_recovers_the_forcing_of_lorenz96(case):
    size, members, error, steps = 40, 20, 0.5, 3
    random = np.random.default_rng(7)
    truth = lorenz96(8 + random.normal(size=size), 8, 200)
    state = truth + random.normal(0, error, (members, size))
    forcing = random.normal(6, 0.5, members)
    first_spread = forcing.std()
    case.settings |= {
        "Ensemble/Variables": ["state", "forcing"],
        "Localization/Cutoff": 15,
        "Localization/Periods": [size],
        "Inflation/Multiplicative": 1.15,
    }

    places = np.arange(float(size))
    estimates = []
    for _ in range(25):
        truth, state = lorenz96(truth, 8, steps), lorenz96(state, forcing[:, None], steps)
        case.arrays = {
            "x": Array(("x",), places, {"axis": "X"}),
            "state": Array(("member", "x"), state),
            "forcing": Array(("member",), forcing),
        }
        values = truth + random.normal(0, error, size)
        case.columns = {"variable": ["state"] * size, "x": places, "value": values, "error": [error] * size}
        case.run()
        state, forcing = case.result("state"), case.result("forcing")
        estimates.append(forcing.mean())

    print("Estimates:", np.round(estimates, 2), "spread:", forcing.std())
    assert abs(np.mean(estimates[-10:]) - 8) < 0.3
    assert forcing.std() > 0.9 * first_spread
    assert np.sqrt(np.mean((state.mean(axis=0) - truth) ** 2)) < error
