"""The methods beyond the plain filter, from files."""

import netCDF4
import numpy as np
import pytest
import reference
from cases import CUTOFF, LAT, LEV, LON, MEMBERS, Array, assert_close, plot, read, snapshot, take, write_netcdf
from formats import ioda

GAIN_FORM = {
    "Localization/Vertical Space": "Model",
    "Localization/Vertical Cutoff": 0.9,
    "Localization/Vertical Modes": 2,
}
MODES = reference.vertical_modes(np.log(LEV), 0.9, 2)


def columns_of(members):
    return (members - members.mean(axis=0)) / np.sqrt(len(members) - 1)


def modulated(t, ps):
    """ps takes the level that is nearest to the surface."""
    return np.concatenate(MODES[:, None, :, None, None] * t), np.concatenate(MODES[:, 0, None, None, None] * ps)


def assert_gain(case, t, ps, predict):
    observed = (case.weights(), predict(case.t, case.ps), predict(t, ps), case.columns["value"], case.columns["error"])
    for name, state, columns in (("t", case.t, t), ("ps", case.ps, ps)):
        assert_close(case.result(name), reference.analyze_by_gain(state, columns, *observed))


def write_like(case, name, t, ps):
    states = {"t": t, "ps": ps}
    arrays = {key: Array(a.dimensions, states.get(key, a.values), a.attributes) for key, a in case.arrays.items()}
    write_netcdf(case.folder / name, arrays)


@pytest.fixture
def static(case):
    random = np.random.default_rng(2)
    t, ps = (state[0] + random.normal(size=(14, *state.shape[1:])) for state in (case.t, case.ps))
    write_like(case, "static.nc", t, ps)
    case.settings["Static/Files"] = "static.nc"
    return columns_of(t), columns_of(ps)


def make_radiances(case, weights):
    """Every observation of t becomes a weighted sum. Returns the operator."""
    of_t = case.columns["variable"] == "t"
    case.columns["type"] = np.where(of_t, "channel", "ship")
    levels, case.columns["level"] = case.columns["level"], np.full(len(of_t), np.nan)

    def predict(t, ps):
        kept, case.columns["level"] = case.columns["level"], levels
        summed = np.tensordot(weights, t, (0, 1))
        predicted = np.where(of_t, case.predict(np.stack([summed] * len(LEV), axis=1), ps), case.predict(t, ps))
        case.columns["level"] = kept
        return predicted

    return predict


def test_the_gain_form_predicts_its_modulated_members(case, ranks):
    case.settings |= GAIN_FORM
    case.run(ranks=ranks)
    assert_gain(case, *modulated(columns_of(case.t), columns_of(case.ps)), case.predict)


@pytest.mark.parametrize("own_levels", [False, True])
def test_a_radiance_is_a_weighted_sum(case, ranks, own_levels):
    weights, levels = [0.2, 0.5, 0.3], [900, 700, 550]
    case.settings |= GAIN_FORM | {"Observation Types/channel/Weights": weights}
    if own_levels:
        case.settings["Observation Types/channel/Weight Levels"] = levels
        weights = np.dot(weights, [reference.axis_weights(np.log(LEV), np.log(level)) for level in levels])
    predict = make_radiances(case, weights)
    case.run(ranks=ranks)
    assert_gain(case, *modulated(columns_of(case.t), columns_of(case.ps)), predict)


def test_weights_must_fit_the_levels(case):
    make_radiances(case, [1, 0, 0])
    case.settings["Observation Types/channel/Weights"] = [0.5, 0.5]
    case.refuse("Weights has 2 values, but t has 3 levels")
    case.settings["Observation Types/channel/Weight Levels"] = [900]
    case.refuse("Weights has 2 values, but Observation Types/channel/Weight Levels has 1")


def test_jedis_modulated_predictions(case, clean, ranks):
    t, ps = modulated(columns_of(case.t), columns_of(case.ps))
    names, signs = {"t": "airTemperature", "ps": "stationPressure"}, [1, -1]
    arrays = ioda(case.columns, names, clean["predicted"])
    for mode, anomalies in enumerate(case.predict(t, ps).reshape(2, MEMBERS, -1) * np.sqrt(MEMBERS - 1)):
        predicted = ioda(case.columns, names, clean["predicted"].mean(axis=0) + signs[mode] * anomalies)
        arrays |= {key.replace("hofx0", f"hofxm0_{mode + 1}"): a for key, a in predicted.items() if "hofx0" in key}
    write_netcdf(case.folder / "ioda.nc", arrays)
    case.settings |= GAIN_FORM | {"Observations/Files": "ioda.nc", "Observations/Max QC": 3}
    case.refuse("ioda.nc", "Observations/Mode Signs", ranks=ranks)
    case.settings["Observations/Mode Signs"] = signs
    case.refuse("2 vertical modes", "the analysis has 3", arguments=["--set=Localization/Vertical Modes=3"])
    case.run(ranks=ranks)
    assert_gain(case, t, ps, case.predict)


@pytest.mark.parametrize("gain_form", [False, True])
def test_a_hybrid(case, static, ranks, gain_form):
    case.settings |= {"Static/Weight": 0.25} | (GAIN_FORM if gain_form else {})
    case.run(ranks=ranks)
    t, ps = (
        np.concatenate([columns_of(own), 0.5 * other]) for own, other in zip((case.t, case.ps), static, strict=True)
    )
    assert_gain(case, *(modulated(t, ps) if gain_form else (t, ps)), case.predict)


@pytest.mark.parametrize("index", [0, [0]], ids=["no member dimension", "one of length 1"])
def test_enoi_moves_one_member(case, static, ranks, index):
    case.arrays, case.t, case.ps = take(case.arrays, "member", index), case.t[:1], case.ps[:1]
    case.run(ranks=ranks)
    observed = (case.weights(), case.predict(), case.predict(*static), case.columns["value"], case.columns["error"])
    assert_close(case.result("t").reshape(case.t.shape), reference.analyze_by_gain(case.t, static[0], *observed))
    assert plot(case.output, "--dpi", "20").returncode == 0


def test_additive_inflation_keeps_the_mean(case, clean, static):
    case.settings["Inflation/Additive"] = 0.5
    case.run()
    added = case.result("ps") - clean["ps"]
    assert_close(added.mean(axis=0), 0)
    assert 0.4 < added.std() < 0.6
    alone = case.result("ps")
    case.run(ranks=3)
    np.testing.assert_array_equal(case.result("ps"), alone)


def test_a_static_ensemble_that_does_not_fit(case, static, ranks):
    for change, words in [
        ({"lat": Array(("lat",), LAT[::-1], {"units": "degrees_north"})}, "at other places or levels"),
        ({"lev": Array(("lev",), LEV - 1, {"units": "hPa"})}, "at other places or levels"),
        ({"ps": Array(("member", "lat", "lon"), case.ps, {"units": "Pa"})}, "has ps in 'Pa'"),
        (take(case.arrays, "lon", [0, 1, 2]), "does not fit"),
        (take(case.arrays, "member", [0]), "has one member"),
    ]:
        write_netcdf(case.folder / "static.nc", case.arrays | change)
        case.refuse("Static/Files", words, ranks=ranks)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"Static/Weight": 1}, "need Static/Files"),
        (GAIN_FORM | {"Inflation/Finite Size": True}, "Inflation/Finite Size cannot be combined with"),
        ({"Impact/Forecast Files": "forecast.nc"}, "Impact/Verification Files: it is not set"),
        ({"Ensemble/Cutoff File": "forecast.nc"}, "Ensemble/Cutoff File"),
        ({"Variables/ps/Transform": "Logarithm", "Variables/ps/Offset": -1000}, "logarithm"),
        ({"ES-MDA/Factors": [2, 3], "ES-MDA/Step": 1}, "add up to"),
    ],
)
def test_what_makes_no_sense_is_refused(case, settings, words):
    case.settings |= settings
    case.refuse(words, ranks=2)


def test_a_logarithm_is_the_plain_filter_on_logs(case, clean, ranks):
    case.settings |= {"Variables/ps/Transform": "Logarithm", "Variables/ps/Offset": -980}
    case.run(ranks=ranks)
    assert_close(case.result("ps"), 980 + np.exp(case.expect(np.log(case.ps - 980), predicted=clean["predicted"])))
    assert_close(case.result("t"), clean["t"])


def test_a_probit_keeps_its_bound_with_less_clipping(case):
    case.ps[:] = np.maximum(case.ps, 997)
    case.columns["value"] -= 4 * (case.columns["variable"] == "ps")
    case.settings["Variables/ps/Lower Bound"] = 997
    case.run()
    clipped = case.result("ps")
    case.run("--set=Variables/ps/Transform=Probit", ranks=3)
    assert case.result("ps").min() >= 997 and case.result("ps").mean() < case.ps.mean() - 1
    assert not np.array_equal(case.result("ps"), clipped)


def test_the_cutoff_passes_to_the_next_cycle(case, clean, ranks):
    case.settings |= {"Localization/Adaptive": True, "Ensemble/Optional Cutoff File": "cutoff.nc"}
    case.run(ranks=ranks)
    assert_close(case.result("t"), clean["t"])
    learnt = float(read(case.output / "cutoff.nc", "next_cutoff"))
    assert 1e-4 < abs(np.log(learnt / CUTOFF)) <= 0.05
    (case.output / "cutoff.nc").rename(case.folder / "cutoff.nc")
    case.run(ranks=ranks)
    assert_close(case.result("t"), case.expect(case.t, case.weights(cutoff=learnt), clean["predicted"]))
    with netCDF4.Dataset(case.folder / "cutoff.nc", "a") as dataset:
        dataset["next_cutoff"][...] = -1
    case.refuse("Ensemble/Cutoff File", "-1", ranks=ranks)


def test_an_untuned_and_robust_run_has_the_same_bits_on_any_ranks(case):
    case.settings |= {"Localization/Adaptive": True, "Localization/Vertical Cutoff": 0.9, "Huber Threshold": 1}
    case.settings |= {"Inflation/Finite Size": True, "Inflation/Adaptive": True}
    results = []
    for ranks in (1, 3):
        case.run(ranks=ranks)
        learnt = read(case.output / "cutoff.nc", "next_cutoff"), read(case.output / "inflation.nc", "t/next_inflation")
        results.append((case.result("t"), *learnt))
    np.testing.assert_equal(*results)


def test_es_mda_and_the_k_factor_raise_the_errors(case, clean):
    variances, predicted = case.columns["error"] ** 2, clean["predicted"]
    spread, departure = predicted.var(axis=0, ddof=1), case.columns["value"] - predicted.mean(axis=0)
    for arguments, raised in [
        (["--set=ES-MDA/Factors=[4, 4, 2]", "--set=ES-MDA/Step=3"], 2 * variances),
        (["--set=K Factor=2"], np.sqrt((spread + variances) ** 2 + spread * departure**2 / 4) - spread),
    ]:
        case.run(*arguments)
        expected = reference.analyze(case.ps, case.weights(), predicted, case.columns["value"], np.sqrt(raised))
        assert_close(case.result("ps"), expected)


def test_impacts_add_up_to_the_change_of_the_error(case, ranks):
    """At lead 0, without a taper."""
    del case.settings["Localization/Cutoff"]
    case.settings |= {"Localization/Taper": "None", "Variables/ps/Impact Weight": 0.25}
    case.run()
    case.output.rename(case.folder / "later")
    truth = {"t": case.t[:1] * 0 + 280, "ps": case.ps[:1] * 0 + 1000}
    write_like(case, "truth.nc", **truth)
    files = {"Forecast": "later/forecast.nc", "Reference": "forecast.nc", "Verification": "truth.nc"}
    case.settings |= {f"Impact/{key} Files": path for key, path in files.items()}
    before = snapshot(case.folder / "later")
    assert "a negative impact" in case.run(ranks=ranks).stdout
    assert snapshot(case.folder / "later") == before

    change, area = 0, np.cos(np.radians(LAT))[:, None] * np.ones(len(LON))
    for name, weight, forecast in (("t", 1, case.t), ("ps", 0.25, case.ps)):
        errors = (case.result(name).mean(axis=0) - truth[name], forecast.mean(axis=0) - truth[name])
        change += weight * np.nansum(area * (errors[0] ** 2 - errors[1] ** 2))
    impacts = case.diagnostic("observations/impact")
    assert_close(np.nansum(impacts), change)
    table = [case.diagnostic(f"types/{key}") for key in ("name", "impact", "helpful")]
    for name, impact, helpful in zip(*table, strict=True):
        own = impacts[case.columns["variable"] == name]
        assert_close([impact, helpful], [np.nansum(own), (own < 0).sum()])
    assert plot(case.output, "--impacts").returncode == 0 and (case.output / "impacts.png").exists()
    assert "has no impacts" in plot(case.folder / "later", "--impacts").stderr
