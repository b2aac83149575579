"""The command line, the configuration as people type it, and the plots."""

import os
import pty
import re
import subprocess

import matplotlib.image
import netCDF4
import pytest
from cases import assert_close, command_line, kairos, plot, snapshot, take, write_netcdf

TYPED = """\
# Prévision d'été
Kairos:
  Ensemble:
    Files: forecast.nc
    Variables:
      - t
      - ps
  Observations:
    Files: observations.csv
  Localization:
    Taper: gaspari-cohn
    Cutoff: 4e3  # km"""


def test_help_version_and_parameters():
    assert "kairos analyze CONFIG" in kairos("--help").stdout
    assert re.fullmatch(r"kairos \d+\.\d+\.\d+\n", kairos("--version").stdout)
    assert "Member Dimension" in kairos("parameters").stdout


@pytest.mark.parametrize(
    "arguments", ["", "analyze", "analyze a b", "analyze a --fast", "analyze a --set Cutoff", "inspect", "run a"]
)
def test_wrong_usage(arguments):
    assert "--help" in kairos(*arguments.split(), status=2).stderr


def test_a_configuration_from_windows(case, clean, ranks):
    path = case.write()
    path.write_bytes(("\ufeff" + TYPED).replace("\n", "\r\n").encode())
    done = kairos("analyze", path, "--set", "Observations/Reach=Center", ranks=ranks)
    assert_close(case.result("t"), clean["t"])
    assert done.stderr == ""


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (TYPED.replace("4e3", "5km"), r"(line |:)12\b.*5km"),
        (TYPED + "\n    Cutoff: 5", r"(line |:)13\b.*Cutoff"),
        (TYPED.replace("Variables", "Varaibles"), r"(line |:)5\b.*Variables"),
        (TYPED.replace("Cutoff", "#"), "Localization/Cutoff"),
        (TYPED.replace("forecast.nc", "\n      " + BOMB.replace("\n", "\n      ")), "kairos.yaml"),
    ],
    ids=["unit", "duplicate", "misspelt", "no-cutoff", "bomb"],
)
def test_a_faulty_configuration(case, text, pattern):
    path = case.write()
    path.write_text(text)
    assert re.search(pattern, kairos("analyze", path, status=1).stderr)


def test_overrides_take_effect_and_are_recorded(case, clean):
    case.settings |= {"Localization/Cutoff": 1, "Observation Types/tt/Monitor": True}
    assert "no observation is of the type tt" in case.run("--set", "Localization/Cutoff=4000").stderr
    assert_close(case.result("t"), clean["t"])
    with netCDF4.Dataset(case.output / "diagnostics.nc") as dataset:
        assert dataset.format_version == 1 and dataset.kairos_version in kairos("--version").stdout
        (case.folder / "again.yaml").write_text(dataset.configuration)
    kairos("analyze", case.folder / "again.yaml", "--set=Output/Directory=again")
    assert (case.folder / "again/forecast.nc").read_bytes() == (case.output / "forecast.nc").read_bytes()


def test_a_dry_run_checks_and_writes_nothing(case, ranks):
    path = case.write()
    before = snapshot(case.folder)
    summary = kairos("analyze", path, "--dry-run", ranks=ranks).stdout
    assert f"Memory for each of {ranks} rank" in summary and "700 read" in summary
    assert snapshot(case.folder) == before and not case.output.exists()
    case.columns["error"][:] = 0
    case.refuse("error is 0", arguments=["--dry-run"])


def test_inspect_prints_a_configuration_that_runs(case, clean):
    case.write()
    (case.folder / "observations.csv").rename(case.folder / 'odd: "[name]" #1.csv')
    text = kairos("inspect", 'odd: "[name]" #1.csv', "forecast.nc", cwd=case.folder).stdout
    assert "pressure levels by lev from 1000 to 500 hPa" in text and "700 observations in CSV" in text
    (case.folder / "start.yaml").write_text(text)
    plain = ("Localization/Cutoff=4000", "Localization/Vertical Cutoff=1e9", "Inflation/RTPS=0")
    plain += ("Observations/Reach=Center",)
    kairos("analyze", case.folder / "start.yaml", *(f"--set={setting}" for setting in plain))
    assert_close(case.result("t"), clean["t"])


def test_inspect_on_classic_files_and_a_state_named_like_a_coordinate(case):
    case.arrays["z"] = case.arrays.pop("t")
    for m in (10, 2):
        write_netcdf(case.folder / f"mem{m}.nc", take(case.arrays, "member", m), "NETCDF3_CLASSIC")
    text = kairos("inspect", "mem10.nc", "mem2.nc", cwd=case.folder).stdout
    assert re.findall(r'- "(.*)"', text) == ["mem2.nc", "mem10.nc", "ps", "z"]


def test_progress_shows_on_a_terminal(case):
    screen, terminal = pty.openpty()
    subprocess.run(command_line("analyze", case.write()), stderr=terminal, check=True)
    assert b"opening the files" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_plots(case):
    case.columns["type"] = ["$\\oops$"] * len(case.columns["value"])
    case.run()
    done = plot(case.output, "--level", "850", "--type", "$\\oops$", "--dpi", "30")
    assert done.returncode == 0, done.stderr
    picture = matplotlib.image.imread(case.output / "diagnostics.png")
    assert picture.shape[1] == 450 and picture[..., :3].std() > 0.1
    assert "the file has t, ps" in plot(case.output, "--variable", "q").stderr
    assert "not a diagnostics.nc" in plot(case.output / "forecast.nc").stderr
