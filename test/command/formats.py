"""Files of observations as other programs write them, and an independent reader of obs_seq."""

import re
import struct

import numpy as np
from cases import Array

JEDI_MISSING = -3.3687953e38


def obs_seq(columns, predicted=None):
    """With one more observation that fails its QC, and extra lines in every third."""
    count, members = len(columns["value"]), 0 if predicted is None else len(predicted)
    copies = ["NCEP BUFR observation", "truth"]
    copies += [f"{when} ensemble member {m + 1:6}" for m in range(members) for when in ("prior", "posterior")]
    flags = ["Data QC", "DART quality control"] if members else ["NCEP QC index"]
    lines = [" obs_sequence", "obs_kind_definitions", "2", " 5 SONDE_T", " 70 SHIP_P"]
    lines += [f" num_copies: {len(copies)}  num_qc: {len(flags)}", f" num_obs: {count + 1}  max_num_obs: {count + 1}"]
    lines += [*copies, *flags, f" first: 1  last: {count + 1}"]
    for n, k in enumerate([*range(count), 0]):
        of_t = columns["variable"][k] == "t"
        lines += [f" OBS {n + 1}", f"{columns['value'][k]:.16E}".replace("E", "D"), "0.0"]
        lines += [x for m in range(members) for x in (np.nan_to_num(predicted[m, k], nan=-888888), 1)]
        lines += [*[9] * (len(flags) - 1), 7.0 * (n == count)]
        lines += [f"{n or -1} {n + 2 if n < count else -1} -1", "obdef", "loc3d"]
        lon, lat = np.radians([columns["longitude"][k] % 360, columns["latitude"][k]])
        lines += [f"{lon} {lat} {columns['level'][k] * 100} 2" if of_t else f"{lon} {lat} 12.0\n -1"]
        lines += ["kind", 5 if of_t else 70, *(["platform", "3 4", "2.5"] if n % 3 == 0 else []), "0 153005"]
        lines += [columns["error"][k] ** 2]
    return "".join(f"{line}\n" for line in lines)


def ioda(columns, names, predicted=None):
    """Every location has every variable, mostly missing; one more has values that fail their QC."""

    def along(values, attributes=None):
        return Array(("Location",), np.nan_to_num(np.append(values, values[0]), nan=JEDI_MISSING), attributes or {})

    arrays = {
        "MetaData/longitude": along(columns["longitude"], {"units": "degrees_east"}),
        "MetaData/latitude": along(columns["latitude"], {"units": "degrees_north"}),
        "MetaData/pressure": along(columns["level"] * 100, {"units": "Pa"}),
    }
    for variable, name in names.items():
        factor, units = (1, "K") if variable == "t" else (100, "Pa")
        values = np.where(columns["variable"] == variable, columns["value"], np.nan)
        arrays[f"ObsValue/{name}"] = along(values * factor, {"units": units, "_FillValue": JEDI_MISSING})
        arrays[f"ObsError/{name}"] = along(columns["error"] * factor)
        arrays[f"PreQC/{name}"] = Array(("Location",), np.int32([2] * len(values) + [9]))
        for m, row in enumerate([] if predicted is None else predicted):
            arrays[f"hofx0_{m + 1}/{name}"] = along(row * factor)
    return arrays


def parse_obs_seq(text):
    """The names of the copies and QCs, and for each observation its numbers and the lines of its definition."""
    head, *bodies = re.split(r"^ *OBS +\d+ *$", text, flags=re.MULTILINE)
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    types = {int(line.split()[0]): line.split()[1] for line in lines[3 : 3 + int(lines[2])]}
    names, records = lines[5 + len(types) : -1], []
    for body in bodies:
        rows = [line.strip() for line in body.replace("D+", "E+").replace("D-", "E-").splitlines() if line.strip()]
        numbers = [np.nan if "*" in row else float(row) for row in rows[: len(names)]]
        records.append(dict(zip(names, numbers, strict=True)) | {"lines": rows[len(names) :]})
    return types, names, records


def binary_obs_seq(text, order="<", real="d"):
    """The same sequence as Fortran's records."""

    def record(layout, *values):
        data = struct.pack(order + layout.replace("d", real), *values)
        return struct.pack(order + "i", len(data)) + data + struct.pack(order + "i", len(data))

    def numbers(line):
        words = line.replace("external_FO", "-1000").split()
        values = [int(word) if re.fullmatch(r"-?\d+", word) else float(word) for word in words]
        return record("".join("i" if isinstance(value, int) else "d" for value in values), *values)

    types, names, records = parse_obs_seq(text)
    qcs, count = sum("QC" in name or "quality" in name for name in names), len(records)
    parts = [record("12s", b"obs_sequence"), record("20s", b"obs_type_definitions"), record("i", len(types))]
    parts += [record("i31s", number, name.ljust(31).encode()) for number, name in types.items()]
    parts += [record("4i", len(names) - qcs, qcs, count, count), *(record("64s", n.ljust(64).encode()) for n in names)]
    parts += [record("2i", 1, count)]
    for entry in records:
        lines, kind = entry["lines"], entry["lines"].index("kind")
        parts += [record("d", entry[name]) for name in names]
        parts += [numbers(lines[0]), numbers(" ".join(lines[3:kind]))]
        parts += [numbers(line) for line in lines[kind + 1 :] if line != "platform"]
    return b"".join(parts)


def fortran_records(data, order="<"):
    records, at = [], 0
    while at < len(data):
        (length,) = struct.unpack_from(order + "i", data, at)
        records.append(data[at + 4 : at + 4 + length])
        at += length + 8
    return records


def obs_seq_of(records):
    """Each record is a type, a longitude, a latitude, the vertical position and its kind, a value and an error."""
    types, count = sorted({record[0] for record in records}), len(records)
    lines = [" obs_sequence", "obs_type_definitions", len(types), *(f"{n + 1} {name}" for n, name in enumerate(types))]
    lines += ["num_copies: 1 num_qc: 0", f"num_obs: {count} max_num_obs: {count}", "observation"]
    lines += [f"first: 1 last: {count}"]
    for n, (name, lon, lat, vertical, value, error) in enumerate(records):
        lines += [f" OBS {n + 1}", value, f"{n or -1} {n + 2 if n + 1 < count else -1} -1", "obdef", "loc3d"]
        lines += [
            f"{np.radians(lon)} {np.radians(lat)} {vertical}",
            "kind",
            types.index(name) + 1,
            "0 153005",
            error**2,
        ]
    return "".join(f"{line}\n" for line in lines)
