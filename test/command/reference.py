"""The filter in dense NumPy, by an SVD, sharing nothing with Kairos."""

import numpy as np


def gaspari_cohn(distance, cutoff):
    r = np.maximum(2 * np.abs(distance) / cutoff, 1e-30)
    inner = 1 - 5 / 3 * r**2 + 5 / 8 * r**3 + r**4 / 2 - r**5 / 4
    outer = 4 - 5 * r + 5 / 3 * r**2 + 5 / 8 * r**3 - r**4 / 2 + r**5 / 12 - 2 / (3 * r)
    return np.where(r <= 1, inner, np.where(r < 2, np.maximum(outer, 0), 0))


def unit_vectors(lon, lat):
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def great_circles(lon, lat, site_lon, site_lat):
    """In km, with the sites along a new last axis."""
    chords = np.linalg.norm(unit_vectors(lon, lat)[..., None, :] - unit_vectors(site_lon, site_lat), axis=-1)
    return 2 * 6371 * np.arcsin(np.minimum(chords / 2, 1))


def analyze(state, weights, predicted, values, errors, inflation=1.0):
    """state is (members, ...); weights broadcasts to (..., observations); predicted is (members, observations)."""
    members = len(state)
    used = np.isfinite(predicted).all(axis=0) & np.isfinite(values)
    mean = predicted[:, used].mean(axis=0)
    anomalies, departures = (predicted[:, used] - mean) / errors[used], (values[used] - mean) / errors[used]
    weights = np.broadcast_to(weights, (*state.shape[1:], len(values)))
    inflation = np.broadcast_to(inflation, state.shape[1:])
    result = state.copy()
    for index in np.ndindex(state.shape[1:]):
        row = state[(slice(None), *index)]
        if not np.isfinite(row).all():
            continue
        root = np.sqrt(weights[index][used])
        s = np.vstack([(anomalies * root).T[root > 0] / np.sqrt(members - 1), np.zeros((members, members))])
        _, singular, vt = np.linalg.svd(s, full_matrices=False)
        spectrum = 1 / inflation[index] + singular**2
        shift = vt.T @ (vt @ (anomalies @ (root**2 * departures)) / spectrum) / (members - 1)
        transform = shift[:, None] + vt.T @ (vt / np.sqrt(spectrum)[:, None])
        result[(slice(None), *index)] = row.mean() + (row - row.mean()) @ transform
    return result


def axis_weights(axis, value, period=None):
    order = np.argsort(axis)
    return np.array([np.interp(value, axis[order], unit[order], period=period) for unit in np.eye(len(axis))])


def interpolate(state, axes, position, period=360):
    """Multilinear along the state's last axes, of which the very last may be periodic. NaN if it touches a NaN."""
    weights = np.ones(())
    for n, (axis, value) in enumerate(zip(axes, position, strict=True)):
        weights = np.multiply.outer(weights, axis_weights(axis, value, period if n == len(axes) - 1 else None))
    return state[:, weights > 0] @ weights[weights > 0]


def vertical_modes(levels, cutoff, count):
    """(modes, levels), each mode positive at the least level, and with a norm of 1 at each level."""
    values, vectors = np.linalg.eigh(gaspari_cohn(levels[:, None] - levels, cutoff))
    modes = (vectors * np.sqrt(values) * np.sign(vectors[np.argmin(levels)])).T[::-1][:count]
    return modes / np.linalg.norm(modes, axis=0)


def analyze_by_gain(state, columns, weights, predicted, predicted_columns, values, errors):
    """The covariance is the sum of the columns' outer products. They and their predictions are anomalies."""
    used = np.isfinite(predicted).all(axis=0)
    mean = predicted[:, used].mean(axis=0)
    weights, result = np.broadcast_to(weights, (*state.shape[1:], len(values))), state.copy()
    for index in np.ndindex(state.shape[1:]):
        row = (slice(None), *index)
        root = np.sqrt(weights[index][used]) / errors[used]
        s = predicted_columns[:, used] * root
        spectrum, vectors = np.linalg.eigh(np.eye(len(s)) + s @ s.T)
        full, reduced = (columns[row] @ vectors / x @ vectors.T @ s for x in (spectrum, spectrum + np.sqrt(spectrum)))
        result[row] += full @ (root * (values[used] - mean)) - (root * (predicted[:, used] - mean)) @ reduced
    return result


def thinning_cells(columns, size, layer=None):
    """Each observation's cell on the sphere, and the square of its distance from the middle, in cells."""
    bands = round(np.pi * 6371 / size)
    lat = (np.floor((columns["latitude"] + 90) / 180 * bands) + 0.5) * 180 / bands - 90
    width = 360 / np.round(2 * np.pi * 6371 * np.cos(np.radians(lat)) / size)
    lon = (np.floor(columns["longitude"] % 360 / width) + 0.5) * width
    arcs = np.diag(great_circles(lon, lat, columns["longitude"], columns["latitude"]))
    height = np.nan_to_num(np.log(columns["level"]) / layer if layer else columns["level"], nan=0.5)
    squares = (2 * 6371 * np.sin(arcs / 2 / 6371) / size) ** 2 + ((height % 1 - 0.5) ** 2 if layer else 0)
    keys = np.transpose([columns["variable"] == "t", lat, lon, np.floor(height) if layer else height])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel(), squares
