"""Where two methods meet in a way that random combinations do not reach. Each case can be worked out by hand."""

import os
import signal
import subprocess

import numpy as np
import pytest
from cases import EAST, NORTH, Array, assert_close, command_line, write_netcdf

SITE = (..., 1, 2)  # No other point is within the cutoff of it.
FAR = (..., 3, 4)


def uniform(values, hour=None):
    """Each member has one value everywhere."""
    arrays = {
        "lon": Array(("lon",), np.arange(5.0), EAST),
        "lat": Array(("lat",), 40 + np.arange(4.0), NORTH),
        "t": Array(("member", "lat", "lon"), np.multiply.outer(values, np.ones((4, 5)))),
    }
    if hour is not None:
        arrays["time"] = Array((), np.float64(hour), {"units": "hours since 2024-01-01"})
    return arrays


def observe(case, values, variable="t", error=1.0):
    columns = {"variable": variable, "longitude": 2, "latitude": 41, "value": values, "error": error}
    case.columns = {name: np.broadcast_to(cells, len(values)) for name, cells in columns.items()}


def add_statics(case, values):
    write_netcdf(case.folder / "static.nc", uniform(values))
    case.settings["Static/Files"] = "static.nc"


def count_used(case):
    return (case.diagnostic("observations/flag") == 0).sum()


@pytest.fixture
def case(case):
    """The members' mean is 10 and their variance 1, so the observation moves the mean to 12."""
    case.arrays = uniform([9, 10, 11])
    observe(case, [14])
    case.settings |= {"Ensemble/Variables": "t", "Localization/Cutoff": 50}
    return case


@pytest.mark.parametrize("members", [[10], [9.9, 10, 10.1]], ids=["EnOI", "hybrid"])
def test_the_static_variance_counts_in_what_thinning_takes_for_an_outlier(case, members):
    case.arrays = uniform(members)
    add_statics(case, [7, 10, 13])
    observe(case, 14 + np.arange(10) * 1e-9)
    case.settings |= {"Outlier Threshold": 3, "Observation Types/t/Thinning": 100, "Observations/Duplicates": "Keep"}
    case.run()
    variance = 9 + (0.01 if len(members) > 1 else 0)
    assert count_used(case) == 1
    assert_close(case.result("t")[SITE].mean(), 10 + 4 * variance / (variance + 1), 1e-8)


@pytest.mark.parametrize("reduction", ["Thinning", "Superobservation"])
def test_a_type_in_logarithms_is_judged_in_them_before_it_is_reduced(case, reduction):
    case.arrays = uniform([0.1, 1, 10])
    observe(case, 30 + np.arange(10) * 1e-3)
    case.settings |= {"Outlier Threshold": 3, "Observation Types/t": {reduction: 100, "Transform": "Logarithm"}}
    case.run()
    assert count_used(case) == 1


@pytest.mark.parametrize(
    ("levels", "attributes", "cutoff"),
    [
        ([0.1, 0.5, 0.99], {"standard_name": "atmosphere_sigma_coordinate", "positive": "down"}, 0.3),
        ([1.0, 2, 3], {"standard_name": "model_level_number", "positive": "down"}, 0.9),
        ([3.0, 2, 1], {"standard_name": "model_level_number", "positive": "up"}, 0.9),
        ([-0.9, -0.5, -0.1], {"standard_name": "ocean_sigma_coordinate", "positive": "up"}, 0.3),
    ],
    ids=["sigma", "numbered downwards", "numbered upwards", "ocean sigma"],
)
@pytest.mark.parametrize("space", ["Model", "Observation"])
def test_a_surface_field_lies_at_the_level_nearest_to_the_surface(case, levels, attributes, cutoff, space):
    surface = case.arrays["t"]
    column = Array(("member", "lev", "lat", "lon"), np.stack([surface.values] * 3, axis=1))
    case.arrays |= {"lev": Array(("lev",), np.array(levels), attributes), "ps": surface, "t": column}
    observe(case, [14], "ps")
    case.settings |= {"Ensemble/Variables": ["t", "ps"]}
    case.settings |= {"Localization/Vertical Space": space, "Localization/Vertical Cutoff": cutoff}
    case.run()
    assert_close(case.result("t")[SITE].mean(axis=0), [10, 10, 12])


def test_additive_inflation_needs_no_predictions_of_the_static_members(case):
    add_statics(case, [9, 10, 11])
    case.add_predictions([[9], [10], [11]])
    case.settings["Inflation/Additive"] = 0.2
    case.run()
    assert_close(case.result("t")[SITE].mean(), 12)


def test_additive_inflation_draws_anew_in_a_cycle_without_observations(case):
    add_statics(case, np.random.default_rng(0).normal(size=30))
    observe(case, [])
    case.settings["Inflation/Additive"] = 1
    added = []
    for members, hour in (([9, 10, 11], 0), ([9, 10, 11], 6), ([9, 10, 11], None), ([10, 11, 12], None)):
        case.arrays = uniform(members, hour)
        case.run()
        added.append(tuple((case.result("t")[FAR] - members).round(6)))
    assert len(set(added)) == len(added)


@pytest.mark.parametrize(("step", "widening"), [(1, 2), (2, 1)])
def test_an_inflation_file_acts_on_the_first_step_of_es_mda_alone(case, step, widening):
    case.settings["Inflation/Inflate Unobserved"] = True
    adaptive = ("Adaptive=true", "Multiplicative=4", "Adaptive Damping=1")
    case.run(*(f"--set=Inflation/{setting}" for setting in adaptive))
    (case.output / "inflation.nc").rename(case.folder / "inflation.nc")
    case.settings |= {"Ensemble/Inflation File": "inflation.nc", "ES-MDA": {"Factors": [2, 2], "Step": step}}
    case.run()
    assert_close(case.result("t")[FAR], 10 + widening * np.array([-1, 0, 1]))


def test_a_static_member_beyond_an_operators_domain_costs_no_observation(case):
    case.arrays = uniform([0.5, 1, 1.5])
    observe(case, [1.3], "root", error=0.1)
    case.settings["Derived/root/Formula"] = "sqrt(t)"
    case.run()
    plain = case.result("t")
    add_statics(case, [1, 5, 9])
    case.run("--set=Static/Weight=1e-12")
    assert count_used(case) == 1
    assert_close(case.result("t"), plain, 1e-8)


@pytest.mark.parametrize(
    ("hours", "phrases"),
    [
        ((6, 6, 48), ["Impact/Verification Files are valid at 2024-01-03T00:00", "one time"]),
        ((6, 0, 6), ["Impact/Reference Files at 2024-01-01T00:00", "one time"]),
        ((6, None, 12), ["Impact/Forecast Files at 2024-01-01T06:00", "one time"]),
        ((-6, -6, -6), ["before the analysed time"]),
        (([6, 6, 12], 6, 6), ["Impact/Forecast Files: member 3", "the same valid time"]),
    ],
    ids=["verification", "reference", "one has no date", "all are earlier", "one member"],
)
def test_impacts_refuse_states_of_different_times(case, hours, phrases):
    case.arrays = uniform([9, 10, 11], 0)
    for key, hour in zip(("Forecast", "Reference", "Verification"), hours, strict=True):
        arrays = uniform([9, 10, 11], hour)
        if np.ndim(hour):
            arrays["time"].dimensions = ("member",)
        write_netcdf(case.folder / f"{key}.nc", arrays)
        case.settings[f"Impact/{key} Files"] = f"{key}.nc"
    case.refuse(*phrases)


def test_a_member_that_is_rewritten_during_the_run_is_refused(case):
    write_netcdf(case.folder / "newer.tmp", uniform([50, 51, 52]))
    partial = case.folder / ".analysis.kairos-partial"
    with subprocess.Popen(command_line("analyze", case.write()), stderr=subprocess.PIPE, text=True) as process:
        # The run advances only in short steps, so it cannot finish unseen however busy the machine is.
        while not (partial / "forecast.nc").exists():
            assert process.poll() is None
            process.send_signal(signal.SIGCONT)
            os.sched_yield()
            process.send_signal(signal.SIGSTOP)
        (case.folder / "forecast.nc").write_bytes((case.folder / "newer.tmp").read_bytes())
        process.send_signal(signal.SIGCONT)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "forecast.nc" in errors and "changed" in errors, errors
    assert not case.output.exists()
