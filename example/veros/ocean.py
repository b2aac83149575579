"""Veros' set-up acc_basic, with what an analysis needs of a model: a way to read its state, and one to replace it.

Veros stores a field as (x, y, z, time level), with the bottom level first and two halo cells on each side.
"""

import sys
from typing import Any

import numpy as np
import veros
import xarray as xr
from numpy.typing import NDArray

# Veros accepts these only before its core is imported.
veros.runtime_settings.update(diskless_mode=True, linear_solver="scipy")
veros.logger.configure(handlers=[{"sink": sys.stderr, "level": "WARNING"}])

from veros.core import momentum, numerics, utilities  # noqa: E402
from veros.setups.acc_basic import ACCBasicSetup  # noqa: E402

SECONDS_PER_DAY = 86400
INTERIOR = slice(2, -2)

# The standard names and units are all that Kairos needs to know what the fields mean.
ATTRIBUTES = {
    "temp": {"standard_name": "sea_water_potential_temperature", "units": "degC"},
    "u": {"standard_name": "eastward_sea_water_velocity", "units": "m/s"},
    "v": {"standard_name": "northward_sea_water_velocity", "units": "m/s"},
    "ssh": {"standard_name": "sea_surface_height_above_geoid", "units": "m"},
}


class Ocean:
    """One run of the model: a basin of 30 x 42 x 15 cells, with a periodic channel in its south."""

    def __init__(self) -> None:
        # The set-up's rigid lid has no sea level to observe, so this run has a free surface.
        self._model = ACCBasicSetup(override={"enable_streamfunction": False})
        self._model.setup()
        self._model.state.diagnostics.clear()
        self._state = self._model.state
        self._variables = self._state.variables

    def copy(self) -> "Ocean":
        """Returns another run that starts where this one is."""
        other = Ocean()
        with other._variables.unlock():
            for name, description in self._state.var_meta.items():
                if description.active and description.write_to_restart:
                    setattr(other._variables, name, np.copy(getattr(self._variables, name)))
        return other

    def advance(self, days: int) -> None:
        """Runs the model on. Veros raises an error if it blows up."""
        for _ in range(round(days * SECONDS_PER_DAY / self._state.settings.dt_tracer)):
            self._model.step(self._state)

    def read(self) -> xr.Dataset:
        """Returns the present state, without its halos, and with NaN on land."""
        vs = self._variables

        def wet(field: NDArray[np.float64], mask: NDArray[np.bool_]) -> NDArray[np.float64]:
            return np.where(mask, field[..., vs.tau], np.nan)[INTERIOR, INTERIOR].T

        # Under a free surface, psi is the surface pressure divided by the density.
        sea_level = vs.psi / self._state.settings.grav
        fields = {
            "temp": (("depth", "lat", "lon"), wet(vs.temp, vs.maskT), ATTRIBUTES["temp"]),
            "u": (("depth", "lat", "lon_u"), wet(vs.u, vs.maskU), ATTRIBUTES["u"]),
            "v": (("depth", "lat_v", "lon"), wet(vs.v, vs.maskV), ATTRIBUTES["v"]),
            "ssh": (("lat", "lon"), wet(sea_level, vs.maskT[:, :, -1]), ATTRIBUTES["ssh"]),
        }
        coordinates = {
            "lon": ("lon", vs.xt[INTERIOR], {"units": "degrees_east"}),
            "lon_u": ("lon_u", vs.xu[INTERIOR], {"units": "degrees_east"}),
            "lat": ("lat", vs.yt[INTERIOR], {"units": "degrees_north"}),
            "lat_v": ("lat_v", vs.yu[INTERIOR], {"units": "degrees_north"}),
            "depth": ("depth", -vs.zt, {"standard_name": "depth", "units": "m", "positive": "down"}),
        }
        return xr.Dataset(fields, coordinates)

    def write(self, state: xr.Dataset) -> None:
        """Replaces the present state by one like those of `read`, and restores the balance that the model expects."""
        vs = self._variables
        increments = (state - self.read()).fillna(0)
        gravity = self._state.settings.grav
        with vs.unlock():
            vs.temp = self._incremented(vs.temp, increments["temp"].values.T)
            vs.psi = self._incremented(vs.psi, gravity * self._without_area_mean(increments["ssh"].values.T))
            vs.u = self._incremented(vs.u, self._without_depth_mean(increments["u"].values.T))
            vs.v = self._incremented(vs.v, self._without_depth_mean(increments["v"].values.T))

            # The next step takes its pressure from the stored density, and advects with the stored vertical velocity.
            numerics.calc_initial_conditions(self._state)
            self._recompute_vertical_velocity()

    def _incremented(self, field: NDArray[np.float64], increment: NDArray[np.float64]) -> Any:
        """Returns a field with the increment added at the present time level, and with its halos refreshed."""
        field = field.copy()
        field[INTERIOR, INTERIOR, ..., self._variables.tau] += increment
        return utilities.enforce_boundaries(field, self._state.settings.enable_cyclic_x)

    def _without_area_mean(self, increment: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the part of the sea level's increment that keeps the ocean's volume."""
        wet = self._variables.maskT[INTERIOR, INTERIOR, -1]
        areas = self._variables.area_t[INTERIOR, INTERIOR] * wet
        return np.where(wet, increment - np.average(increment, weights=areas), 0)

    def _without_depth_mean(self, increment: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns the part of a current's increment that moves no water from one column to another.

        A localized increment has a divergence, which the model would turn into a source of heat in the top cell. The
        floor is flat, so every wet column has all the levels.
        """
        return np.subtract(increment, np.average(increment, axis=2, weights=self._variables.dzt)[..., np.newaxis])

    def _recompute_vertical_velocity(self) -> None:
        """Integrates the continuity equation at the present time level."""
        vs = self._variables

        # Veros' routine works on the time level that it calls the next.
        vs.tau, vs.taup1 = vs.taup1, vs.tau
        momentum.vertical_velocity(self._state)
        vs.tau, vs.taup1 = vs.taup1, vs.tau
