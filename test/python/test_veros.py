"""The Veros example, in its short form. KAIROS_TEST_VEROS may name another Python, which has Veros."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import kairos
import pandas as pd
import pytest

PACKAGE = Path(kairos.__file__).parents[1]
EXAMPLE = Path(__file__).resolve().parents[2] / "example/veros"
PYTHON = os.environ.get("KAIROS_TEST_VEROS")

pytestmark = pytest.mark.skipif(not PYTHON and not importlib.util.find_spec("veros"), reason="Veros is not installed")

# The filter beats the free run even without some of the steps that restore the balance, so this checks each of them.
BALANCE = """
import numpy as np
from numpy.testing import assert_allclose
from ocean import Ocean

forecast = Ocean()
forecast.advance(1)
analysed = forecast.copy()
state = analysed.read()
random = np.random.default_rng(1)
for name, size in {"temp": 0.1, "u": 0.01, "v": 0.01, "ssh": 0.01}.items():
    state[name] += size * random.random(state[name].shape)
analysed.write(state)
assert_allclose(analysed.read()["temp"], state["temp"])

old, new = forecast._variables, analysed._variables
change = {name: (getattr(new, name) - getattr(old, name))[..., new.tau] for name in "temp u v w psi rho".split()}
inside = np.s_[2:-2, 2:-2]

# The halos are copies of the other end.
for name in "temp", "u", "v", "psi":
    assert change[name][:2].any(), name
    assert_allclose(change[name][:2], change[name][-4:-2], err_msg=name)

# Water that became warmer is lighter.
assert (change["rho"][change["temp"] > 0] < 0).all()

# The vertical velocity changes within the columns but not at the surface, and the volume stays.
assert abs(change["w"][inside]).max() > 1e-6
assert abs(change["w"][inside][..., -1]).max() < 1e-15
assert abs(np.average(change["psi"][inside], weights=new.area_t[inside])) < 1e-12
"""


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{PACKAGE}:{EXAMPLE}"}
    command = [PYTHON or sys.executable, "-B", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=200, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_filter_beats_the_free_run(tmp_path):
    run(tmp_path, EXAMPLE / "twin.py", "--short")

    last = pd.read_csv(tmp_path / "veros.csv").iloc[-1]
    assert last["temp_error"] < last["temp_free"] / 2
    assert last["ssh_error"] < last["ssh_free"] / 2
    assert last["u_error"] < last["u_free"]
    assert 0.5 < last["temp_spread"] / last["temp_error"] < 2
    assert (tmp_path / "veros.png").read_bytes().startswith(b"\x89PNG")


def test_a_state_that_is_written_back_is_in_balance(tmp_path):
    run(tmp_path, "-c", BALANCE)
