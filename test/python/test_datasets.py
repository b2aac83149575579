"""kairos.analyze against the command."""

import os
import warnings
from pathlib import Path

import kairos
import models
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cases import COUNT, CUTOFF, Array, Case, assert_close, read
from cases import kairos as command
from test_models import Run, between_levels

SETTINGS = {"Localization": {"Cutoff": CUTOFF}, "Observations": {"Reach": "Center"}, "Threads": 1}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """The generated case, as the command analysed it."""
    case = Case(tmp_path_factory.mktemp("command"))
    case.run()
    return case


@pytest.fixture
def forecast(done):
    return xr.load_dataset(done.folder / "forecast.nc")


@pytest.fixture
def table(done):
    return pd.DataFrame(done.columns)


@pytest.mark.parametrize("name", ["member", "number", "realization", "ensemble"])
def test_any_name_and_order_of_dimensions(done, forecast, table, name):
    order = np.random.default_rng(len(name)).permutation([name, "lev", "lat", "lon"])
    forecast = forecast.rename(member=name).transpose(*order).assign_coords(label="a", flag=True)
    forecast.attrs |= {"history": "é", "nested": {"a": 1}, "list": ["a", "b"], "none": None}
    before = forecast.copy(deep=True)
    analysis = kairos.analyze(forecast, table, SETTINGS).analysis
    xr.testing.assert_identical(forecast, before)
    xr.testing.assert_identical(analysis.drop_vars(["t", "ps"]), forecast.drop_vars(["t", "ps"]))
    for variable in ("t", "ps"):
        assert (analysis[variable].dims, analysis[variable].attrs) == (
            forecast[variable].dims,
            forecast[variable].attrs,
        )
        assert analysis[variable].encoding == forecast[variable].encoding
        np.testing.assert_array_equal(analysis[variable].transpose(name, ..., "lat", "lon"), done.result(variable))


def test_the_commands_own_configuration(done):
    results = sorted(done.output.iterdir())
    with xr.open_dataset(done.folder / "forecast.nc") as lazy:
        result = kairos.analyze(lazy, settings=done.folder / "kairos.yaml")
    np.testing.assert_array_equal(result.analysis.t, done.result("t"))
    stored = kairos.open_diagnostics(done.output)
    pd.testing.assert_frame_equal(result.observations, stored.observations.drop(columns=["cycle", "cycle_time"]))
    assert_close(result.observations["analysis_departure"], done.diagnostic("observations/analysis_departure"))
    assert list(result.types["used"]) == list(done.diagnostic("types/used"))
    assert sorted(done.output.iterdir()) == results


def test_only_what_is_needed_is_loaded(done, forecast):
    pytest.importorskip("dask")
    lazy = forecast.chunk({"member": 2})
    lazy["other"] = lazy.t.copy(data=lazy.t.data.map_blocks(lambda block: 1 / 0, meta=np.zeros((0,) * 4)))
    paths = [done.folder / "observations.csv"]
    result = kairos.analyze(lazy, paths, SETTINGS | {"Ensemble": {"Variables": ["t", "ps"]}})
    np.testing.assert_array_equal(result.analysis.t, done.result("t"))
    with pytest.raises(ZeroDivisionError):
        kairos.analyze(lazy, paths, SETTINGS)


def test_a_table_as_pandas_holds_it(done, forecast, table):
    table = table.assign(time=pd.Timestamp("2024-03-01 12:00", tz="Europe/Paris"), note='#1, "odd"\nname')
    table = table.astype({"variable": "category", "level": "Float64"}).set_index("time").rename(columns=str.title)
    result = kairos.analyze(forecast, table, SETTINGS)
    np.testing.assert_array_equal(result.analysis.t, done.result("t"))
    assert list(result.observations.index) == list(table.index)
    assert (result.observations["time"] == pd.Timestamp("2024-03-01 11:00")).all()
    assert list(result.observations["type"]) == list(table["Variable"])


def test_a_dict_of_columns_and_single_values(done, forecast):
    columns = done.columns | {"type": 120, "time": np.datetime64("2024-03-01T12"), "notes": [[]] * COUNT}
    result = kairos.analyze(forecast, columns, SETTINGS)
    np.testing.assert_array_equal(result.analysis.t, done.result("t"))
    assert set(result.observations["type"]) == {"120"} and set(result.observations["file"]) == {"the dict"}
    assert (result.observations["time"] == pd.Timestamp("2024-03-01 12:00")).all()


def test_columns_of_texts_are_read_as_in_a_file(done, forecast, table):
    units = pd.DataFrame({"longitude": ["degrees_east"], "latitude": "degrees_north", "level": "Pa"})
    table = table.assign(level=table.level * 100, date=pd.Timestamp("2024-03-01"), time="06:30")
    result = kairos.analyze(forecast, pd.concat([units, table]), SETTINGS)
    assert_close(result.analysis.t, done.result("t"))
    assert (result.observations["time"] == pd.Timestamp("2024-03-01 06:30")).all()


def test_a_file_that_changes_gets_no_feedback(forecast, table, tmp_path):
    path = tmp_path / "table.csv"
    table.to_csv(path)

    def change(phase, done, total):
        if phase == "analysing":
            table.assign(value=0).to_csv(path)

    with pytest.raises(kairos.Error, match="table.csv changed during the run"):
        kairos.analyze(forecast, path, SETTINGS | {"Output": {"Feedback": True}}, progress=change)


def test_errors_and_warnings(forecast, table):
    for arguments, words in [
        ((forecast, table.assign(error=table.error.where(table.index != 4, "?")), SETTINGS), "DataFrame.* row 5"),
        ((forecast, table.drop(columns="error"), SETTINGS), "no error column"),
        ((forecast.rename(member="run"), table, SETTINGS), "Member Dimension"),
        ((forecast.t, table, SETTINGS), "DataArray"),
        ((forecast, {"value": [1], "error": [1, 2]}, SETTINGS), "the dict must hold columns of one length"),
        ((forecast, table.to_xarray(), SETTINGS), "not Dataset"),
        ((forecast, "absent.csv", SETTINGS), "absent.csv"),
        ((forecast, table), "Cutoff"),
    ]:
        with pytest.raises(kairos.Error, match=words):
            kairos.analyze(*arguments)
    with pytest.warns(kairos.AnalysisWarning, match="no observations") as caught:
        xr.testing.assert_identical(kairos.analyze(forecast, table[:0], SETTINGS).analysis, forecast)
    assert caught[0].filename == __file__


def test_a_packed_field_is_saved_whole(forecast, table, tmp_path):
    limits = np.array([-32767, 32767], "i2")
    packing = {"dtype": "i2", "scale_factor": np.ptp(forecast.ps.values) / 65000, "_FillValue": -32768}
    packing["add_offset"] = float(forecast.ps.max() + forecast.ps.min()) / 2
    forecast.to_netcdf(tmp_path / "packed.nc", encoding={"ps": packing})
    packed = xr.load_dataset(tmp_path / "packed.nc")
    ranged = packed.assign(ps=packed.ps.assign_attrs(valid_range=limits))
    analysis = kairos.analyze(ranged, table, SETTINGS).analysis
    assert analysis.ps.encoding == packed.ps.encoding
    assert_close(analysis.ps, kairos.analyze(forecast, table, SETTINGS).analysis.ps, 1e-2)
    with pytest.warns(kairos.AnalysisWarning, match="packed range"):
        analysis = kairos.analyze(packed, table, SETTINGS | {"Inflation": {"Multiplicative": 100}}).analysis
    analysis.to_netcdf(tmp_path / "analysis.nc")
    assert_close(read(tmp_path / "analysis.nc", "ps"), analysis.ps)


def test_what_is_learnt_passes_to_the_next_cycle(forecast, table, tmp_path):
    settings = SETTINGS | {"Inflation": {"Adaptive": True, "Adaptive Deviation": 0.5}, "Output": {"Increments": True}}
    first = kairos.analyze(forecast, table.assign(error=0.3), settings, previous=None)
    first.save(tmp_path / "1")
    assert_close(read(tmp_path / "1/increments.nc", "ps/increment"), first.analysis.ps - forecast.ps)
    second = kairos.analyze(forecast, table, settings | {"Ensemble": {"Inflation File": tmp_path / "1/inflation.nc"}})
    second.save(tmp_path / "2")
    learnt = read(tmp_path / "1/inflation.nc", "t/next_inflation")
    assert np.ptp(learnt) > 0.01
    assert_close(read(tmp_path / "2/diagnostics.nc", "variables/t/inflation"), learnt, 1e-6)

    both = kairos.open_diagnostics([tmp_path / "1", second])
    assert list(both.observations.groupby("cycle").size()) == [len(table)] * 2 and len(both.types) == 4
    assert kairos.plot.cycles([first, tmp_path / "2"], type="t")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(kairos.Error, match="the file has t, ps"):
        kairos.plot.cycle(first, variable="q")


def test_datasets_stand_for_the_static_and_the_impacts_files(done, forecast, table, tmp_path):
    case = Case(tmp_path)
    case.run(f"--set=Static/Files={done.output}/forecast.nc")
    later = xr.load_dataset(done.output / "forecast.nc")
    hybrid = kairos.analyze(forecast, table, SETTINGS | {"Static": {"Files": later}})
    np.testing.assert_array_equal(hybrid.analysis.t, case.result("t"))

    files = {"Forecast Files": later, "Reference Files": forecast, "Verification Files": later.mean("member")}
    result = kairos.analyze(forecast, table, SETTINGS | {"Impact": files})
    assert result.types["impact"].sum() < 0
    assert_close(
        result.observations.groupby("type", observed=True)["impact"].sum()[result.types["name"]], result.types["impact"]
    )
    assert len(kairos.plot.impacts([result, result]).axes) == 3


def test_summaries_keep_names_as_text(forecast, table):
    result = kairos.analyze(forecast, table.assign(type="<b>&"), SETTINGS)
    assert "11 members of t, ps; 700 observations" in repr(result) and "<b>&" in repr(result)
    assert "&lt;b&gt;&amp;" in result._repr_html_() and "<b>&" not in result._repr_html_()


def test_progress_is_told_and_can_stop_the_run(forecast, table, capsys):
    told = []
    kairos.analyze(forecast, table, SETTINGS | {"Batch Size": 21}, progress=lambda *step: told.append(step))
    assert [step[1:] for step in told if step[0] == "analysing"] == [(0, 0), (21, 84), (42, 84), (63, 84), (84, 84)]
    kairos.analyze(forecast, table, SETTINGS)
    assert capsys.readouterr().err == ""
    kairos.analyze(forecast, table, SETTINGS, progress=True)
    assert "opening the files" in capsys.readouterr().err


def test_observations_at_the_members_other_times(tmp_path):
    case = Case(tmp_path)
    case.arrays["time"] = Array(
        ("time",), np.array([0.0, 6]), {"units": "hours since 2001-02-28 18:00", "calendar": "noleap"}
    )
    case.arrays["ps"] = Array(("time", "member", "lat", "lon"), np.array([case.ps[::-1], case.ps]), {"units": "hPa"})
    case.columns["time"] = np.resize(["2001-02-28T20:00", "2001-02-28T23:30"], len(case.columns["value"]))
    case.columns = {name: column[case.columns["variable"] == "ps"] for name, column in case.columns.items()}
    case.settings |= {"Ensemble/Variables": ["ps"], "Ensemble/Time Index": 1, "Observations/Time Matching": "Linear"}
    case.run()
    table = pd.DataFrame(case.columns).assign(time=lambda table: pd.to_datetime(table.time))
    result = kairos.analyze(xr.load_dataset(tmp_path / "forecast.nc"), table, tmp_path / "kairos.yaml")
    assert (result.observations["outcome"] == "used").all()
    np.testing.assert_array_equal(result.analysis.ps, case.result("ps"))


def members_in(folder):
    members = sorted(folder.glob("mem*"))
    return xr.concat(
        [xr.merge(map(xr.load_dataset, member.glob("*")), combine_attrs="override") for member in members], "member"
    )


@pytest.mark.parametrize("reverse", [False, True], ids=["as stored", "transposed"])
@pytest.mark.parametrize(
    "maker", [getattr(models, name) for name in "wrf cam geos mpas um roms nemo mom6 fesom".split()]
)
def test_a_preset_answers_as_in_the_command(tmp_path, maker, reverse):
    run = Run(tmp_path, maker)
    axis, levels = next(iter(run.model.verticals.items()))
    for pair in run.model.pairs:
        for name in [*run.model.wind, *(name for name, values in run.model.quantities.items() if values.shape[1] > 1)]:
            run.observe(name, pair, 1, 50, **{axis: between_levels(levels, pair, 1)})
    run.inspect()
    command("analyze", tmp_path / "kairos.yaml")
    forecast, expected = members_in(tmp_path), members_in(tmp_path / "analysis")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", kairos.AnalysisWarning)
        result = kairos.analyze(forecast.transpose() if reverse else forecast, None, tmp_path / "kairos.yaml")
    assert not expected.equals(forecast)
    xr.testing.assert_equal(result.analysis.transpose() if reverse else result.analysis, expected)


@pytest.mark.parametrize("name", ["era5", "ostia"])
def test_real_data(name, tmp_path):
    folder = Path(os.environ.get("KAIROS_TEST_DATA", "absent"), name)
    if not folder.is_dir():
        pytest.skip("KAIROS_TEST_DATA has no such case")
    command("analyze", folder / "kairos.yaml", f"--set=Output/Directory={tmp_path}/analysis")
    table = pd.read_csv(folder / "observations.csv", float_precision="round_trip")
    with xr.open_dataset(folder / "forecast.nc") as forecast:
        analysis = kairos.analyze(forecast, table, folder / "kairos.yaml").analysis
        xr.testing.assert_equal(analysis, xr.load_dataset(tmp_path / "analysis/forecast.nc"))
