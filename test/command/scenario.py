"""A small regional case for any combination of the methods: its files, and the settings that ask for the methods."""

from types import SimpleNamespace

import numpy as np
from cases import EAST, NORTH, Array, Case, write_netcdf

# The first option of each factor leaves it off.
FACTORS = {
    "method": ["plain", "hybrid", "EnOI", "gain form", "hybrid gain form", "EnOI gain form"],
    "taper": ["Gaspari-Cohn", "None"],
    "vertical_cutoff": [None, 0.7],
    "spacing": [None, 0.5],
    "time_matching": [None, "Nearest", "Linear"],
    "reduction": [None, "Superobservation", "Thinning"],
    "bias": [None, 0.4, "Mean"],
    "control": [None, "First", "Last"],
    "transform": [None, "Logarithm", "Probit"],
    "type_transform": [None, "Logarithm"],
    "inflation": [None, 1.3, "by point"],
    "adaptive": [None, True],
    "finite_size": [None, True],
    "inflate_unobserved": [None, True],
    "rtpp": [None, 0.3],
    "rtps": [None, 0.6],
    "posterior": [None, 1.1],
    "additive": [None, 0.25],
    "rotation": [None, 7],
    "types_for_ps": [None, "ps"],
    "huber": [None, 1.0],
    "correlation_length": [None, 0.3],
    "impacts": [None, True],
    "element": ["f8", "f4"],
}

# The grid crosses the prime meridian. It is fine enough for the lattice, and the levels are sparser than that.
LON, LAT, LEV = -3.3 + 1.1 * np.arange(12), 40.2 + 0.9 * np.arange(6), np.array([1000.0, 680, 450])
TIMES = np.array([-3.0, 0, 3])  # in hours from the analysed time
ANALYSED, STATICS, PROFILES, STATIONS = 6, 5, 24, 40
CUTOFF, CELL_SIZE, MODE_CUTOFF, MODES, STATIC_WEIGHT = 300.0, 150.0, 1.2, 2, 0.4
STATE_OFFSET, TYPE_OFFSET, ADAPTIVE_DEVIATION = -970, -960, 0.3

# A state is an array of (..., layer, latitude, longitude). Its layers are the levels of t, and then ps.
PS = len(LEV)
MEANS = np.array([280.0, 280, 280, 1000])[:, None, None]


def choices_with(**options):
    return SimpleNamespace(**{factor: listed[0] for factor, listed in FACTORS.items()} | options)


def variables_of(state, dimensions):
    return {
        "lon": Array(("lon",), LON, EAST),
        "lat": Array(("lat",), LAT, NORTH),
        "lev": Array(("lev",), LEV, {"units": "hPa"}),
        "t": Array((*dimensions, "lev", "lat", "lon"), state[..., :PS, :, :], {"units": "K"}),
        "ps": Array((*dimensions, "lat", "lon"), state[..., PS, :, :], {"units": "hPa"}),
    }


def at_hour(hour):
    return {"time": Array((), np.float64(12 + hour), {"units": "hours since 2024-03-01"})}


class Scenario(Case):
    """Profiles of t and stations with ps lie in the west, so that the east is unobserved. Some touch the land."""

    def __init__(self, folder, choices, seed):
        self.folder, self.output, self.choices = folder, folder / "analysis", choices
        self.random = np.random.default_rng(seed)
        self.is_hybrid = "hybrid" in choices.method or "EnOI" in choices.method
        self.uses_gain_form = "gain form" in choices.method
        self.localizes_vertically = bool(choices.vertical_cutoff) and not self.uses_gain_form
        self.is_spaced = bool(choices.spacing) and choices.taper != "None"

        members = (1 if "EnOI" in choices.method else ANALYSED) + bool(choices.control)
        self.control = {None: None, "First": 0, "Last": members - 1}[choices.control]
        self.analysed = [member for member in range(members) if member != self.control]
        self.states = self.draw_states(len(TIMES), members)
        self.forecast, self.statics, self.truth = self.states[1], self.draw_states(STATICS), self.draw_states()
        self.inflation = self.draw_inflation()

        self.arrays = variables_of(self.forecast, ["member"]) | at_hour(0)
        self.columns, self.hours = self.draw_observations()
        self.settings = self.list_settings()
        self.write_further_files()

    def draw_states(self, *shape):
        states = MEANS + self.random.normal(size=(*shape, PS + 1, len(LAT), len(LON)))
        states[..., 0, 2, 3] = np.nan
        return states.astype(self.choices.element)

    def draw_inflation(self):
        shape = (PS + 1, len(LAT), len(LON))
        if self.choices.inflation != "by point":
            return np.full(shape, self.choices.inflation or 1.0)
        inflation = self.random.uniform(1, 1.6, shape)
        if not self.localizes_vertically:
            inflation[:] = inflation[0]
        if self.is_spaced:  # ps and the lowest level of t are equally near to any reference
            inflation[PS] = inflation[0]
        return inflation

    def draw_observations(self):
        """A profile's observations share their error and their time. Every 17th observation has a gross error."""
        levels = [950, 750, 520]
        site = np.concatenate([np.repeat(np.arange(PROFILES), len(levels)), PROFILES + np.arange(STATIONS)])
        of_t, sites = site < PROFILES, PROFILES + STATIONS
        gross_errors = 90 * (np.arange(len(site)) % 17 == 0)
        minutes = self.random.integers(-200, 200, sites)[site] * (site % 4 > 0)
        columns = {
            "variable": np.where(of_t, "t", "ps"),
            "longitude": self.random.uniform(LON[0], LON[5], sites)[site],
            "latitude": self.random.uniform(LAT[0], LAT[-1], sites)[site],
            "level": np.where(of_t, np.resize(levels, len(site)), np.nan),
            "value": np.where(of_t, 280.5, 999.5) + 1.5 * self.random.normal(size=len(site)) + gross_errors,
            "error": self.random.uniform(0.7, 2, sites)[site],
            "time": np.datetime64("2024-03-01T12:00") + minutes,
        }
        return columns, minutes / 60

    def list_settings(self):
        choices = self.choices
        settings = {
            "Ensemble/Files": "forecast.nc",
            "Ensemble/Variables": ["t", "ps"],
            "Ensemble/Other Times": choices.time_matching and ["before.nc", "after.nc"],
            "Ensemble/Inflation File": "inflation.nc" if choices.inflation == "by point" else None,
            "Observations/Files": "observations.csv",
            "Observations/Reach": "Center",
            "Observations/Time Matching": choices.time_matching,
            "Localization/Taper": choices.taper,
            "Localization/Cutoff": None if choices.taper == "None" else CUTOFF,
            "Localization/Vertical Cutoff": MODE_CUTOFF if self.uses_gain_form else choices.vertical_cutoff,
            "Localization/Vertical Space": "Model" if self.uses_gain_form else None,
            "Localization/Vertical Modes": MODES if self.uses_gain_form else None,
            "Localization/Weight Spacing": choices.spacing,
            "Static/Files": "static.nc" if self.is_hybrid or choices.additive else None,
            "Static/Weight": STATIC_WEIGHT if self.is_hybrid else None,
            "Inflation/Multiplicative": None if choices.inflation == "by point" else choices.inflation,
            "Inflation/Adaptive": choices.adaptive,
            "Inflation/Adaptive Deviation": choices.adaptive and ADAPTIVE_DEVIATION,
            "Inflation/Finite Size": choices.finite_size,
            "Inflation/Inflate Unobserved": choices.inflate_unobserved,
            "Inflation/RTPP": choices.rtpp,
            "Inflation/RTPS": choices.rtps,
            "Inflation/Posterior": choices.posterior,
            "Inflation/Additive": choices.additive,
            "Variables/ps/Transform": choices.transform,
            "Variables/ps/Offset": STATE_OFFSET if choices.transform == "Logarithm" else None,
            "Variables/ps/Observation Types": choices.types_for_ps,
            "Observation Types/ps/Transform": choices.type_transform,
            "Observation Types/ps/Offset": choices.type_transform and TYPE_OFFSET,
            "Observation Types/t/Error Correlation Length": choices.correlation_length,
            "Control Member": choices.control,
            "Rotation Seed": choices.rotation,
            "Huber Threshold": choices.huber,
            "Threads": 1,
        }
        for name in ("t", "ps"):
            settings[f"Observation Types/{name}/Bias"] = choices.bias
            settings[f"Observation Types/{name}/{choices.reduction}"] = choices.reduction and CELL_SIZE
        return {key: value for key, value in settings.items() if value is not None}

    def write_further_files(self):
        if self.choices.time_matching:
            for name, index in (("before.nc", 0), ("after.nc", 2)):
                write_netcdf(self.folder / name, variables_of(self.states[index], ["member"]) | at_hour(TIMES[index]))
        if "Static/Files" in self.settings:
            write_netcdf(self.folder / "static.nc", variables_of(self.statics, ["member"]))
        if self.choices.inflation == "by point":
            arrays = {}
            for name, layers in self.point_sets().items():
                dimensions = ("level", "latitude", "longitude")[-self.inflation[layers].ndim :]
                arrays[f"{name}/next_inflation"] = Array(dimensions, self.inflation[layers])
                axes = {"level": LEV, "latitude": LAT, "longitude": LON}
                arrays |= {f"{name}/{axis}": Array((axis,), axes[axis]) for axis in dimensions}
            write_netcdf(self.folder / "inflation.nc", arrays, attributes={"format_version": 1})

    def point_sets(self):
        """The groups of inflation.nc, with the layers whose inflation each holds."""
        return {"t": slice(PS), "ps": PS} if self.localizes_vertically else {"t": 0}

    def impact_weights(self):
        """Impacts are exact only for a variable that has no transform."""
        return np.array([1, 1, 1, 0 if self.choices.transform else 0.5])[:, None, None]

    def ask_for_impacts(self, later_file):
        """The model changes nothing, so the later forecasts are the analysis and the forecast themselves."""
        write_netcdf(self.folder / "truth.nc", variables_of(self.truth, []) | at_hour(0))
        files = {"Forecast": later_file, "Reference": "forecast.nc", "Verification": "truth.nc"}
        self.settings |= {f"Impact/{key} Files": path for key, path in files.items()}
        self.settings["Variables/ps/Impact Weight"] = float(self.impact_weights()[PS, 0, 0])

    def analysis(self):
        return np.concatenate([self.result("t"), self.result("ps")[:, None]], axis=1)
