"""Real ensembles with known analyses, from the folder that KAIROS_TEST_DATA names."""

import os
import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from cases import assert_close, kairos, read

pytestmark = pytest.mark.skipif(not os.environ.get("KAIROS_TEST_DATA"), reason="KAIROS_TEST_DATA is not set")

USED = {"era5": 6000, "ostia": 569, "aircraft": 729, "pdaf": 36}


def copy(name, folder):
    for path in (Path(os.environ["KAIROS_TEST_DATA"]) / name).iterdir():
        shutil.copyfile(path, folder / path.name)
    return folder / "kairos.yaml"


def analysis(folder, name):
    files = sorted((folder / "analysis").glob("member_*.nc"))
    return np.stack([read(file, name) for file in files]) if files else read(folder / "analysis/forecast.nc", name)


@pytest.mark.parametrize("solver", ["Rational", "Eigen"])
@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize("name", USED)
def test_matches_the_expected_analysis(tmp_path, name, ranks, solver):
    done = kairos("analyze", copy(name, tmp_path), "--set", f"Solver={solver}", ranks=ranks)
    assert f" {USED[name]} used" in done.stdout
    with netCDF4.Dataset(tmp_path / "expected.nc") as dataset:
        variables = [key for key, variable in dataset.variables.items() if variable.ndim > 1]
    assert variables
    for variable in variables:
        expected = read(tmp_path / "expected.nc", variable)
        last_place = np.spacing(np.float32(np.nanmax(np.abs(expected))))
        assert_close(analysis(tmp_path, variable), expected, {"aircraft": 1e-9, "pdaf": 1e-12}.get(name, last_place))


def test_obs_seq_gives_the_analysis_of_its_csv(tmp_path, ranks):
    done = kairos("analyze", copy("aircraft", tmp_path), "--set", "Observations/Files=obs_seq.final", ranks=ranks)
    assert "1000 read, 729 used" in done.stdout
    # The CSV has the predictions to four decimals.
    assert_close(analysis(tmp_path, "temperature"), read(tmp_path / "expected.nc", "temperature"), 5e-4)
