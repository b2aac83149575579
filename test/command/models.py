"""Small ensembles in each preset's layout, with what each quantity and coordinate is, worked out here.

Fields are [member, level, cell]. Every member has levels of its own."""

from dataclasses import dataclass, field

import netCDF4
import numpy as np
from cases import EAST, NORTH, Array, write_netcdf

M, K = 4, 5
WIND = np.array([[7.0, -3], [9, 1], [4, 2], [8, -5]])  # each member's, to the east and to the north, everywhere


def unit(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)


def position(at):
    return np.degrees(np.arctan2(at[..., 1], at[..., 0])), np.degrees(
        np.arctan2(at[..., 2], np.hypot(at[..., 0], at[..., 1]))
    )


def along(surface, j, i, dj, di):
    """Each member's wind along a direction of the surface (j, i) -> unit vector, as [member, level, *shape]."""
    tangent, (lon, lat) = (
        surface(j + 1e-6 * dj, i + 1e-6 * di) - surface(j - 1e-6 * dj, i - 1e-6 * di),
        position(surface(j, i)),
    )
    parts = np.stack([(tangent * unit(lon + 90, 0 * lat)).sum(-1), (tangent * unit(lon, lat + 90)).sum(-1)])
    return np.repeat(np.tensordot(WIND, parts / np.hypot(*parts), 1)[:, None], K, 1)


def turned(j, i):
    """A grid at 30° to the parallels."""
    return unit(10 + 0.1 * (0.866 * i - 0.5 * j) / np.cos(np.radians(45)), 45 + 0.1 * (0.5 * i + 0.866 * j))


def cube(n):
    """Its faces' surfaces; as in FV3, neighbours' axes do not line up."""

    def face(centre, right):
        def surface(j, i):
            x, y = (np.tan((np.asarray(index) + 0.5 - n / 2) * np.pi / 2 / n)[..., None] for index in (i, j))
            at = np.array(centre) + x * np.array(right) + y * np.cross(centre, right)
            return at / np.linalg.norm(at, axis=-1, keepdims=True)

        return surface

    x, y, z = np.eye(3)
    return [face(*axes) for axes in ((x, y), (y, -x), (z, -x), (-x, -z), (-y, -z), (-z, y))]


def triangles(ny, nx):
    """Of a sheared lattice whose cells are numbered out of order: that order, the triangles, and the positions."""
    order = np.random.default_rng(5).permutation(ny * nx)
    cell = np.argsort(order).reshape(ny, nx)
    a, b, c, d = cell[:-1, :-1], cell[:-1, 1:], cell[1:, :-1], cell[1:, 1:]
    j, i = np.divmod(order, nx)
    return (
        cell,
        np.concatenate([np.stack([a, b, c], -1), np.stack([b, d, c], -1)]).reshape(-1, 3),
        20 + i + j / 2,
        0.866 * j,
    )


@dataclass
class Model:
    name: str
    lon: np.ndarray
    lat: np.ndarray
    pairs: list  # of cells side by side, in water and away from the edges
    quantities: dict  # by standard name
    verticals: dict  # by the title of the CSV's column; the first is the localization's
    state: tuple  # a variable on the cells: its name, its files, and what makes [level, cell] of their arrays
    variables: set  # that inspect must propose
    wind: tuple = ()  # the names of the vector that is WIND
    twins: dict = field(default_factory=dict)  # name: (file, function of a reader of variables that it must follow)


class Maker:
    def __init__(self, folder):
        self.folder, self.random = folder, np.random.default_rng(3)

    def noise(self, *shape):
        return self.random.uniform(-1, 1, (M, *shape))

    def profile(self, values, spread, *shape):
        return np.reshape(values, (K,) + (1,) * len(shape)) + spread * self.noise(K, *shape)

    def members(self, name, fields, shared=None, attributes=None, time=None):
        """`fields` map names to (dimensions, values by member[, attributes])."""
        for m in range(M):
            arrays = {
                key: Array(tuple(dimensions.split()), values[m], *rest)
                for key, (dimensions, values, *rest) in fields.items()
            }
            arrays |= {
                key: Array(tuple(dimensions.split()), *rest) for key, (dimensions, *rest) in (shared or {}).items()
            }
            for key, array in arrays.items():
                if time and array.dimensions[:1] == (time,):
                    arrays[key] = Array(array.dimensions, np.asarray(array.values)[None], array.attributes)
            write_netcdf(self.folder / f"mem{m}/{name}", arrays)
            with netCDF4.Dataset(self.folder / f"mem{m}/{name}", "a") as dataset:
                dataset.setncatts(attributes or {})

    def grid(self, name, arrays):
        write_netcdf(
            self.folder / name,
            {key: Array(tuple(dimensions.split()), *rest) for key, (dimensions, *rest) in arrays.items()},
        )


def flat(values):
    return values.reshape(*values.shape[:2], -1)


def first(arrays):
    return arrays[0].reshape(K, -1)


def middles(values):
    return (values[:, 1:] + values[:, :-1]) / 2


def text(date):
    return np.array(list(date), "S1")


NY, NX = 7, 8
PAIRS = [(j * NX + i, j * NX + i + step) for j, i in ((2, 2), (3, 5), (4, 3)) for step in (1, NX)]
OCEAN_WIND, AIR_WIND = (
    ("eastward_sea_water_velocity", "northward_sea_water_velocity"),
    ("eastward_wind", "northward_wind"),
)
J, I = np.mgrid[:NY, :NX]  # noqa: E741


def lattice(rows, columns, dj=0.0, di=0.0):
    j, i = np.mgrid[:rows, :columns]
    return j + dj, i + di


def wrf(make, suffix=""):
    base = np.reshape([95e3, 85e3, 70e3, 50e3, 30e3], (K, 1, 1)) + 0 * J
    p, theta, q = (
        1500 * make.noise(K, NY, NX),
        make.profile([0, 4, 9, 18, 30], 2, NY, NX),
        0.005 + 0.002 * make.noise(K, NY, NX),
    )
    ground, geopotential = (
        9.81 * np.reshape([0, 900, 2000, 4000, 7000, 11000], (K + 1, 1, 1)) + 0 * J,
        500 * make.noise(K + 1, NY, NX),
    )
    at_u, at_v = lattice(NY, NX + 1, di=-0.5), lattice(NY + 1, NX, dj=-0.5)
    cells, xs, ys = "south_north west_east", "south_north west_east_stag", "south_north_stag west_east"
    moist = (theta + 300) * (1 + 461.6 / 287 * q) - 300
    fields = {
        "P": (f"Time bottom_top {cells}", p, {"units": "Pa"}),
        "T": (f"Time bottom_top {cells}", theta, {"units": "K"}),
        "QVAPOR": (f"Time bottom_top {cells}", q),
    }
    for level in {suffix, suffix.replace("2", "1")}:
        fields |= {
            f"THM{level}": (f"Time bottom_top {cells}", moist),
            f"PH{level}": (f"Time bottom_top_stag {cells}", geopotential),
            f"U{level}": (f"Time bottom_top {xs}", along(turned, *at_u, 0, 1)),
            f"V{level}": (f"Time bottom_top {ys}", along(turned, *at_v, 1, 0)),
        }
    shared = {
        "PB": (f"Time bottom_top {cells}", base),
        "PHB": (f"Time bottom_top_stag {cells}", ground),
        "Times": ("Time DateStrLen", text("2020-02-29_06:00:00")),
    }
    for ending, dimensions, at in (("", cells, (J, I)), ("_U", xs, at_u), ("_V", ys, at_v)):
        lon, lat = position(turned(*at))
        shared |= {
            f"XLONG{ending}": (f"Time {dimensions}", lon, {"units": "degree_east"}),
            f"XLAT{ending}": (f"Time {dimensions}", lat, {"units": "degree_north"}),
        }
    make.members("wrf_d01", fields, shared, {"TITLE": " OUTPUT FROM WRF V4.5 MODEL", "USE_THETA_M": 1}, "Time")
    t = (theta + 300) * ((p + base) / 1e5) ** (2 / 7)
    vapour, saturation = q * (p + base) / (0.622 + q), 611.2 * np.exp(17.67 * (t - 273.15) / (t - 29.65))
    quantities = {
        "air_temperature": t,
        "air_potential_temperature": theta + 300,
        "specific_humidity": q / (1 + q),
        "relative_humidity": vapour / saturation,
    }
    twins = {f"THM{suffix}": ("wrf_d01", lambda get: (get("T") + 300) * (1 + 461.6 / 287 * get("QVAPOR")))}
    twins |= {"U_1": ("wrf_d01", lambda get: get("U_2"))} if suffix else {}
    return Model(
        "WRF",
        *position(turned(J, I)),
        PAIRS,
        {name: flat(values) for name, values in quantities.items()},
        {"pressure (Pa)": flat(p + base), "height (m)": flat(middles(ground + geopotential) / 9.81)},
        ("T", ["wrf_d01"], first),
        {"T", "QVAPOR", f"U{suffix}", f"V{suffix}", f"PH{suffix}"},
        AIR_WIND,
        twins,
    )


def wrf_restart(make):
    return wrf(make, "_2")


def cam(make):
    lon, lat = np.arange(NX) * 45.0, np.linspace(-60, 60, NY)
    a, b = np.array([0.1, 0.2, 0.15, 0.05, 0]), np.array([0, 0.1, 0.4, 0.75, 0.98])
    ps, t = (
        9e4 + 8e3 * make.random.random((NY, NX)) + 800 * make.noise(NY, NX),
        make.profile([210, 230, 250, 270, 285], 2, NY, NX),
    )
    fields = {
        "T": ("time lev lat lon", t, {"units": "K"}),
        "PS": ("time lat lon", ps, {"units": "Pa"}),
        "US": ("time lev slat lon", np.multiply.outer(WIND[:, 0], np.ones((K, NY - 1, NX)))),
        "VS": ("time lev lat slon", np.multiply.outer(WIND[:, 1], np.ones((K, NY, NX)))),
    }
    shared = {
        "lon": ("lon", lon, EAST),
        "lat": ("lat", lat, NORTH),
        "slon": ("slon", lon - 22.5, EAST),
        "slat": ("slat", lat[1:] - 10, NORTH),
        "lev": ("lev", 1000 * (a + b), {"units": "hPa"}),
        "hyam": ("lev", a),
        "hybm": ("lev", b),
        "P0": ("", 1e5),
        "PHIS": ("time lat lon", 0.0 * J),
        "time": ("time", 59.0, {"units": "days since 0001-01-01", "calendar": "noleap"}),
    }
    make.members("cam.i.nc", fields, shared, time="time")
    pressure = flat(1e5 * a[:, None, None] + b[:, None, None] * ps[:, None])
    return Model(
        "CAM",
        *np.meshgrid(lon, lat),
        [pair for pair in PAIRS if pair[1] - pair[0] == NX],
        {"air_temperature": flat(t), "air_potential_temperature": flat(t) / (pressure / 1e5) ** (2 / 7)},
        {"pressure (hPa)": pressure / 100},
        ("T", ["cam.i.nc"], first),
        {"T", "PS", "US", "VS"},
        AIR_WIND,
    )


def cubed_cells(n):
    at = np.array([face(*lattice(n, n)) for face in cube(n)])
    distances = np.linalg.norm(at.reshape(-1, 1, 3) - at.reshape(1, -1, 3), axis=-1)
    pairs = [(2 * n + 2, 2 * n + 3), (n * n + n + 2, n * n + 2 * n + 2)]
    for cell in (
        3 * n - 1,
        n * n + n * (n - 1) + 2,
        3 * n * n + 3,
        4 * n * n + 3 * n,
    ):  # each with its neighbour on another face
        others = np.where(np.arange(6 * n * n) // (n * n) == cell // (n * n), np.inf, distances[cell])
        pairs.append((cell, int(others.argmin())))
    return *position(at), pairs


def fv3(make, corners=True, n=12):
    lon, lat, pairs = cubed_cells(n)
    delp, t = (
        make.profile([8e3, 15e3, 30e3, 30e3, 15e3], 300, 6, n, n),
        make.profile([210, 230, 250, 270, 285], 2, 6, n, n),
    )
    q, none = 0.005 + 0.002 * make.noise(K, 6, n, n), {"units": "none", "checksum": "53A3E4C9FB63A11F"}
    for tile, face in enumerate(cube(n)):
        cells = "Time zaxis_1 yaxis_2 xaxis_1"
        make.members(
            f"fv_core.res.tile{tile + 1}.nc",
            {
                "T": (cells, t[:, :, tile], none),
                "delp": (cells, delp[:, :, tile], none),
                "u": ("Time zaxis_1 yaxis_1 xaxis_1", along(face, *lattice(n + 1, n, dj=-0.5), 0, 1), none),
                "v": ("Time zaxis_1 yaxis_2 xaxis_2", along(face, *lattice(n, n + 1, di=-0.5), 1, 0), none),
            },
            {"phis": ("Time yaxis_2 xaxis_1", np.zeros((n, n)), none)},
            time="Time",
        )
        make.members(
            f"fv_tracer.res.tile{tile + 1}.nc",
            {"sphum": ("Time zaxis_1 yaxis_1 xaxis_1", q[:, :, tile], none)},
            time="Time",
        )
        x, y = position(face(*lattice(n + 1, n + 1, -0.5, -0.5)))
        arrays = {
            "grid_lont": ("grid_yt grid_xt", lon[tile], {"units": "degrees_E"}),
            "grid_latt": ("grid_yt grid_xt", lat[tile], {"units": "degrees_N"}),
            "grid_xt": ("grid_xt", np.arange(1.0, n + 1), {"units": "degrees_E"}),
            "grid_yt": ("grid_yt", np.arange(1.0, n + 1), {"units": "degrees_N"}),
        }
        arrays |= (
            {
                "grid_lon": ("grid_y grid_x", x, {"units": "degrees_E"}),
                "grid_lat": ("grid_y grid_x", y, {"units": "degrees_N"}),
            }
            if corners
            else {}
        )
        make.grid(f"grid_spec.tile{tile + 1}.nc", arrays)
    make.members(
        "fv_core.res.nc", {}, {"ak": ("Time xaxis_1", np.array([300.0, 8e3, 9e3, 5e3, 1e3, 0]), none)}, time="Time"
    )
    for m in range(M):
        (make.folder / f"mem{m}/coupler.res").write_text(
            "  2  (Calendar)\n 2016 8 1 0 0 0 start\n 2016 8 1 6 0 0 now\n"
        )
    interfaces = 300 + np.insert(flat(delp).cumsum(1), 0, 0, axis=1)
    return Model(
        "FV3",
        lon,
        lat,
        pairs,
        {"air_temperature": flat(t), "specific_humidity": flat(q)},
        {"pressure (Pa)": flat(delp) / np.diff(np.log(interfaces), axis=1)},
        (
            "T",
            [f"fv_core.res.tile{tile}.nc" for tile in range(1, 7)],
            lambda arrays: np.stack(arrays, 2).reshape(K, -1),
        ),
        {"T", "delp", "u", "v", "sphum"},
        AIR_WIND,
    )


def fv3_without_corners(make):
    return fv3(make, corners=False)


def geos(make, n=6):
    lon, lat, pairs = cubed_cells(n)
    delp, t = (
        make.profile([8e3, 15e3, 30e3, 30e3, 15e3], 300, 6, n, n),
        make.profile([210, 230, 250, 270, 285], 2, 6, n, n),
    )
    cells, placed = "time lev nf Ydim Xdim", {"coordinates": "lons lats"}
    shared = {
        "lons": ("nf Ydim Xdim", lon, EAST),
        "lats": ("nf Ydim Xdim", lat, NORTH),
        "nf": ("nf", np.arange(1, 7), {"axis": "e"}),
        "Xdim": ("Xdim", np.arange(1.0, n + 1), EAST),
        "Ydim": ("Ydim", np.arange(1.0, n + 1), NORTH),
        "lev": ("lev", np.arange(1.0, K + 1), {"units": "layer", "positive": "down"}),
    }
    make.members(
        "geos.nc4", {"T": (cells, t, placed | {"units": "K"}), "DELP": (cells, delp, placed)}, shared, time="time"
    )
    return Model(
        "GEOS",
        lon,
        lat,
        pairs,
        {"air_temperature": flat(t)},
        {"pressure (Pa)": 1 + flat(delp.cumsum(1) - delp / 2)},
        ("T", ["geos.nc4"], first),
        {"T", "DELP"},
    )


def mpas(make):
    cell, corners, lon, lat = triangles(NY, NX)
    ends = np.unique(np.sort(np.concatenate([corners[:, :2], corners[:, 1:], corners[:, ::2]]), 1), axis=0)
    edge_lon, edge_lat = position(unit(lon, lat)[ends].sum(1))
    angle, count = make.random.uniform(-3, 3, len(ends)), NY * NX
    base, p, theta = (
        np.reshape([95e3, 85e3, 70e3, 50e3, 30e3], (K, 1)) + 0 * lon,
        1500 * make.noise(K, count),
        make.profile([290, 295, 300, 310, 330], 2, count),
    )
    z = np.reshape([0, 900, 2000, 4000, 7000, 11000], (K + 1, 1)) + 200 * make.random.random(count)
    cells = "Time nCells nVertLevels"
    fields = {
        "theta": theta,
        "theta_m": theta * 1.008,
        "qv": 0.005 + 0.002 * make.noise(K, count),
        "pressure_p": p,
        "pressure_base": base + 0 * p,
        "uReconstructZonal": WIND[:, :1, None] + 0 * p,
        "uReconstructMeridional": WIND[:, 1:, None] + 0 * p,
    }
    fields = {name: (cells, values.transpose(0, 2, 1)) for name, values in fields.items()}
    make.members(
        "restart.nc",
        fields | {"u": ("Time nEdges nVertLevels", make.noise(len(ends), K))},
        {"xtime": ("Time StrLen", text("2020-01-01_00:00:00   "))},
        time="Time",
    )
    make.grid(
        "init.nc",
        {
            "lonCell": ("nCells", np.radians(lon)),
            "latCell": ("nCells", np.radians(lat)),
            "lonEdge": ("nEdges", np.radians(edge_lon)),
            "latEdge": ("nEdges", np.radians(edge_lat)),
            "angleEdge": ("nEdges", angle),
            "cellsOnVertex": ("nVertices vertexDegree", corners + 1),
            "zgrid": ("nCells nVertLevelsP1", z.T, {"units": "m MSL"}),
            "theta": ("nCells nVertLevels", theta[0].T),
        },
    )

    def normal(get):
        east, north = (get(name)[0][ends].mean(1) for name in ("uReconstructZonal", "uReconstructMeridional"))
        return east * np.cos(angle)[:, None] + north * np.sin(angle)[:, None]

    return Model(
        "MPAS",
        lon,
        lat,
        [(cell.flat[a], cell.flat[b]) for a, b in PAIRS],
        {"air_temperature": theta * ((base + p) / 1e5) ** (2 / 7)},
        {"pressure (Pa)": base + p, "height (m)": middles(z + 0 * p[:, :1])},
        ("theta", ["restart.nc"], lambda arrays: arrays[0][0].T),
        {"theta", "qv", "uReconstructZonal", "uReconstructMeridional"},
        AIR_WIND,
        {
            "u": ("restart.nc", normal),
            "theta_m": ("restart.nc", lambda get: get("theta") * (1 + 461.6 / 287 * get("qv"))),
        },
    )


def um(make):
    def surface(j, i):  # the pole is at 37.5° N, 177.5° E, and the rows run southwards
        x, y, z = np.moveaxis(unit(20 + 0.1 * i, 3 - 0.1 * j), -1, 0)
        return x[..., None] * unit(-2.5, 52.5) + y[..., None] * unit(87.5, 0) + z[..., None] * unit(177.5, 37.5)

    a, b, ground = (
        np.array([20.0, 400, 1500, 4000, 9000]),
        np.array([0.99, 0.9, 0.6, 0.2, 0]),
        500 * make.random.random((NY, NX)),
    )
    theta, cells = make.profile([290, 295, 300, 310, 330], 2, NY, NX), "model_level_number grid_latitude grid_longitude"
    common = {"grid_mapping": "rotated", "coordinates": "level_height sigma", "um_stash_source": "m01s00i004"}
    fields = {
        "air_potential_temperature": (cells, theta, common | {"units": "K"}),
        "x_wind": (cells, along(surface, J, I, 0, 1), common),
        "y_wind": (cells, along(surface, J, I, -1, 0), common),
    }
    shared = {
        "grid_longitude": ("grid_longitude", 20 + 0.1 * I[0], {"standard_name": "grid_longitude", "units": "degrees"}),
        "grid_latitude": ("grid_latitude", 3 - 0.1 * J[:, 0], {"standard_name": "grid_latitude", "units": "degrees"}),
        "rotated": (
            "",
            0,
            {
                "grid_mapping_name": "rotated_latitude_longitude",
                "grid_north_pole_latitude": 37.5,
                "grid_north_pole_longitude": 177.5,
            },
        ),
        "model_level_number": ("model_level_number", np.arange(1, K + 1), {"units": "1", "positive": "up"}),
        "sigma": ("model_level_number", b),
        "level_height": (
            "model_level_number",
            a,
            {
                "units": "m",
                "standard_name": "atmosphere_hybrid_height_coordinate",
                "formula_terms": "a: level_height b: sigma orog: surface_altitude",
            },
        ),
        "surface_altitude": ("grid_latitude grid_longitude", ground, {"units": "m"}),
    }
    make.members("um.nc", fields, shared)
    return Model(
        "UM",
        *position(surface(J, I)),
        PAIRS,
        {"air_potential_temperature": flat(theta)},
        {"height (m)": flat(a[:, None, None] + b[:, None, None] * ground + 0 * theta)},
        ("air_potential_temperature", ["um.nc"], first),
        set(fields),
        AIR_WIND,
    )


WET = ~((J == 0) & (I < 3))


def roms(make, croco=False):
    s = (np.arange(K) + 0.5) / K - 1
    c, hc, h, zeta = -(s**2), 20.0, 200 + 100 * make.random.random((NY, NX)), 2 * make.noise(NY, NX)
    t, salt, time = (
        make.profile([4, 6, 9, 13, 18], 1, NY, NX),
        35 + make.noise(K, NY, NX),
        "time" if croco else "ocean_time",
    )
    cells, xs, ys = (
        "eta_rho xi_rho",
        "eta_rho xi_u" if croco else "eta_u xi_u",
        "eta_v xi_rho" if croco else "eta_v xi_v",
    )
    at_u, at_v = lattice(NY, NX - 1, di=0.5), lattice(NY - 1, NX, dj=0.5)
    fields = {
        "temp": (f"{time} s_rho {cells}", t, {"units": "Celsius"}),
        "salt": (f"{time} s_rho {cells}", salt),
        "zeta": (f"{time} {cells}", zeta),
        "u": (f"{time} s_rho {xs}", along(turned, *at_u, 0, 1)),
        "v": (f"{time} s_rho {ys}", along(turned, *at_v, 1, 0)),
    }
    grid = {"h": (cells, h), "mask_rho": (cells, 1.0 * WET)}
    for point, dimensions, at in (("rho", cells, (J, I)), ("u", xs, at_u), ("v", ys, at_v))[: 1 if croco else 3]:
        grid |= {
            f"{axis}_{point}": (dimensions, values, {"units": "meters"})
            for axis, values in zip(("lon", "lat"), position(turned(*at)), strict=True)
        }
    make.grid("grid.nc", grid)
    if croco:
        make.members(
            "rst.nc",
            fields,
            {},
            {"type": "CROCO restart file", "Vtransform": "2", "hc": hc, "s_rho": s, "Cs_rho": c},
            time,
        )
    else:
        make.members(
            "rst.nc",
            fields,
            {"Vtransform": ("", 1), "hc": ("", hc), "s_rho": ("s_rho", s), "Cs_r": ("s_rho", c)},
            time=time,
        )
    s, c, zeta = s[:, None, None], c[:, None, None], zeta[:, None]
    stretched = hc * s + (h - hc) * c
    z = zeta + (zeta + h) * (hc * s + h * c) / (hc + h) if croco else stretched + zeta * (1 + stretched / h)
    t[:, :, ~WET] = np.nan
    return Model(
        "CROCO" if croco else "ROMS",
        *position(turned(J, I)),
        PAIRS,
        {"sea_water_potential_temperature": flat(t), "sea_water_practical_salinity": flat(salt)},
        {"depth (m)": flat(zeta - z)},
        ("temp", ["rst.nc"], first),
        set(fields),
        OCEAN_WIND,
    )


def croco(make):
    return roms(make, croco=True)


def nemo(make):
    thickness = np.reshape([10.0, 20, 40, 80, 160], (K, 1, 1)) * (1 + 0.1 * make.random.random((NY, NX)))
    depth, wet = (
        thickness.cumsum(0) - thickness / 2,
        np.arange(K)[:, None, None] < np.where(WET, np.where(I == NX - 1, 3, K), 0),
    )
    t, cells, (lon, lat) = (
        make.profile([18, 13, 9, 6, 4], 1, NY, NX),
        "time_counter nav_lev y x",
        position(turned(J, I)),
    )
    fields = {
        "t": t,
        "s": 35 + make.noise(K, NY, NX),
        "u": along(turned, J, I + 0.5, 0, 1),
        "v": along(turned, J + 0.5, I, 1, 0),
    }
    fields = {
        name + step: (cells, (values + offset) * wet)
        for name, values in fields.items()
        for step, offset in (("n", 0), ("b", 0.1))
    }
    fields |= {"sshn": ("time_counter y x", make.noise(NY, NX)), "sshb": ("time_counter y x", make.noise(NY, NX))}
    make.members(
        "restart.nc",
        fields,
        {
            "nav_lon": ("y x", lon),
            "nav_lat": ("y x", lat),
            "nav_lev": ("nav_lev", depth[:, 0, 0]),
            "adatrj": ("", 31.0),
        },
        time="time_counter",
    )
    grid = {"gdept_0": ("t z y x", depth[None]), "e3t_0": ("t z y x", thickness[None])}
    for point, at in (("t", (J, I)), ("u", (J, I + 0.5)), ("v", (J + 0.5, I))):
        x, y = position(turned(*at))
        grid |= {
            f"glam{point}": ("t y x", x[None]),
            f"gphi{point}": ("t y x", y[None]),
            f"{point}mask": ("t z y x", wet[None].astype("i1")),
        }
    make.grid("mesh_mask.nc", grid)
    twins = {f"{name}b": ("restart.nc", lambda get, name=name: get(f"{name}n")) for name in ("t", "s", "u", "v", "ssh")}
    return Model(
        "NEMO",
        lon,
        lat,
        PAIRS,
        {"sea_water_potential_temperature": flat(np.where(wet, t, np.nan))},
        {"depth (m)": flat(depth + 0 * t)},
        ("tn", ["restart.nc"], first),
        {"tn", "sn", "un", "vn", "sshn"},
        OCEAN_WIND,
        twins,
    )


def mom6(make):
    h, t = make.profile([10, 20, 40, 80, 160], 3, NY, NX), make.profile([18, 13, 9, 6, 4], 1, NY, NX)
    h[1, 2], t[1, 2] = 1e-10, 25  # a layer has vanished in one member
    at_u, at_v, summed = lattice(NY, NX + 1, di=-0.5), lattice(NY + 1, NX, dj=-0.5), {"checksum": "A1"}
    axes = {
        "lonh": ("lonh", 100.0 + I[0], EAST),
        "lath": ("lath", 1.0 * J[:, 0], NORTH),
        "Layer": ("Layer", 1025.0 + np.arange(K), {"units": "kg m-3"}),
        "lonq": ("lonq", 99.5 + np.arange(NX + 1), EAST),
        "latq": ("latq", np.arange(NY + 1) - 0.5, NORTH),
        "Time": ("Time", 7.3e5, {"units": "days"}),
    }
    cells = "Time Layer lath lonh"
    make.members(
        "MOM.res.nc",
        {
            "Temp": (cells, t, summed | {"units": "degC"}),
            "Salt": (cells, 35 + make.noise(K, NY, NX), summed | {"units": "PPT"}),
            "h": (cells, h, summed),
        },
        axes,
        time="Time",
    )
    u, v = (
        ("Time Layer lath lonq", along(turned, *at_u, 0, 1), summed),
        ("Time Layer latq lonh", along(turned, *at_v, 1, 0), summed),
    )
    make.members("MOM.res_1.nc", {"u": u, "v": v, "u2": u, "v2": v}, axes, time="Time")
    grid = {"wet": ("yh xh", 1.0 * WET)}
    for ending, dimensions, at in (("", "yh xh", (J, I)), ("_u", "yh xq", at_u), ("_v", "yq xh", at_v)):
        lon, lat = (
            np.where(WET | (I > 1), values, np.nan) if not ending else values for values in position(turned(*at))
        )
        grid |= {f"geolon{ending}": (dimensions, lon, EAST), f"geolat{ending}": (dimensions, lat, NORTH)}
    make.grid("ocean_static.nc", grid)
    depth = np.where(h > 0.01, h.cumsum(1) - h / 2, np.nan)
    return Model(
        "MOM6",
        *position(turned(J, I)),
        PAIRS,
        {"sea_water_potential_temperature": flat(np.where(WET, t, np.nan))},
        {"depth (m)": flat(depth)},
        ("Salt", ["MOM.res.nc"], first),
        {"Temp", "Salt", "u", "v"},
        OCEAN_WIND,
        {"u2": ("MOM.res_1.nc", lambda get: get("u"))},
    )


def fesom(make):
    cell, corners, lon, lat = triangles(NY, NX)
    depth, count = np.array([2.5, 10, 30, 70, 150]), NY * NX
    interfaces = np.where(lon > 28, 4, K + 1)
    t, wet = make.profile([18, 13, 9, 6, 4], 1, count), np.arange(K)[:, None] < interfaces - 1
    for name, dimension, values in (
        ("temp", "node", t * wet),
        ("temp_M1", "node", (t + 0.1) * wet),
        ("u", "elem", make.noise(K, len(corners))),
    ):
        make.members(
            f"{name}.nc",
            {name: (f"time nz_1 {dimension}", values, {"units": "m/s" if name == "u" else "C"})},
            time="time",
        )
    make.grid(
        "fesom.mesh.diag.nc",
        {
            "lon": ("nod2", lon, EAST),
            "lat": ("nod2", lat, NORTH),
            "nz1": ("nz1", -depth),
            "nlevels_nod2D": ("nod2", interfaces),
            "nlevels": ("elem", interfaces[corners].min(1)),
            "elements": ("n3 elem", corners.T + 1),
        },
    )
    return Model(
        "FESOM",
        lon,
        lat,
        [(cell.flat[a], cell.flat[b]) for a, b in PAIRS],
        {"sea_water_potential_temperature": np.where(wet, t, np.nan)},
        {"depth (m)": depth[:, None] + 0 * t},
        ("temp", ["temp.nc"], first),
        {"temp", "u"},
    )


def cice(make):
    area, (lon, lat) = make.profile([0.1, 0.15, 0.2, 0.2, 0.2], 0.02, NY, NX), position(turned(J, I))
    area[0, 4] = 0
    fields = {"aicen": area, "vicen": 2 * area, "vsnon": 0.1 * area, "qice001": -3e8 * (area > 0)}
    make.members(
        "iced.nc",
        {name: ("ncat nj ni", values) for name, values in fields.items()},
        {},
        {"myear": 2010, "mmonth": 3, "mday": 1, "msec": 0},
    )
    make.grid(
        "grid.nc",
        {
            "tlon": ("ny nx", np.radians(lon), {"units": "radians"}),
            "tlat": ("ny nx", np.radians(lat), {"units": "radians"}),
            "kmt": ("ny nx", 1.0 * WET),
        },
    )
    return Model(
        "CICE",
        lon,
        lat,
        PAIRS,
        {"sea_ice_area_fraction": flat(area.sum(1, keepdims=True))},
        {},
        ("aicen", ["iced.nc"], first),
        {"aicen", "vicen", "vsnon"},
    )


LAYERED = [wrf, wrf_restart, cam, fv3, fv3_without_corners, geos, mpas, um, roms, croco, nemo, mom6, fesom]
