"""Fewer, better observations: duplicates, thinning, superobservations, and each type's errors and limit."""

import numpy as np
import pytest
import reference
from cases import COUNT, LAT, LON, assert_close, csv_rows, csv_text

USED, OUTLIER, DUPLICATE, THINNED, MERGED = 0, 3, 24, 25, 26
SIZE = 2500


def write_part(case, name, columns, rows):
    (case.folder / name).write_text(csv_text(csv_rows({key: np.array(cells)[rows] for key, cells in columns.items()})))


def flags_of(case):
    return case.diagnostic("observations/flag")


def test_duplicates_count_once_unless_they_are_kept(case, clean, ranks):
    again = case.columns | {
        "longitude": np.float32(case.columns["longitude"] % 360),
        "error": 2 * case.columns["error"],
    }
    write_part(case, "again.csv", again, slice(100))
    case.settings["Observations/Files"] = ["again.csv", "observations.csv"]
    assert not case.run("--set", "Observations/Duplicates=Keep", ranks=ranks).stderr
    twice = case.expect(case.t, case.weights() * np.where(np.arange(COUNT) < 100, 1.25, 1))
    assert_close(case.result("t"), twice, 1e-5)
    case.settings["Observations/Files"] = ["*.csv", "observations.csv"]
    assert "duplicate: 100" in case.run(ranks=ranks).stdout
    assert list(flags_of(case) == DUPLICATE) == [True] * 100 + [False] * COUNT
    assert_close(case.result("t"), clean["t"])


@pytest.mark.parametrize(
    ("column", "cells"),
    [("time", ["2024-03-01T00:00Z", "2024-03-01T00:01Z"]), ("type", ["ship", "buoy"]), ("value", [280, 280.001])],
)
def test_what_differs_in_one_respect_is_no_duplicate(case, column, cells):
    case.columns = {key: values[[0, 0]] for key, values in case.columns.items()} | {column: cells}
    case.settings["Observations/Duplicates"] = "Drop"
    case.run()
    assert DUPLICATE not in flags_of(case)


@pytest.mark.parametrize("layer", [None, 0.3])
def test_thinning_keeps_the_usable_one_nearest_each_centre(case, clean, ranks, layer):
    cells, squares = reference.thinning_cells(case.columns, SIZE, layer)
    case.columns["value"][::7] += 100
    usable = np.isfinite(clean["predicted"][0]) & (np.arange(COUNT) % 7 > 0)
    kept = np.zeros(COUNT, bool)
    for cell in np.unique(cells[usable]):
        kept[np.argmin(np.where(usable & (cells == cell), squares, np.inf))] = True
    case.settings["Outlier Threshold"] = 10
    for name in ("t", "ps"):
        case.settings[f"Observation Types/{name}/Thinning"] = [SIZE, layer] if layer else SIZE
    case.run(ranks=ranks)
    assert list(flags_of(case) == USED) == list(kept) and (flags_of(case)[usable & ~kept] == THINNED).all()
    assert 0 < kept.sum() < usable.sum() - 50
    assert_close(case.result("t"), case.expect(case.t, case.weights() * kept))
    case.columns = {key: values[kept] for key, values in case.columns.items()}
    case.run()
    assert (flags_of(case) == USED).all()


@pytest.mark.parametrize("with_predictions", [False, True])
def test_superobservations_are_weighted_means(case, clean, ranks, with_predictions):
    columns, predicted, floor = dict(case.columns), clean["predicted"], 0.9
    if with_predictions:
        case.add_predictions(predicted)
    for name in ("t", "ps"):
        case.settings[f"Observation Types/{name}"] = {"Superobservation": [SIZE, 0.3], "Minimum Error": floor}
    case.run(ranks=ranks)
    cells, usable = reference.thinning_cells(columns, SIZE, 0.3)[0], np.isfinite(predicted[0])
    weights = (cells == np.unique(cells[usable])[:, None]) * usable / columns["error"] ** 2
    shares = weights / weights.sum(axis=1, keepdims=True)
    lon, lat = np.radians([columns["longitude"], columns["latitude"]])
    x, y, z = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)] @ shares.T
    case.columns = {"longitude": np.degrees(np.arctan2(y, x)), "latitude": np.degrees(np.arctan2(z, np.hypot(x, y)))}
    case.columns |= {"value": shares @ columns["value"], "error": np.maximum(floor, weights.sum(axis=1) ** -0.5)}
    assert (flags_of(case) == USED).sum() == len(shares) == usable.sum() - (flags_of(case) == MERGED).sum()
    assert_close(case.result("t"), case.expect(case.t, predicted=np.nan_to_num(predicted) @ shares.T))


def test_merging_those_at_one_site_changes_no_analysis(case):
    case.columns = {key: np.tile(values, 2) for key, values in case.columns.items()}
    case.columns["value"][COUNT:] += 0.5
    case.columns["error"][COUNT:] *= 1.5
    case.settings |= {f"Observation Types/{name}/Superobservation": 0.01 for name in ("t", "ps")}
    assert "merged" in case.run().stdout
    assert_close(case.result("t"), case.expect(case.t))


def test_cells_in_time(case):
    case.columns = {key: values[[0] * 4] for key, values in case.columns.items()}
    case.columns["value"] += np.arange(4)
    case.columns["time"] = [f"2024-03-01T{time}Z" for time in ("00:10", "00:40", "01:20", "01:55")]
    case.settings[f"Observation Types/{case.columns['variable'][0]}/Thinning"] = [100, 1, 1]
    case.run()
    assert list(flags_of(case)) == [THINNED, USED, USED, THINNED]


def test_neither_the_ranks_nor_the_order_of_the_files_change_a_bit(case):
    for name, rows in (("a.csv", slice(400)), ("b.csv", slice(300, None))):
        write_part(case, name, case.columns, rows)
    case.settings["Observation Types/t"] = {"Superobservation": [SIZE, 0.3], "Max Observations": 9}
    case.settings |= {"Observation Types/ps/Thinning": 900, "Observations/Duplicates": "Drop"}
    results = set()
    for files, ranks in ((["a.csv", "b.csv"], 1), (["b.csv", "a.csv"], 1), (["b.csv", "a.csv"], 3)):
        case.settings["Observations/Files"] = files
        case.run(ranks=ranks)
        results.add(case.result("t").tobytes())
    assert len(results) == 1


def test_each_types_error_is_in_its_files_units(case):
    of_t, errors = case.columns["variable"] == "t", case.columns["error"]
    expected = np.where(of_t, np.maximum(2 * errors, 3), 1.5)
    values = case.columns["value"]
    case.columns |= {"value": np.where(of_t, values, 100 * values), "units": np.where(of_t, "K", "Pa")}
    case.columns["error"] = np.where(of_t, errors, np.nan)
    case.settings["Observation Types/t"] = {"Error Factor": 2, "Minimum Error": 3}
    case.settings["Observation Types/ps/Error"] = 150
    case.run()
    case.columns |= {"value": values, "error": expected}
    assert_close(case.diagnostic("observations/error"), expected)
    assert_close(case.result("t"), case.expect(case.t))


def test_a_dense_type_does_not_evict_a_sparse_one(case, clean, ranks):
    case.settings["Observation Types/t/Max Observations"] = 5
    case.run(ranks=ranks)
    of_t = case.columns["variable"] == "t"
    weights = case.weights() * np.isfinite(clean["predicted"][0])
    fifth = np.sort(weights * of_t)[..., -5:-4]
    assert weights.shape[:2] == (len(LAT), len(LON))
    assert_close(case.result("t"), case.expect(case.t, weights * (~of_t | (weights >= fifth))))


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [({"Thinning": 1, "Superobservation": 1}, "only one"), ({"Thinning": [1] * 4}, "4 sizes"), ({"Thinning": 0}, "0")],
)
def test_cells_that_make_no_sense(case, settings, phrase):
    case.settings["Observation Types/t"] = settings
    case.refuse("Thinning", phrase)
