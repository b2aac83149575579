"""`Least Members`: the analysis goes on without members that have failed, and redraws them."""

import shutil

import numpy as np
import pytest
from cases import MEMBERS, Array, assert_close, take, write_netcdf

FAILED = [0, 4]
SOUND = [member for member in range(MEMBERS) if member not in FAILED]


def check_analysis(case, analysis, forecast, predicted):
    """The sound members are analysed as if they were alone, and the others are new ones within their range."""
    sound = analysis[SOUND]
    assert_close(sound, case.expect(forecast[SOUND], predicted=predicted[SOUND]))
    is_wet = np.isfinite(sound[0])
    sound, redrawn = sound[:, is_wet], analysis[FAILED][:, is_wet]
    assert ((redrawn >= sound.min(axis=0)) & (redrawn <= sound.max(axis=0))).all()
    assert 0.7 < (redrawn - sound.mean(axis=0)).std() / (sound - sound.mean(axis=0)).std() < 1.3
    assert abs(redrawn[0] - redrawn[1]).max() > 0.1
    assert sorted(failure["member"] - 1 for failure in case.summary()["failed_members"]) == FAILED
    assert case.summary()["members"] == len(SOUND)


@pytest.fixture
def failing(case):
    case.t[0] = np.nan
    case.ps[4, 3, 3] = 1e9
    case.settings["Ensemble/Least Members"] = len(SOUND)
    return case


@pytest.mark.parametrize("brings_predictions", [False, True])
def test_members_that_are_empty_or_have_blown_up(failing, clean, brings_predictions):
    if brings_predictions:
        failing.add_predictions(failing.predict())
    failing.settings |= {"Output/Increments": True, "Output/Increment Files": True, "Output/Feedback": True}
    assert "Member 5 is left out, and redrawn" in failing.run("--strict").stdout
    for name, forecast in ("t", failing.t), ("ps", failing.ps):
        check_analysis(failing, failing.result(name), forecast, clean["predicted"])
        increments = failing.result(name, "increments/forecast.nc")
        assert_close(increments[SOUND], (failing.result(name) - forecast)[SOUND])
        assert_close(failing.result(f"{name}/increment", "increments.nc"), increments, 0)
    if brings_predictions:
        failing.check_same_when_divided()


def test_a_mask_that_draws_on_a_failed_member(failing, clean):
    failing.settings |= {"Derived/sea/Formula": "t > 0", "Variables/t/Mask": "sea"}
    failing.run("--strict")
    check_analysis(failing, failing.result("t"), failing.t, clean["predicted"])


@pytest.mark.parametrize("name", ["mem{}.nc", "mem{}/restart.nc"])
def test_files_that_are_absent_or_cut_short(case, clean, name):
    names = [name.format(member) for member in range(MEMBERS)]
    for member, own in enumerate(names):
        write_netcdf(case.folder / "forecast" / own, take(case.arrays, "member", member))
    case.arrays = None
    (case.folder / "forecast" / names[0]).unlink()
    broken = case.folder / "forecast" / names[4]
    broken.write_bytes(broken.read_bytes()[:1000])
    case.settings["Ensemble/Files"] = [f"forecast/{own.split('/')[0]}" for own in names]
    case.settings |= {"Ensemble/Least Members": len(SOUND), "Output/Increment Files": True}
    case.run("--strict")

    check_analysis(case, np.array([case.result("t", own) for own in names]), case.t, clean["predicted"])
    if "/" in name:
        case.check_same_when_divided()


def test_a_failed_members_other_variables_come_from_a_sound_one(failing):
    failing.arrays["other"] = Array(("member", "lat", "lon"), failing.ps.copy())
    for member in range(MEMBERS):
        write_netcdf(failing.folder / f"forecast/{member}.nc", take(failing.arrays, "member", member))
    failing.arrays = None
    failing.settings["Ensemble/Files"] = ["forecast/*.nc"]
    failing.run()
    assert_close(failing.result("other", "4.nc"), failing.ps[1], 0)
    assert_close(failing.result("other", "5.nc"), failing.ps[5], 0)

    # A pattern cannot say which file is absent, so that member is not redrawn.
    shutil.rmtree(failing.output)
    (failing.folder / "forecast/0.nc").unlink()
    failing.settings["Ensemble/Members"] = MEMBERS
    failing.run()
    assert failing.summary()["members"] == len(SOUND) and not (failing.output / "0.nc").exists()


def test_too_many_failures_or_a_failed_control_member(failing):
    failing.settings["Ensemble/Least Members"] = MEMBERS - 1
    failing.refuse("2 of the 11 members have failed", "member 1 ", "member 5 (counting from 1) has blown up")
    failing.settings["Ensemble/Least Members"] = MEMBERS + 1
    failing.refuse("there are only 11")
    failing.settings |= {"Ensemble/Least Members": 2, "Control Member": "First"}
    failing.refuse("the control member cannot be left out")
