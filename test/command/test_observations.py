"""The clean case's observations, in other formats and as people save them."""

import numpy as np
import pytest
from cases import COUNT, MEMBERS, Array, assert_close, csv_rows, csv_text, write_netcdf
from formats import ioda, obs_seq


def replace_cells(rows, old, new):
    return [[cell.replace(old, new) for cell in row] for row in rows]


def spreadsheet(rows):
    header = ["Var", "LON", " Lat ", "Level (hPa)", "Value", "Error", "", ""]
    body = [[*row, "", ""] for row in replace_cells(replace_cells(rows[1:], ".", ","), "nan", "")]
    return "\ufeff" + csv_text([["sep=", ""], ['"Buoys; 5"" gauges"'], [""] * 8, header, *body, [""] * 8], ";", "\r\n")


def quoted(rows):
    rows = [
        [f'"{cell}"' for cell in (*row[::-1], 'a ""note"",\non two lines' if n else "remark")]
        for n, row in enumerate(rows)
    ]
    return csv_text(rows).rstrip()


def typed(rows):
    rows = replace_cells(rows, "nan", "NA")
    return 'A "title\n\n# ' + csv_text(rows[:300], ", ") + "\n# more\n" + csv_text(rows[300:], ", ")


SAVED = {
    "spreadsheet": spreadsheet,
    "quoted": quoted,
    "typed": typed,
    "tabs-and-returns": lambda rows: csv_text(replace_cells(rows, "nan", ""), "\t", "\r"),
    "joined": lambda rows: csv_text([*rows[:100], rows[0], *rows[100:]]),
}


def run_with_text(case, text, **options):
    (case.folder / "observations.csv").write_bytes(text.encode())
    case.columns = None
    return case.run(**options)


@pytest.mark.parametrize("form", SAVED)
def test_csv_as_people_save_it(case, clean, ranks, form):
    done = run_with_text(case, SAVED[form](csv_rows(case.columns)), ranks=ranks)
    assert f"{COUNT} read" in done.stdout
    assert_close(case.result("t"), clean["t"])


def test_mapped_columns_and_units(case, clean, ranks):
    columns, of_t = case.columns, case.columns["variable"] == "t"
    case.columns = {
        "value": np.zeros(COUNT),
        "what": columns["variable"],
        "lon [degrees_west]": -columns["longitude"],
        "lat (°N)": columns["latitude"],
        "p (Pa)": columns["level"] * 100,
        "Reading": np.where(of_t, (columns["value"] - 273.15) * 1.8 + 32, columns["value"] * 100),
        "sigma": columns["error"] * np.where(of_t, 1.8, 100),
        "units": np.where(of_t, "degF", "Pa"),
    }
    mapping = {"Variable": "what", "Level": "p", "Value": "reading"}
    case.settings |= {f"Observations/Columns/{key}": title for key, title in mapping.items()}
    case.run(ranks=ranks)
    assert_close(case.result("t"), clean["t"])


def test_rows_that_are_left_out_are_counted(case, clean):
    rows = [[*row, "0" if n else "qc"] for n, row in enumerate(csv_rows(case.columns))]
    extra = "t,0,0,900,,1,0\nt,0,0,900,NaN,,0\nt,0,99,900,5,-1,3\nt,,0,900,5,1,0\nt,0,0,,5,1,0\n,0,0,900,5,1,\n"
    summary = run_with_text(case, csv_text(rows) + extra).stdout
    for part in ("no value: 2", "failed qc: 1", "no position: 1", "no usable level: 1", "no variable: 1"):
        assert part in summary
    assert_close(case.result("t"), clean["t"])
    assert list(case.diagnostic("observations/place")[-2:]) == [COUNT + 6, COUNT + 7]


def test_a_run_that_skips_nearly_all_says_why(case):
    case.columns["level"] *= 100
    case.columns["variable"][50:] = "t"
    case.columns["level"][np.isnan(case.columns["level"])] = 85000
    errors = case.run().stderr
    assert "WARNING" in errors and "outside the grid" in errors and "units of the levels" in errors


def test_no_observations_at_all(case, ranks):
    assert "no observations" in run_with_text(case, "variable,lon,lat,value,error\n", ranks=ranks).stderr
    assert_close(case.result("t"), case.t, 0)


HEADER = "variable,lon,lat,level,value,error\n"
GOOD = "t,10,0,700,280.5,1\n"
BAD_CSV = {
    "word": (HEADER + GOOD + "t,10,0,700,28o,1\n", "line 3", "'28o' in the column value"),
    "hexadecimal": (HEADER + "t,0x10,0,700,280,1\n", "'0x10'"),
    "short-row": (HEADER + GOOD + "t,10,0,280,1", "line 3", "5 fields"),
    "bare-decimal-comma": (HEADER + "t,10,0,700,280,5,1\n", "7 fields", "quotes"),
    "open-quote": (HEADER + '"t,10,0,700,280,1\n' + GOOD, "line 2", "quote"),
    "two-marks": ((HEADER + GOOD).replace(",", ";") + "t;10;0;700;280,5;1\n", "line 3", "decimal marks"),
    "thousands": (HEADER.replace(",", "\t") + "ps\t10\t0\t\t1,002\t1\n", "line 2", "Observations/Decimal Mark"),
    "no-error-column": ("variable,lon,lat,value\nt,1,2,3\n", "no error column", "Observations/Columns/Error"),
    "two-longitudes": ("variable,lon,long,lat,value,error\n", "'lon' and 'long'"),
    "two-delimiters": ("variable lon lat value error time,note\n", "line 1", "'time,note'", "one delimiter"),
    "no-header": (GOOD, "no header"),
    "header-below": (GOOD + HEADER + GOOD, "line 2", "after a row of numbers"),
    "no-variable": ("lon,lat,value,error\n1,2,3,4\n", "no variable column"),
    "no-level": ("variable,lon,lat,depth,value,error\nt,1,2,3,4,5\n", "Observations/Columns/Level"),
    "unknown-variable": (HEADER + "T,10,0,700,280,1\n", "line 2", "no variable 'T'"),
    "plane": ("variable,x,y,value,error\nps,1,2,3,4\n", "x and y"),
    "swapped": (HEADER + "t,0,120,700,280,1\n", "line 2", "swapped"),
    "missing-error": (HEADER + "t,10,0,700,280,\n", "line 2", "error is missing"),
    "units": (HEADER.replace("value", "value (m/s)") + GOOD, "cannot convert 'm/s' to 'K'"),
    "level-units": (HEADER.replace("level", "level (m)") + GOOD, "'m', suit no vertical coordinate of t"),
    "few-predictions": ("lon,lat,value,error,hofx_1,hofx_2\n", "2 members", f"has {MEMBERS}"),
    "predictions-from-0": ("lon,lat,value,error,hofx_0,hofx_1\n", "'hofx_0'"),
    "long-field": (HEADER + "t" * 100_000, "limit"),
    "utf-16": ((HEADER + GOOD).encode("utf-16").decode("latin-1"), "UTF-8"),
}


@pytest.mark.parametrize("fault", BAD_CSV)
def test_a_faulty_csv_is_refused(case, fault):
    text, *phrases = BAD_CSV[fault]
    (case.folder / "observations.csv").write_bytes(text.encode("latin-1"))
    case.columns = None
    case.refuse("observations.csv", *phrases)


def test_the_decimal_mark_can_be_set(case):
    case.settings["Observations/Decimal Mark"] = "comma"
    run_with_text(case, "variable\tlon\tlat\tvalue\terror\nps\t10\t0\t999,125\t1\n")
    assert list(case.diagnostic("observations/value")) == [999.125]


def test_the_first_faulty_line_is_named_on_any_ranks(case, ranks):
    case.columns["value"] = case.columns["value"].astype(str)
    case.columns["value"][[600, 650]] = "?"
    case.refuse("observations.csv, line 602", "not a number", ranks=ranks)


@pytest.mark.parametrize("with_predictions", [False, True])
def test_a_mix_of_csv_dart_and_ioda(case, clean, ranks, with_predictions):
    parts = [{name: values[start::3] for name, values in case.columns.items()} for start in range(3)]
    predicted = [clean["predicted"][:, start::3] if with_predictions else None for start in range(3)]
    (case.folder / "obs_seq").write_text(obs_seq(parts[0], predicted[0]))
    names = {"t": "airTemperature", "ps": "stationPressure"}
    write_netcdf(case.folder / "sondes.nc4", ioda(parts[1], names, predicted[1]))
    case.columns = parts[2]
    case.settings |= {"Observations/Files": ["obs_seq", "*.nc4", "observations.csv"], "Observations/Max QC": 3}
    for name, variable in {"SONDE_T": "t", "SHIP_P": "ps", "airTemperature": "t", "stationPressure": "ps"}.items():
        case.settings[f"Observation Types/{name}/Variable"] = variable
    assert "failed qc: 2" in case.run(ranks=ranks).stdout
    assert_close(case.result("t"), clean["t"])


def test_ioda_channels_and_jedis_own_qc(case, clean, ranks):
    for name in ("longitude", "latitude"):
        case.columns[name] = np.repeat(case.columns[name][::2], 2)
    qc = np.arange(COUNT, dtype="i4") % 5 // 4
    groups = {"ObsValue": case.columns["value"], "ObsError": np.ones(COUNT), "EffectiveError0": case.columns["error"]}
    groups |= {"PreQC": 1 - qc, "EffectiveQC0": qc} | {
        f"hofx0_{m + 1}": row for m, row in enumerate(clean["predicted"])
    }
    arrays = {f"{group}/tb": Array(("nlocs", "Channel"), values.reshape(-1, 2)) for group, values in groups.items()}
    arrays |= {f"MetaData/{name}": Array(("nlocs",), case.columns[name][::2]) for name in ("longitude", "latitude")}
    write_netcdf(case.folder / "radiances.nc", arrays | {"Channel": Array(("Channel",), np.int32([7, 9]))})
    case.settings["Observations/Files"] = "radiances.nc"
    case.run(ranks=ranks)
    assert list(case.diagnostic("types/name")) == ["tb_7", "tb_9"]
    assert_close(case.result("t"), case.expect(case.t, case.weights() * (qc == 0), clean["predicted"]))


def test_dart_heights_are_not_taken_for_pressures(case):
    (case.folder / "obs_seq").write_text(obs_seq(case.columns).replace(" 2\nkind", " 3\nkind"))
    case.settings |= {"Observations/Files": "obs_seq", "Observation Types/SONDE_T/Variable": "t"}
    case.run()
    assert list(case.diagnostic("observations/flag")[:-1]) == list(np.where(case.columns["variable"] == "t", 19, 20))


BAD_DART = {
    "cut-inside": (lambda text: text[: text.rindex("0 153005")], "time and error variance"),
    "cut-between": (lambda text: text[: text.rindex(" OBS")], f"{COUNT} of its {COUNT + 1}"),
    "huge": (lambda text: text.replace("num_copies: 2", "num_copies: 99999999999"), "limit"),
    "unknown-type": (lambda text: text.replace("kind\n5\n", "kind\n6\n"), "type 6"),
    "lost-line": (lambda text: text.replace("\n0.0\n", "\n", 1), "line 15"),
    "binary": (lambda text: "\x0c\0\0\0obs_sequence\x0c\0\0\0", "obs_sequence_tool"),
}


@pytest.mark.parametrize("fault", BAD_DART)
def test_a_faulty_obs_seq_is_refused(case, fault):
    spoil, phrase = BAD_DART[fault]
    (case.folder / "obs_seq").write_text(spoil(obs_seq(case.columns)))
    case.settings["Observations/Files"] = "obs_seq"
    case.refuse("obs_seq", phrase)


def test_a_faulty_ioda_file_is_refused(case):
    arrays = ioda(case.columns, {"t": "t"}) | {"MetaData/latitude": Array(("n",), np.zeros(3))}
    write_netcdf(case.folder / "ioda.nc", arrays)
    case.settings["Observations/Files"] = "ioda.nc"
    case.refuse("ioda.nc", "does not fit")
