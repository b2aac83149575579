"""Runs that succeed, but are probably not what was meant."""

import numpy as np
import pytest
from cases import Array, assert_close


def with_levels_in_pascals(case):
    case.columns["level"] = case.columns["level"] * 100


def with_a_cutoff_in_degrees(case):
    case.settings["Localization/Cutoff"] = 0.01


def with_equal_members(case):
    case.ps[:] = case.ps[0]


@pytest.mark.parametrize(
    ("spoil", "phrases"),
    [
        (with_levels_in_pascals, ["no observation of the type t was used", "units of the levels"]),
        (with_a_cutoff_in_degrees, ["move nothing", "Localization/Cutoff"]),
        (with_equal_members, ["of the type ps move nothing", "members differ"]),
    ],
)
def test_a_warning_names_its_remedy_and_fails_a_strict_run(case, spoil, phrases):
    spoil(case)
    errors = case.refuse(*phrases, "strict", arguments=["--strict"])
    warnings = case.run(ranks=3).stderr
    assert warnings.count("\n") == 1 and warnings in errors


def test_a_sound_run_is_quiet_even_when_strict(case, clean):
    assert not case.run("--strict").stderr
    assert_close(case.result("t"), clean["t"])


@pytest.mark.parametrize(("stored", "observed"), [("1e-3", "psu"), ("PSU", "1"), ("0.001", "PSS-78")])
def test_salinity_has_one_scale_under_many_names(case, clean, stored, observed):
    case.arrays["ps"].attributes = {"units": stored, "standard_name": "sea_water_salinity"}
    case.columns["units"] = np.where(case.columns["variable"] == "ps", observed, "K")
    case.run("--strict")
    assert_close(case.result("ps"), clean["ps"])


def test_packing_does_not_round_a_value_beyond_its_bound(case):
    packing = {"scale_factor": 0.01, "add_offset": 1000.006}
    case.arrays["ps"] = Array(case.arrays["ps"].dimensions, np.round((case.ps - 1000.006) * 100).astype("i2"), packing)
    case.settings["Variables/ps/Lower Bound"] = 1000
    case.run()
    assert_close(case.result("ps").min(), 1000.006)
