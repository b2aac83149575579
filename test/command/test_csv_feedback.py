"""The feedback of CSV files: their own bytes, with further columns."""

import csv
import re

import numpy as np
import pytest
from cases import assert_close, csv_rows, csv_text
from test_observations import SAVED, run_with_text

FIGURES = ["forecast_departure", "forecast_spread", "analysis_departure", "analysis_spread"]
TITLES = ["flag", "outcome", *FIGURES]


def feedback_of(case, text, **options):
    case.settings["Output/Feedback"] = True
    run_with_text(case, text, **options)
    return (case.output / "feedback/observations.csv").read_bytes().decode()


def test_the_new_columns_are_in_the_files_units(case, clean, ranks):
    of_ps = case.columns["variable"] == "ps"
    scale, values = np.where(of_ps, 100, 1), case.columns["value"]
    before, after = clean["predicted"], case.predict(clean["t"], clean["ps"])
    case.columns |= {"value": values * scale, "error": case.columns["error"] * scale}
    case.columns["units"] = np.where(of_ps, "Pa", "K")

    rows = list(csv.DictReader(feedback_of(case, csv_text(csv_rows(case.columns)), ranks=ranks).splitlines()))
    used = np.isfinite(before[0])
    assert [row["outcome"] for row in rows] == list(np.where(used, "used", "masked_or_not_predicted"))
    assert [int(row["flag"]) for row in rows] == list(case.diagnostic("observations/flag"))
    expected = [values - before.mean(0), before.std(0, ddof=1), values - after.mean(0), after.std(0, ddof=1)]
    for title, figures in zip(FIGURES, expected, strict=True):
        assert_close(np.array([float(row[title] or "nan") for row in rows]) / scale, figures, 1e-7)


def with_blanks(rows):
    header = ["#", "variable", "lon", "lat", "level (hPa)", "value", "error"]
    units = ["#", "-", "degE", "degN", "hPa", "-", "-"]
    return csv_text([header, units, *rows[1:]], "   ", "  \n")


FORMS = {name: (SAVED[name], ",", ".") for name in ("quoted", "typed", "joined")} | {
    "spreadsheet": (SAVED["spreadsheet"], ";", ","),
    "tabs-and-returns": (SAVED["tabs-and-returns"], "\t", "."),
    "blanks": (with_blanks, " ", "."),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_keeps_its_form_and_can_be_read_again(case, clean, form):
    save, delimiter, mark = FORMS[form]
    text = save(csv_rows(case.columns))
    feedback = feedback_of(case, text)

    cell = f"{delimiter}(-?[0-9{mark}]+(?:e-\\d+)?|NA|)"
    outcome = f"{delimiter}\\d{delimiter}(?:used|masked_or_not_predicted){cell * len(FIGURES)}"
    departures = [cells[0].replace(mark, ".").replace("NA", "") for cells in re.findall(outcome, feedback)]
    departures = [float(each or "nan") for each in departures]
    assert_close(departures, case.diagnostic("observations/forecast_departure"), 1e-7)
    titles = "".join(delimiter + title for title in TITLES)
    assert feedback.count(titles) == (2 if form == "joined" else 1)
    assert re.sub(outcome, "", feedback).replace(titles, "").replace(" -" * len(TITLES) + "  \n", "  \n") == text

    assert feedback_of(case, feedback) == feedback
    assert_close(case.result("t"), clean["t"])


def test_a_title_that_is_taken_and_a_mark_that_is_the_delimiter(case):
    text = 'variable,lon,lat,value,error,Flag\n,degE,degN,hPa,hPa,\nps,0,0,"1000,5",1,a,,\nps,0,0,,1,b\n# the end'
    feedback = feedback_of(case, text)
    header, units, used, missing, comment = csv.reader(feedback.splitlines())
    assert header[5:] == ["Flag", "kairos_flag", *TITLES[1:]] and units[5:] == [""] * 7 and comment == ["# the end"]
    assert used[5:8] == ["a", "0", "used"] and missing[5:] == ["b", "1", "no_value", "", "", "", ""]
    assert "," in used[8]
    assert_close(float(used[8].replace(",", ".")), 1000.5 - case.ps[:, 3, 0].mean(), 1e-7)
    assert feedback_of(case, feedback) == feedback
