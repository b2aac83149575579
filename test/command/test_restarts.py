"""The state that each model needs for a restart, and the forms in which models write theirs.

Three members differ by a shift of -1, 0 or 1 times a field's spread. One observation lies on the cell SITE, four
spreads above the mean and with the spread as its error. So every field's mean rises there by two of its own spreads."""

import netCDF4
import numpy as np
import pytest
from cases import EAST, NORTH, Array, assert_close, csv_rows, csv_text, kairos, read, snapshot, write_netcdf

SHIFTS = (-1, 0, 1)
X, Y = np.meshgrid(np.arange(10.0, 16), np.arange(40.0, 44))
SITE, CELL = (..., 1, 2), 8
ONES, NODES = np.ones(X.shape), np.ones(X.size)


def layers(*values, like=ONES):
    return np.multiply.outer(np.array(values, float), like)


class Restart:
    """`fields` gives one member's arrays for a shift, as name: (dimensions, values[, attributes])."""

    def __init__(self, folder, fields, grid=None, attributes=None):
        self.folder, self.grid = folder, grid
        for m, shift in enumerate(SHIFTS):
            self.write(f"mem{m}.nc", fields(shift), attributes)
        if grid:
            self.write("grid.nc", grid)

    def write(self, name, fields, attributes=None):
        arrays = {key: Array(tuple(dimensions.split()), *rest) for key, (dimensions, *rest) in fields.items()}
        write_netcdf(self.folder / name, arrays, attributes=attributes)

    def analyze(self, variable, value, error, *settings, columns=None, **options):
        row = {"variable": variable, "longitude": X[SITE], "latitude": Y[SITE], "value": value, "error": error}
        table = {title: np.atleast_1d(cells) for title, cells in (row | (columns or {})).items()}
        (self.folder / "observations.csv").write_text(csv_text(csv_rows(table)))
        (self.folder / "kairos.yaml").write_text(
            "Kairos:\n  Ensemble: {Files: mem*.nc" + (", Grid File: grid.nc}" if self.grid else "}") + "\n"
            "  Observations: {Files: observations.csv}\n  Localization: {Cutoff: 150}\n  Threads: 1\n"
        )
        return kairos("analyze", self.folder / "kairos.yaml", *(f"--set={line}" for line in settings), **options)

    def forecast(self, name):
        return np.array([read(self.folder / f"mem{m}.nc", name) for m in range(len(SHIFTS))])

    def analysis(self, name):
        return np.array([read(self.folder / f"analysis/mem{m}.nc", name) for m in range(len(SHIFTS))])

    def change(self, name):
        return self.analysis(name) - self.forecast(name)

    def diagnostic(self, name):
        return read(self.folder / "analysis/diagnostics.nc", f"observations/{name}")


# ---- ROMS ----


def roms(folder, days, perfect):
    two, three = ("two", "three") if perfect else ("", "")
    cells = "eta_rho xi_rho"

    def records(values, steps):
        values = np.array([values + 0.01 * step for step in range(steps)]) if perfect else values
        return np.array([values] * len(days))

    def fields(shift):
        return {
            "ocean_time": ("ocean_time", 86400.0 * np.array(days), {"units": "seconds since 0001-01-01 00:00:00"}),
            "lon_rho": (cells, X),
            "lat_rho": (cells, Y),
            "h": (cells, 100 * ONES),
            "s_rho": ("s_rho", [-0.75, -0.25]),
            "Cs_r": ("s_rho", [-0.75, -0.25]),
            "hc": ("", 10.0),
            "Vtransform": ("", 2),
            "zeta": (f"ocean_time {three} {cells}", records(0.1 * shift * ONES, 3)),
            "temp": (f"ocean_time {two} s_rho {cells}", records(layers(6, 10) + shift, 2)),
        }

    return Restart(folder, fields)


@pytest.mark.parametrize("perfect", [False, True])
def test_roms_gets_its_newer_record_analysed_at_all_time_levels(tmp_path, perfect):
    run = roms(tmp_path, (3, 2), perfect)
    run.analyze("sea_water_potential_temperature", 12, 1, "Localization/Vertical Cutoff=1e9", columns={"depth": 50})
    assert_close(run.diagnostic("forecast_departure"), 4, 1e-2)
    for name, spread in (("temp", 1), ("zeta", 0.1)):
        newer, older = run.change(name).mean(0)[SITE]
        assert_close(newer, 2 * spread, 2e-2 * spread)
        assert not older.any()


# ---- CICE ----


def cice(folder, **categories):
    """Each field is given as [member][category]."""
    grid = {"TLON": ("nj ni", X, EAST), "TLAT": ("nj ni", Y, NORTH), "tmask": ("nj ni", ONES)}
    fields = {"qice001": [[-3e8, -3e8]] * 3} | categories
    return Restart(folder, lambda s: {name: ("ncat nj ni", layers(*of[s + 1])) for name, of in fields.items()}, grid)


ICE = {
    "aicen": [[0.3, 0.1], [0.4, 0.1], [0.5, 0.1]],
    "vicen": [[0.18, 0.1], [0.14, 0.1], [0.1, 0.1]],
    "vsnon": [[0, 0], [0.02, 0], [0.05, 0]],
    "qsno001": [[0, 0], [-1.2e8, 0], [-1.2e8, 0]],
}


@pytest.mark.parametrize(("area", "thickness"), [(0.9, 0.2 / 1.5), (0.1, 0.6 * 1.5)])
def test_cice_gets_no_snow_without_enthalpy_and_no_ice_far_from_its_category(tmp_path, area, thickness):
    run = cice(tmp_path, **ICE)
    run.analyze("sea_ice_area_fraction", area, 0.1)
    assert_close(run.analysis("aicen")[:, 0].mean(0)[SITE], 0.4 + (area - 0.5) / 2)
    ratios = (run.analysis("vicen") / run.analysis("aicen"))[:, 0]
    assert_close(ratios.min() if area > 0.5 else ratios.max(), thickness)
    assert not run.analysis("vsnon")[0].any()
    assert area < 0.5 or run.change("vsnon")[1, 0][SITE] > 0.01


def test_cices_categories_stay_in_the_order_of_their_thicknesses(tmp_path):
    area = np.array([[0.3, 0.1], [0.4, 0.1], [0.5, 0.1]])
    run = cice(tmp_path, aicen=area, vicen=area * [[0.4, 0.9], [0.5, 0.8], [0.6, 0.7]])
    run.analyze("sea_ice_area_fraction", 0.9, 0.1)
    assert_close(run.change("aicen")[:, 0].mean(0)[SITE], 0.2)
    thickness = run.analysis("vicen") / run.analysis("aicen")
    assert (thickness[:, 0] < thickness[:, 1]).all()
    assert_close(thickness[2][SITE], [0.6, 0.7])


def test_an_empty_category_in_one_member_is_no_blow_up(tmp_path):
    run = cice(tmp_path, **ICE)
    for m in range(len(SHIFTS)):
        with netCDF4.Dataset(tmp_path / f"mem{m}.nc", "a") as dataset:
            dataset["qice001"][:] -= 1e4 * X
            for name in ("aicen", "vicen", "qice001") if m == 0 else ():
                dataset[name][1, 1, 3] = 0
    run.analyze("sea_ice_area_fraction", 0.9, 0.1)
    assert run.analysis("aicen")[0, 1, 1, 3] == run.analysis("vicen")[0, 1, 1, 3] == 0


def test_cice_keeps_its_thicknesses_where_only_the_area_is_analysed(tmp_path):
    run = cice(tmp_path, **ICE)
    run.analyze("sea_ice_area_fraction", 0.9, 0.1, "Ensemble/Variables=[aicen]")
    assert run.change("aicen").max() > 0.1
    for name in ("vicen", "vsnon"):
        assert_close(run.analysis(name) / run.analysis("aicen"), run.forecast(name) / run.forecast("aicen"))


# ---- FESOM ----


@pytest.mark.parametrize("shares", [(0.25, 0.75, 0), (1, 0, 0), (0, 0, 0)], ids=["zstar", "zlevel", "linfs"])
def test_fesom_keeps_its_volume_and_its_cavities(tmp_path, shares):
    shelf = np.arange(X.size) == CELL + 1
    wet = np.array([~shelf, NODES, NODES])
    grid = {
        "lon": ("nod2", X.ravel(), EAST),
        "lat": ("nod2", Y.ravel(), NORTH),
        "nz": ("nz", [0.0, 10, 40, 100]),
        "nz1": ("nz1", [5.0, 25, 70]),
        "nlevels_nod2D": ("nod2", 4 * NODES),
        "ulevels_nod2D": ("nod2", 1 + shelf),
    }

    def fields(shift):
        ssh = (0.5 + 0.1 * shift) * ~shelf
        thickness = ("nz_1 node", layers(10, 30, 55, like=NODES) * wet + np.outer(shares, ssh))
        water = {"temp": ("nz_1 node", (10 + shift) * wet), "hnode": thickness, "hnode_new": thickness}
        return water | {"ssh": ("node", ssh), "hbar": ("node", ssh)}

    run = Restart(tmp_path, fields, grid)
    sites = {"longitude": [12, 13], "latitude": [41, 41]}
    run.analyze(["sea_surface_temperature"] * 2, [14, 14], [1, 1], columns=sites)
    assert_close(run.diagnostic("forecast_departure"), [4, np.nan])
    assert_close(run.change("ssh").mean(0)[[CELL, CELL + 1]], [0.2, 0])
    assert_close(run.change("hbar"), run.change("ssh"))
    for name in ("hnode", "hnode_new"):
        assert_close(run.change(name), run.change("ssh")[:, None] * np.reshape(shares, (3, 1)))
    assert not run.analysis("temp")[:, 0, shelf].any()
    assert run.change("temp")[:, 1, shelf].all()


# ---- NEMO ----


def nemo(folder, more, top=1):
    cells = "z y x"
    grid = {
        "glamt": ("y x", X),
        "gphit": ("y x", Y),
        "tmask": (cells, layers(top, 1, 1, 0)),
        "e3t_0": (cells, layers(10, 30, 60, 100)),
        "gdept_0": (cells, layers(5, 25, 70, 150)),
    }

    def fields(shift):
        water = {"tn": (cells, layers(20, 20, 20, 0) + shift), "sn": (cells, layers(1, 1, 1, 0) * (35.7 + shift))}
        return water | {"sshn": ("y x", 0.1 * shift * ONES)} | more(shift)

    return Restart(folder, fields, grid)


def test_nemo_gets_its_sea_level_in_every_field_that_holds_it(tmp_path):
    def more(shift):
        thickness = ("z y x", layers(10, 30, 60, 100) + layers(0.1, 0.3, 0.6, 0) * 0.1 * shift)
        return {"e3t_n": thickness, "e3t_b": thickness, "ssha": ("y x", ONES), "sshbb_e": ("y x", ONES)}

    run = nemo(tmp_path, more)
    run.analyze("sea_surface_height_above_geoid", 0.4, 0.1)
    rise = run.change("sshn")
    assert_close(rise.mean(0)[SITE], 0.2)
    for name in ("ssha", "sshbb_e"):
        assert_close(run.change(name), rise)
    for name in ("e3t_n", "e3t_b"):
        assert_close(run.change(name), rise[:, None] * layers(0.1, 0.3, 0.6, 0))


@pytest.mark.parametrize(("neos", "settings"), [(-1, []), (None, ["Derived/teos10/Formula=1"]), (0, []), (None, [])])
def test_nemo_under_teos10(tmp_path, neos, settings):
    """By TEOS-10, a conservative 20 °C at 35.7 g/kg is a potential 20.02392 °C."""
    run = nemo(tmp_path, lambda _: {} if neos is None else {"neos": ("", float(neos))})
    sites = {"longitude": [12, 12], "latitude": [41, 41]}
    run.analyze(["sea_surface_temperature", "sea_surface_salinity"], [20, 35], [1, 1], *settings, columns=sites)
    expected = [20.02392, 35.7 * 35 / 35.16504] if neos or settings else [20, 35.7]
    assert_close([20, 35] - run.diagnostic("forecast_departure"), expected, 2e-3)


def test_nemo_under_an_ice_shelf(tmp_path):
    run = nemo(tmp_path, lambda _: {}, top=0)
    sites = {"longitude": [12] * 3, "latitude": [41] * 3, "depth": ["", 95, 105]}
    names = ["sea_surface_temperature"] + ["sea_water_potential_temperature"] * 2
    run.analyze(names, [21] * 3, [1] * 3, columns=sites)
    assert_close(run.diagnostic("forecast_departure"), [np.nan, 1, np.nan])


@pytest.mark.parametrize("false", [0, -1])
def test_false_positions_on_land_that_no_process_held(tmp_path, false):
    x, y = np.meshgrid(np.arange(-6.0, 14), np.arange(-6.0, 14))
    dropped = (x > 7) & (x < 12) & (y > 7)

    def fields(shift):
        return {
            "nav_lon": ("y x", np.where(dropped, false, x), EAST),
            "nav_lat": ("y x", np.where(dropped, false, y), NORTH),
            "t": ("y x", np.where(dropped, np.nan, x + 2 * y + shift)),
        }

    lon, lat = np.random.default_rng(1).uniform(-3, 7, (2, 300))
    run = Restart(tmp_path, fields)
    sites = {"longitude": lon, "latitude": lat}
    run.analyze(["t"] * len(lon), lon + 2 * lat, np.ones_like(lon), "Ensemble/Variables=[t]", columns=sites)
    assert_close(run.diagnostic("forecast_departure"), 0, 0.01)


# ---- MOM6 ----

STATIC = {"geolon": ("yh xh", X, EAST), "geolat": ("yh xh", Y, NORTH), "wet": ("yh xh", ONES)}


@pytest.mark.parametrize(
    "levels",
    [
        {"h": ("zl yh xh", layers(10, 30)), "zl": ("zl", [1025.0, 1027], {"units": "kg m-3"})},
        {"e": ("zi yh xh", layers(1, -9, -39))},
        {"zl": ("zl", [5.0, 25], {"units": "meter", "positive": "up"})},
    ],
    ids=["h", "e", "zl"],
)
def test_mom6s_history_with_and_without_thicknesses(tmp_path, levels):
    run = Restart(tmp_path, lambda shift: {"temp": ("zl yh xh", layers(12, 8) + shift)} | levels, STATIC)
    run.analyze("sea_water_potential_temperature", 15, 1, columns={"depth": 10})
    assert_close(run.change("temp").mean(0)[SITE], 2)


def test_densities_are_not_taken_for_depths(tmp_path):
    axis = {"zl": ("zl", [1025.0, 1027], {"units": "kg m-3"})}
    run = Restart(tmp_path, lambda shift: {"temp": ("zl yh xh", layers(12, 8) + shift)} | axis, STATIC)
    assert "depth" in run.analyze("temp", 15, 1, columns={"depth": 1026}, status=1).stderr


def test_mom6s_barotropic_surface_follows_its_thicknesses(tmp_path):
    def fields(shift):
        thickness = ("zl yh xh", layers(10, 30) * (1 + shift / 400))
        return {"h": thickness, "h2": thickness, "sfc": ("yh xh", 0.1 * shift * ONES)}

    run = Restart(tmp_path, fields, STATIC)
    run.analyze("sea_surface_height_above_geoid", 0.4, 0.1, "Ensemble/Variables=[h]")
    assert_close(run.change("sfc").mean(0)[SITE], 0.2)
    assert_close(run.change("h2"), run.change("h"))


# ---- Atmospheres ----


def test_fv3_keeps_its_pressure_and_its_tracers_positive(tmp_path):
    cells = "zaxis_1 yaxis_1 xaxis_1"
    grid = {"grid_lont": ("y x", X, EAST), "grid_latt": ("y x", Y, NORTH), "ak": ("k", [6e4, 0, 0])}

    def fields(shift):
        return {
            "T": (cells, layers(260, 280) + shift),
            "sphum": (cells, layers(4e-3, 8e-3) + 1e-3 * shift),
            "rainwat": (cells, layers(1e-4, 1e-4) * (1 - shift)),
            "delp": (cells, layers(2e4, 2e4)),
            "DZ": (cells, layers(-2200, -1800) - 7 * shift),
        }

    def pressure(get):
        return -287.05 / 9.80665 * get("delp") * get("T") * (1 + 0.608 * get("sphum")) / get("DZ")

    run = Restart(tmp_path, fields, grid)
    run.analyze("air_temperature", 274, 1, "Ensemble/Variables=[T, sphum, rainwat]", columns={"pressure (hPa)": 790})
    assert run.change("DZ").min() < -10
    assert_close(pressure(run.analysis), pressure(run.forecast), 1e-6)
    assert run.analysis("rainwat").min() == 0


def test_a_hybrid_of_the_logarithm_of_pressure(tmp_path):
    terms = {
        "standard_name": "atmosphere_hybrid_sigma_ln_pressure_coordinate",
        "formula_terms": "eta: lev b: b ps: ps p0: p0",
    }
    shared = {
        "lon": ("lon", X[0], EAST),
        "lat": ("lat", Y[:, 0], NORTH),
        "lev": ("lev", [0.5, 0.9], terms),
        "b": ("lev", [0.5, 1]),
        "p0": ("", 1e3, {"units": "hPa"}),
        "ps": ("lat lon", 81e3 * ONES, {"units": "Pa"}),
    }
    run = Restart(tmp_path, lambda shift: {"t": ("lev lat lon", layers(260, 280) + shift)} | shared)
    run.analyze("t", 274, 1, "Ensemble/Variables=[t]", columns={"pressure (hPa)": np.sqrt(450 * 729)})
    assert_close(run.diagnostic("forecast_departure"), 4)


# ---- ICON ----

RADIANS = {"units": "radian"}
ICON_CELLS = {
    "clon": ("ncells", np.radians(X.ravel()), RADIANS | {"standard_name": "longitude"}),
    "clat": ("ncells", np.radians(Y.ravel()), RADIANS | {"standard_name": "latitude"}),
}
NUMBERED = {"height": ("height", [1.0, 2], {"standard_name": "height", "axis": "Z"})}


def test_icon_gets_its_prognostic_fields_from_the_analysed_ones(tmp_path):
    cells, pressure = "height ncells", layers(5e4, 9e4, like=NODES)
    grid = {
        "elon": ("edge", np.radians(X.ravel()[1:] - 0.4), RADIANS),
        "elat": ("edge", np.radians(Y.ravel()[1:]), RADIANS),
        "zonal_normal_primal_edge": ("edge", 0.6 * NODES[1:]),
        "meridional_normal_primal_edge": ("edge", 0.8 * NODES[1:]),
        "z_ifc": ("height_2 ncells", layers(8e3, 2e3, 0, like=NODES), {"units": "m"}),
    }

    def fields(shift):
        t, p = layers(250, 280, like=NODES) + shift, pressure + 50 * shift
        state = {"temp": t, "pres": p, "theta_v": t * (1e5 / p) ** (2 / 7), "rho": p / 287.04 / t}
        state |= {"u": 0 * t + shift, "v": 0 * t + 2 * shift}
        edges = {"vn": ("height ncells_2", np.full((2, X.size - 1), 2.2 * shift))}
        return {name: (cells, values) for name, values in state.items()} | edges | ICON_CELLS | NUMBERED

    run = Restart(tmp_path, fields, grid)
    settings = ("air_temperature", 269, 1, "Localization/Cutoff=1e7")
    run.analyze(*settings, columns={"height (m)": 3000}, ranks=2)
    on_two = snapshot(tmp_path / "analysis")
    run.analyze(*settings, columns={"height (m)": 3000})
    assert snapshot(tmp_path / "analysis") == on_two
    t, p = run.analysis("temp"), run.analysis("pres")
    assert_close(run.change("temp").mean(0), 2, 1e-6)
    assert_close(run.change("vn").mean(0), 4.4, 1e-6)
    assert_close(run.analysis("theta_v"), t * (1e5 / p) ** (2 / 7))
    assert_close(run.analysis("rho"), p / 287.04 / t)


def test_icons_restart_keeps_its_equation_of_state(tmp_path):
    def exner(rho, theta):
        return (287.04 * rho * theta / 1e5) ** 0.4

    def fields(shift):
        rho, theta = layers(0.7, 1.1, like=NODES), layers(310, 290, like=NODES) + shift
        state = {"rho.TL2": rho, "theta_v.TL2": theta, "exner.TL2": exner(rho, theta)}
        return {name: ("layers_2 cells", values) for name, values in state.items()}

    run = Restart(tmp_path, fields, ICON_CELLS, {"tc_startdate": "2021-07-01T06:00:00.000"})
    assert "2021-07-01T06" in run.analyze("air_temperature", 275, 1, columns={"pressure (hPa)": 700}).stdout
    assert np.abs(run.change("theta_v.TL2")).max() > 0.5
    assert_close(run.analysis("exner.TL2"), exner(run.analysis("rho.TL2"), run.analysis("theta_v.TL2")))


@pytest.mark.parametrize(("model", "lacking"), [("ICON", "needs pres"), ("None", "Derived/height")])
def test_level_numbers_that_are_called_height_are_no_metres(tmp_path, model, lacking):
    run = Restart(
        tmp_path, lambda s: {"ta": ("height ncells", layers(250, 280, like=NODES) + s)} | ICON_CELLS | NUMBERED
    )
    settings = (f"Ensemble/Model={model}", "Ensemble/Variables=[ta]")
    assert lacking in run.analyze("ta", 250, 1, *settings, columns={"height (m)": 1}, status=1).stderr


@pytest.mark.parametrize("names", [["to"], ["to.TL2", "to.TL3"]], ids=["output", "restart"])
def test_icons_ocean_and_its_land(tmp_path, names):
    wet = layers(1, 1, like=np.arange(X.size) != CELL + 1)
    grid = ICON_CELLS | {"depth": ("depth", [5.0, 25], {"units": "m"}), "wet_c": ("depth ncells", wet)}

    def fields(shift):
        return dict.fromkeys(names, ("layers_2 cells", (layers(12, 8, like=NODES) + shift) * wet, {"units": "C"}))

    run = Restart(tmp_path, fields, grid)
    run.analyze("sea_water_potential_temperature", 15, 1, columns={"longitude": 12.2, "depth": 10})
    assert_close(run.diagnostic("forecast_departure"), 4)
    for name in names:
        assert run.change(name).mean(0)[0, CELL] > 1.9
        assert not run.analysis(name)[..., CELL + 1].any()


# ---- Times ----


@pytest.mark.parametrize(
    ("value", "attributes", "date"),
    [
        (45.5, {"units": "days since 2001-01-01", "calendar": "THIRTY_DAY_MONTHS"}, "2001-02-16T12"),
        (59, {"units": "days since 2004-01-01", "calendar": "365_DAYS"}, "2004-03-01T00"),
        (59, {"units": "days since 2004-01-01", "calendar_type": "NOLEAP"}, "2004-03-01T00"),
        (20981118.25, {"units": "day as %Y%m%d.%f"}, "2098-11-18T06"),
    ],
)
def test_the_times_of_fms_and_cdi(tmp_path, value, attributes, date):
    shared = {"lon": ("lon", X[0], EAST), "lat": ("lat", Y[:, 0], NORTH), "time": ("", float(value), attributes)}
    run = Restart(tmp_path, lambda shift: {"t": ("lat lon", shift * ONES)} | shared)
    assert f"valid time: {date}" in run.analyze("t", 1, 1, "Ensemble/Variables=[t]").stdout
