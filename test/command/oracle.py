"""A scenario's outcome in dense NumPy, from the formulas of the manual. It shares nothing with Kairos.

Each place gets the Kalman gain of its own weights by an eigendecomposition. On the lattice, a point's analysis is the
cubic mean of the analyses that the gains of the references around it would give.
"""

from dataclasses import dataclass, replace

import numpy as np
import reference
from scenario import (
    ADAPTIVE_DEVIATION,
    CELL_SIZE,
    CUTOFF,
    LAT,
    LEV,
    LON,
    MODE_CUTOFF,
    MODES,
    PS,
    STATE_OFFSET,
    STATIC_WEIGHT,
    TIMES,
    TYPE_OFFSET,
)
from scipy.special import ndtr, ndtri

OUTLIER_THRESHOLD, ADAPTIVE_DAMPING, ADAPTIVE_RANGE = 10, 0.5, (1, 10)  # the defaults
HUBER_ROUNDS, HUBER_CHANGE = 30, 1e-4
HEIGHTS = np.log([*LEV, LEV[0]])  # of the layers; ps lies on the lowest level
POINT_LON, POINT_LAT = (axis.ravel() for axis in np.meshgrid(LON, LAT))


def centred(members):
    return members - members.mean(axis=0)


# ---- The anomalies ----


def take_logarithms(scenario, state, backwards=False):
    state = state.astype(float)
    if scenario.choices.transform == "Logarithm":
        ps = state[:, PS]
        state[:, PS] = np.exp(ps) - STATE_OFFSET if backwards else np.log(ps + STATE_OFFSET)
    return state


def blocks_of(scenario, own, statics):
    """The anomalies in blocks, one for each mode of each ensemble, and the factors that give their covariance."""
    modes = np.ones((1, len(LEV)))
    if scenario.uses_gain_form:
        modes = reference.vertical_modes(np.log(LEV), MODE_CUTOFF, MODES)
    modes = modes[:, [*range(PS), 0], None, None]
    ensembles = [(own, 1)] * (len(own) > 1) + [(statics, STATIC_WEIGHT)] * scenario.is_hybrid
    return [(mode * centred(x), np.sqrt(weight / (len(x) - 1))) for x, weight in ensembles for mode in modes]


def joined(blocks):
    return np.concatenate([factor * centred(block) for block, factor in blocks])


# ---- The observations ----


def interpolate(scenario, state):
    names = ("variable", "level", "latitude", "longitude")
    return np.transpose([
        reference.interpolate(state[:, :PS], (np.log(LEV), LAT, LON), (np.log(level), lat, lon), period=None)
        if variable == "t"
        else reference.interpolate(state[:, PS], (LAT, LON), (lat, lon), period=None)
        for variable, level, lat, lon in zip(*(scenario.columns[name] for name in names), strict=True)
    ])  # fmt: skip


def time_shares(scenario):
    """(times, observations). NaN for an observation outside the members' times."""
    hours, matching = scenario.hours, scenario.choices.time_matching
    if matching == "Linear":
        return np.array([np.interp(hours, TIMES, row, np.nan, np.nan) for row in np.eye(len(TIMES))])
    return np.eye(len(TIMES))[:, np.argmin(np.abs(TIMES[:, None] - (hours if matching else 0 * hours)), axis=0)]


def predict(scenario):
    """The predictions of the members and then of each block's augmented members; and each block's end and factor."""
    states = []
    for state in scenario.states:
        own = take_logarithms(scenario, state[scenario.analysed])
        blocks = blocks_of(scenario, own, take_logarithms(scenario, scenario.statics))
        augmented = [take_logarithms(scenario, own.mean(axis=0) + block, backwards=True) for block, _ in blocks]
        states.append(np.concatenate([state, *augmented]))
    each = interpolate(scenario, np.concatenate(states)).reshape(len(TIMES), len(states[0]), -1)
    ends = np.cumsum([len(scenario.forecast), *(len(block) for block, _ in blocks)])
    layout = [(slice(ends[b], ends[b + 1]), factor) for b, (_, factor) in enumerate(blocks)]
    return np.einsum("tk,tck->ck", time_shares(scenario), each), layout


@dataclass
class Observations:
    values: np.ndarray
    errors: np.ndarray
    predicted: np.ndarray  # (columns, observations)
    lon: np.ndarray
    lat: np.ndarray
    heights: np.ndarray
    of_ps: np.ndarray


def normalise(scenario, observed, layout):
    """Rows in units of the errors: the scaled anomalies; and each member's departure. Also which are usable."""
    is_logged = observed.of_ps & bool(scenario.choices.type_transform)
    shifted, predicted = np.abs(observed.values + TYPE_OFFSET), observed.predicted
    errors = np.where(is_logged, np.sqrt(np.log(1 + (observed.errors / shifted) ** 2)), observed.errors)
    values = np.where(is_logged, np.log(shifted), observed.values)
    predicted = np.where(is_logged, np.log(np.abs(predicted + TYPE_OFFSET)), predicted)

    anomalies = joined([(predicted[block], factor) for block, factor in layout]) / errors
    departures = (values - predicted[: len(scenario.forecast)]) / errors
    limit = OUTLIER_THRESHOLD * np.sqrt(1 + (anomalies**2).sum(axis=0))
    return anomalies, departures, np.abs(departures[scenario.analysed].mean(axis=0)) <= limit


def remove_biases(scenario, observed, layout):
    bias = scenario.choices.bias or 0
    if bias == "Mean":
        departures = observed.values - observed.predicted[scenario.analysed].mean(axis=0)
        usable = normalise(scenario, observed, layout)[2]
        bias = np.where(observed.of_ps, *(departures[usable & (observed.of_ps == ps)].mean() for ps in (True, False)))
    return replace(observed, values=observed.values - bias)


def find_recipes(scenario, observed, usable):
    """The share of each observation in each of those that are used, and the one whose place each of these takes."""
    reduction = scenario.choices.reduction
    cells, squares = reference.thinning_cells(scenario.columns, CELL_SIZE)
    if not reduction:
        cells = np.arange(len(usable))
    is_inside = (cells == np.unique(cells[usable])[:, None]) & usable
    central = np.argmin(np.where(is_inside, squares, np.inf), axis=1)
    weights = is_inside / observed.errors**2 if reduction == "Superobservation" else np.eye(len(usable))[central]
    return weights / weights.sum(axis=1, keepdims=True), central


def follow_recipes(observed, shares, central):
    x, y, z = (shares @ reference.unit_vectors(observed.lon, observed.lat)).T
    return Observations(
        values=shares @ observed.values,
        errors=((shares > 0) @ observed.errors**-2) ** -0.5,
        predicted=np.nan_to_num(observed.predicted) @ shares.T,
        lon=np.degrees(np.arctan2(y, x)),
        lat=np.degrees(np.arctan2(z, np.hypot(x, y))),
        heights=observed.heights[central],
        of_ps=observed.of_ps[central],
    )


def whitening(scenario, observed):
    """Each profile is whitened from its least level on."""
    length, count = scenario.choices.correlation_length, len(observed.values)
    if not length:
        return np.eye(count)
    is_same_site = reference.great_circles(observed.lon, observed.lat, observed.lon, observed.lat) < 1e-6
    correlations = np.exp(-np.abs(observed.heights[:, None] - observed.heights) / length) * is_same_site
    ordering = np.eye(count)[np.argsort(observed.heights, kind="stable")]
    return ordering.T @ np.linalg.inv(np.linalg.cholesky(ordering @ correlations @ ordering.T)) @ ordering


# ---- The gains ----


def localize(scenario, observed, lon, lat, heights):
    """(places, observations)."""
    if scenario.choices.taper == "None":
        return np.ones((len(lon), len(observed.values)))
    weights = reference.gaspari_cohn(reference.great_circles(lon, lat, observed.lon, observed.lat), CUTOFF)
    if scenario.localizes_vertically:
        distances = np.reshape(heights, (-1, 1)) - observed.heights
        weights *= reference.gaspari_cohn(distances, scenario.choices.vertical_cutoff)
    return weights


def find_gains(scenario, anomalies, departure, weights, inflation):
    """The gains of the mean and of the anomalies, as (places, columns, observations), and the inflation in them."""
    weighted = anomalies * weights[:, None]
    spectrum, vectors = np.linalg.eigh(weighted @ anomalies.T)
    projected = vectors.transpose(0, 2, 1) @ weighted
    rho, before = inflation[:, None], 0
    while scenario.choices.finite_size and np.max(rho - before) > 1e-14:
        before, squares = rho, (rho * (projected @ departure) / (1 + rho * spectrum)) ** 2
        rho = inflation[:, None] + squares.sum(axis=1, keepdims=True) / len(scenario.analysed)
    c = 1 + rho * spectrum
    full, reduced = (vectors @ (projected * (rho / divisor)[..., None]) for divisor in (c, c + np.sqrt(c)))
    return full, reduced, rho[:, 0]


def huber_factors(scenario, observed, anomalies, departure):
    """On the variances. The analyses at the sites take the mean of the points' inflation."""
    factors = np.ones(len(departure))
    weights = localize(scenario, observed, observed.lon, observed.lat, observed.heights)
    inflation = np.full(len(departure), scenario.inflation.mean())
    for _ in range(HUBER_ROUNDS if scenario.choices.huber else 0):
        gains = find_gains(scenario, anomalies, departure, weights / factors, inflation)[0]
        left = departure - np.einsum("ck,kc->k", anomalies, gains @ departure)
        before, factors = factors, np.maximum(1, np.abs(left) / scenario.choices.huber)
        if np.abs(before / factors - 1).max() < HUBER_CHANGE:
            break
    return factors


# ---- Where the gains are found ----


@dataclass
class Places:
    lon: np.ndarray
    lat: np.ndarray
    cubic: np.ndarray  # (points, places): the coefficients of the interpolation
    linear: np.ndarray
    nearest: np.ndarray  # the point whose inflation each takes


def stencil(coordinate, spacing):
    """The four multiples of the spacing around a coordinate: each, its distance in spacings, and its cubic weight."""
    position = coordinate / spacing
    nodes = np.floor(position) + np.arange(-1, 3)
    for node in nodes:
        others = nodes[nodes != node]
        yield node * spacing, abs(position - node), np.prod((position - others) / (node - others))


def find_places(scenario):
    count = len(POINT_LON)
    if not scenario.is_spaced:
        return Places(POINT_LON, POINT_LAT, np.eye(count), np.eye(count), np.arange(count))

    parallels, nodes = np.ceil(np.pi * 6371 / (scenario.choices.spacing * CUTOFF)), {}
    for point in range(count):
        for y, dy, across in stencil(POINT_LAT[point] + 90, 180 / parallels):
            for x, dx, along in stencil(POINT_LON[point], 360 / np.ceil(2 * parallels * np.sin(np.radians(y)))):
                entries = nodes.setdefault((x, y - 90), np.tile([0, 0, np.inf], (count, 1)))
                entries[point] = across * along, max(0, 1 - dx) * max(0, 1 - dy), dx**2 + dy**2
    cubic, linear, squares = np.transpose(list(nodes.values()))
    return Places(*np.transpose(list(nodes)), cubic, linear, np.argmin(squares, axis=0))


# ---- The probit ----


def through_histogram(forecast, given, backwards=False):
    """From values to their probits in the rank histogram of each of the forecast's rows, or back."""
    result, members = np.empty_like(given), len(forecast)
    shares = np.arange(1, members + 1) / (members + 1)
    edge = ndtri(shares[-1])
    for index in np.ndindex(forecast.shape[1:]):
        row = (slice(None), *index)
        ranked, deviation, x = np.sort(forecast[row]), forecast[row].std(ddof=1), given[row]
        if backwards:
            result[row] = np.interp(ndtr(x), shares, ranked) + deviation * (x - np.clip(x, -edge, edge))
        else:
            shared = [shares[ranked == value].mean() for value in ranked]  # Floats may be equal.
            result[row] = ndtri(np.interp(x, ranked, shared)) + (x - np.clip(x, ranked[0], ranked[-1])) / deviation
    return result


# ---- The analysis ----


class Outcome:
    """What the filter should make of a scenario, short of its random draws."""

    def __init__(self, scenario):
        self.scenario, self.places = scenario, find_places(scenario)
        self.select()
        self.transform_state()
        columns = joined(blocks_of(scenario, self.prior[scenario.analysed], self.statics))
        layers = [self.analyse_layer(layer, columns[:, layer].reshape(len(columns), -1)) for layer in range(PS + 1)]
        self.posterior = np.stack([members for members, _ in layers], axis=1).reshape(self.prior.shape)
        self.moves = np.array([moves for _, moves in layers])  # of the mean: (layers, points, used observations)

    def select(self):
        scenario, columns = self.scenario, self.scenario.columns
        predicted, layout = predict(scenario)
        sites = (columns["longitude"], columns["latitude"], np.log(np.nan_to_num(columns["level"], nan=LEV[0])))
        observed = Observations(columns["value"], columns["error"], predicted, *sites, columns["variable"] == "ps")
        observed = remove_biases(scenario, observed, layout)
        self.shares, self.used = find_recipes(scenario, observed, normalise(scenario, observed, layout)[2])
        self.observed = follow_recipes(observed, self.shares, self.used)

        whiten = whitening(scenario, self.observed).T
        anomalies, departures = (rows @ whiten for rows in normalise(scenario, self.observed, layout)[:2])
        departure = departures[scenario.analysed].mean(axis=0)
        root = np.sqrt(huber_factors(scenario, self.observed, anomalies, departure))
        self.anomalies, self.departures, self.departure = anomalies / root, departures / root, departure / root

    def transform_state(self):
        """Under the probit, the static members are stretched as the members' spread is."""
        scenario = self.scenario
        self.prior, self.statics = (take_logarithms(scenario, x) for x in (scenario.forecast, scenario.statics))
        if scenario.choices.transform == "Probit":
            forecast = self.prior[scenario.analysed, PS]
            self.prior[:, PS] = through_histogram(forecast, self.prior[:, PS])
            self.statics[:, PS] *= self.prior[scenario.analysed, PS].std(axis=0) / forecast.std(axis=0)

    def weights_and_inflation(self, layer):
        """The former at the places, and the latter at the points."""
        weights = localize(self.scenario, self.observed, self.places.lon, self.places.lat, HEIGHTS[layer])
        inflation = self.scenario.inflation[layer].ravel()
        is_global = self.scenario.choices.taper == "None"
        return weights, np.full_like(inflation, inflation.max()) if is_global else inflation

    def analyse_layer(self, layer, columns):
        scenario, choices, places = self.scenario, self.scenario.choices, self.places
        weights, inflation = self.weights_and_inflation(layer)
        has_own_types = layer == PS and choices.types_for_ps
        weights = weights * self.observed.of_ps if has_own_types else weights
        is_reached = weights.any(axis=1)
        is_observed = places.linear @ is_reached > 0

        # What other types have taught the adaptive inflation does not widen a variable that they cannot narrow.
        forgets = bool(has_own_types and choices.adaptive)
        at_places = np.where(is_reached | (not forgets), inflation[places.nearest], 1)
        full, reduced, rho = find_gains(scenario, self.anomalies, self.departure, weights, at_places)
        cubic = places.cubic * is_observed[:, None]
        gain = np.einsum("ci,ick->ik", columns, np.tensordot(cubic, full, 1))
        reduced_gain = np.einsum("ci,ick->ik", columns, np.tensordot(cubic * np.sqrt(rho), reduced, 1))
        widening = np.where(is_observed, cubic @ np.sqrt(rho), 1 if forgets else np.sqrt(inflation))

        members = self.prior[:, layer].reshape(len(self.prior), -1).copy()
        forecast = centred(members[scenario.analysed])
        anomalies = widening * forecast + centred(self.departures[scenario.analysed]) @ reduced_gain.T
        is_touched = is_observed | bool(choices.inflate_unobserved)
        anomalies = np.where(is_touched, self.relax(forecast, anomalies), forecast)
        members[scenario.analysed] += gain @ self.departure + anomalies - forecast
        if choices.control:
            members[scenario.control] += gain @ self.departures[scenario.control]
        return members, gain * self.departure

    def relax(self, forecast, anomalies):
        choices = self.scenario.choices
        anomalies = anomalies + (choices.rtpp or 0) * (forecast - anomalies)
        if choices.rtps and len(forecast) > 1:
            anomalies = anomalies * (1 + choices.rtps * (forecast.std(axis=0) / anomalies.std(axis=0) - 1))
        return anomalies * (choices.posterior or 1)

    def analysis(self, rotation, drawn):
        """Given the rotation, and the static member that each member drew."""
        scenario, state = self.scenario, self.posterior.copy()
        own = state[scenario.analysed]
        state[scenario.analysed] = own.mean(axis=0) + np.tensordot(rotation, centred(own), 1)
        if scenario.choices.transform == "Probit":
            forecast = scenario.forecast[scenario.analysed, PS].astype(float)
            state[:, PS] = through_histogram(forecast, state[:, PS], backwards=True)
        state = take_logarithms(scenario, state, backwards=True)
        state[scenario.analysed] += (scenario.choices.additive or 0) * centred(scenario.statics[drawn].astype(float))
        return state

    def departures_from(self, analysis):
        """Of the used observations; NaN where one draws on another time than the analysed one."""
        predicted = np.nan_to_num(interpolate(self.scenario, analysis[self.scenario.analysed])).mean(axis=0)
        draws_on_others = self.shares @ (time_shares(self.scenario)[1] != 1) > 0
        return np.where(draws_on_others, np.nan, self.observed.values - self.shares @ predicted)

    def impacts(self, analysis):
        scenario = self.scenario
        means = (state[scenario.analysed].mean(axis=0, dtype=float) for state in (analysis, scenario.forecast))
        sensitivity = (sum(means) - 2 * scenario.truth) * scenario.impact_weights() * np.cos(np.radians(LAT))[:, None]
        return np.nansum(sensitivity.reshape(PS + 1, -1, 1) * self.moves, axis=(0, 1))

    def next_inflation(self, layer):
        """Miyoshi's estimate at the places. Its change is interpolated linearly."""
        weights, inflation = self.weights_and_inflation(layer)
        before = inflation[self.places.nearest]
        rho = find_gains(self.scenario, self.anomalies, self.departure, weights, before)[2]
        after = 1 + ADAPTIVE_DAMPING * (before - 1)

        reached = weights.any(axis=1)
        q, rho = weights[reached], rho[reached]
        p, d, t = q.sum(axis=1), q @ self.departure**2, q @ (self.anomalies**2).sum(axis=0)
        trust = ADAPTIVE_DEVIATION**2 / (ADAPTIVE_DEVIATION**2 + 2 / p * ((rho * t + p) / t) ** 2)
        after[reached] = before[reached] + trust * ((d - p) / t - rho)
        change = self.places.linear @ (np.clip(after, *ADAPTIVE_RANGE) - before)
        return np.clip(inflation + change, *ADAPTIVE_RANGE).reshape(len(LAT), len(LON))
