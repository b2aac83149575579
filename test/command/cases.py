"""One generated case, and the means to write it in other ways and to run the command on it."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import netCDF4
import numpy as np
import reference

MEMBERS, CUTOFF, COUNT = 11, 4000.0, 700  # the observations reach all of three ranks
LON, LAT, LEV = np.arange(0.0, 360, 30), np.arange(-60.0, 61, 20), np.array([1000.0, 850, 500])
EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}
PLOT_SCRIPT = Path(__file__).resolve().parents[2] / "src/command/kairos-plot"


@dataclass
class Array:
    dimensions: tuple
    values: np.ndarray
    attributes: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)  # for createVariable

    def take(self, dimension, index):
        if dimension not in self.dimensions:
            return self
        values = np.take(self.values, index, axis=self.dimensions.index(dimension))
        dimensions = tuple(d for d in self.dimensions if d != dimension or np.ndim(index))
        return Array(dimensions, values, dict(self.attributes), self.options)

    def transpose(self, order):
        dimensions = tuple(d for d in order if d in self.dimensions)
        values = self.values.transpose([self.dimensions.index(d) for d in dimensions])
        return Array(dimensions, values, dict(self.attributes), self.options)


def take(arrays, dimension, index):
    return {name: array.take(dimension, index) for name, array in arrays.items()}


def write_netcdf(path, arrays, kind="NETCDF4", unlimited=(), attributes=None):
    """Stores the values as they are, without packing or masking them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", format=kind) as dataset:
        if attributes:
            dataset.setncatts(attributes)
        for name, array in arrays.items():
            for dimension, length in zip(array.dimensions, np.shape(array.values), strict=True):
                if dimension not in dataset.dimensions:
                    dataset.createDimension(dimension, None if dimension in unlimited else length)
            own, values = dict(array.attributes), np.asarray(array.values)
            fill = own.pop("_FillValue", None)
            variable = dataset.createVariable(name, values.dtype, array.dimensions, fill_value=fill, **array.options)
            variable.set_auto_maskandscale(False)
            variable.setncatts(own)
            variable[...] = values


def read(path, name, raw=False):
    with netCDF4.Dataset(path) as dataset:
        dataset[name].set_auto_maskandscale(not raw)
        values = dataset[name][...]
    return values if raw or values.dtype == object else np.ma.filled(values.astype(float), np.nan)


def csv_rows(columns):
    return [list(columns), *([str(cell) for cell in row] for row in zip(*columns.values(), strict=True))]


def csv_text(rows, delimiter=",", ending="\n"):
    return "".join(delimiter.join(row) + ending for row in rows)


def command_line(*arguments, ranks=1):
    launcher = [*shlex.split(os.environ.get("KAIROS_MPIEXEC", "mpiexec")), "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, os.environ["KAIROS_COMMAND"], *map(str, arguments)]


def kairos(*arguments, ranks=1, status=0, **options):
    line = command_line(*arguments, ranks=ranks)
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def plot(*arguments):
    return subprocess.run([sys.executable, PLOT_SCRIPT, *arguments], capture_output=True, text=True)


def assert_close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


class Case:
    """t on pressure levels, with land that shrinks with height, and ps. A test changes its parts, then runs it."""

    def __init__(self, folder):
        random = np.random.default_rng(1)
        self.folder, self.output = folder, folder / "analysis"
        self.t = 280 + random.normal(size=(MEMBERS, len(LEV), len(LAT), len(LON)))
        self.t[:, 0, 2:4, 3:6] = self.t[:, 1, 2, 4] = np.nan
        self.ps = 1000 + 2 * random.normal(size=(MEMBERS, len(LAT), len(LON)))
        self.arrays = {
            "lon": Array(("lon",), LON, dict(EAST)),
            "lat": Array(("lat",), LAT, dict(NORTH)),
            "lev": Array(("lev",), LEV, {"units": "hPa"}),
            "t": Array(("member", "lev", "lat", "lon"), self.t, {"units": "K"}),
            "ps": Array(("member", "lat", "lon"), self.ps, {"units": "hPa"}),
        }
        of_t = random.random(COUNT) < 0.7
        self.columns = {
            "variable": np.where(of_t, "t", "ps"),
            "longitude": random.uniform(-180, 180, COUNT).round(3),
            "latitude": random.uniform(-60, 60, COUNT).round(3),
            "level": np.where(of_t, random.uniform(500, 1000, COUNT).round(1), np.nan),
            "value": (np.where(of_t, 280, 1000) + random.normal(size=COUNT)).round(3),
            "error": random.uniform(1, 3, COUNT).round(2),
        }
        self.settings = {
            "Ensemble/Files": ["forecast.nc"],
            "Ensemble/Variables": ["t", "ps"],
            "Observations/Files": ["observations.csv"],
            "Observations/Reach": "Center",  # as the reference's interpolation has it
            "Localization/Cutoff": CUTOFF,
            "Threads": 1,
        }

    def predict(self, t=None, ps=None):
        t, ps = self.t if t is None else t, self.ps if ps is None else ps
        names = ("variable", "level", "latitude", "longitude")
        return np.transpose([
            reference.interpolate(t, (np.log(LEV), LAT, LON), (np.log(level), lat, lon))
            if variable == "t"
            else reference.interpolate(ps, (LAT, LON), (lat, lon))
            for variable, level, lat, lon in zip(*(self.columns[name] for name in names), strict=True)
        ])  # fmt: skip

    def weights(self, lon=None, lat=None, cutoff=CUTOFF):
        if lon is None:
            lon, lat = np.meshgrid(LON, LAT)
        distances = reference.great_circles(lon, lat, self.columns["longitude"], self.columns["latitude"])
        return reference.gaspari_cohn(distances, cutoff)

    def vertical_weights(self, cutoff, scale=np.log):
        """An observation of ps lies on the lowest level, and so does ps itself."""
        distances = scale(LEV)[:, None] - scale(np.nan_to_num(self.columns["level"], nan=LEV[0]))
        return self.weights() * reference.gaspari_cohn(distances, cutoff)[:, None, None]

    def expect(self, state, weights=None, predicted=None, inflation=1.0):
        weights = self.weights() if weights is None else weights
        predicted = self.predict() if predicted is None else predicted
        return reference.analyze(state, weights, predicted, self.columns["value"], self.columns["error"], inflation)

    def add_predictions(self, predicted):
        self.columns.update({f"hofx_{m + 1}": row for m, row in enumerate(predicted)})

    def write(self):
        """Set `arrays` or `columns` to None to keep files that the test wrote itself."""
        if self.arrays is not None:
            write_netcdf(self.folder / "forecast.nc", self.arrays)
        if self.columns is not None:
            (self.folder / "observations.csv").write_text(csv_text(csv_rows(self.columns)))
        tree = {}
        for key, value in self.settings.items():
            *sections, last = key.split("/")
            branch = tree
            for section in sections:
                branch = branch.setdefault(section, {})
            branch[last] = value
        (self.folder / "kairos.yaml").write_text(json.dumps({"Kairos": tree}, indent=2))
        return self.folder / "kairos.yaml"

    def run(self, *arguments, **options):
        return kairos("analyze", self.write(), *arguments, **options)

    def refuse(self, *phrases, ranks=1, arguments=()):
        """Checks that the run fails with one message that has the phrases, and leaves every file as it was."""
        configuration = self.write()
        before = snapshot(self.folder)
        errors = kairos("analyze", configuration, *arguments, ranks=ranks, status=1).stderr
        assert errors.count("kairos: error:") == 1, errors
        assert all(phrase in errors for phrase in phrases), errors
        assert snapshot(self.folder) == before
        assert not list(self.folder.glob(".*"))
        return errors

    def result(self, name, file="forecast.nc", raw=False):
        return read(self.output / file, name, raw)

    def diagnostic(self, name):
        return read(self.output / "diagnostics.nc", name)

    def summary(self):
        return json.loads((self.output / "summary.json").read_text())

    def check_same_when_divided(self):
        """Repeats the last run on three ranks and in three pieces, and expects the same bytes in every result."""
        expected = snapshot(self.output)
        self.run(ranks=3, env=os.environ | {"KAIROS_TEST_PIECES": "3"})
        assert [name for name, content in snapshot(self.output).items() if content != expected[name]] == []
