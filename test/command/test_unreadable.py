"""Files and variables that Kairos cannot read are named, with the cause."""

import bz2
import gzip
import io
import lzma
import zipfile

import netCDF4
import numpy as np
import pytest
from cases import Array, kairos


def zip_archive(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("inner", data)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("compress", "unpacker"),
    [(gzip.compress, "gunzip"), (bz2.compress, "bunzip2"), (lzma.compress, "unxz"), (zip_archive, "unzip")],
    ids=["gzip", "bzip2", "xz", "zip"],
)
def test_compressed_observations(case, compress, unpacker):
    case.write()
    (case.folder / "packed").write_bytes(compress((case.folder / "observations.csv").read_bytes()))
    case.settings["Observations/Files"] = "packed"
    case.refuse("packed is compressed", f"with {unpacker}", ranks=2 if unpacker == "gunzip" else 1)


@pytest.mark.parametrize("key", ["Ensemble/Files", "Ensemble/Grid File", "Static/Files"])
def test_a_compressed_netcdf_file(case, key):
    case.write()
    (case.folder / "packed.nc.gz").write_bytes(gzip.compress((case.folder / "forecast.nc").read_bytes()))
    case.settings[key] = "packed.nc.gz"
    case.refuse("packed.nc.gz is compressed")


def test_inspect_names_a_compressed_file(case):
    case.write()
    (case.folder / "packed.gz").write_bytes(gzip.compress((case.folder / "observations.csv").read_bytes()))
    done = kairos("inspect", case.folder / "forecast.nc", case.folder / "packed.gz", status=1)
    assert "packed.gz is compressed" in done.stderr


@pytest.mark.parametrize("fault", ["has 13 dimensions", "is of a user-defined type"])
def test_a_variable_that_cannot_be_read(case, fault):
    if "dimensions" in fault:
        case.arrays["q"] = Array((*"abcdefghij", "member", "lat", "lon"), case.ps[(None,) * 10])
    case.write()
    if "type" in fault:
        with netCDF4.Dataset(case.folder / "forecast.nc", "a") as dataset:
            pair = dataset.createCompoundType(np.dtype([("re", "f8"), ("im", "f8")]), "pair")
            dataset.createVariable("q", pair, ("member", "lat", "lon"))
    case.arrays, case.settings["Ensemble/Variables"] = None, ["t", "q"]
    case.refuse(f"q in forecast.nc {fault}")
    assert f"forecast.nc {fault}" in kairos("inspect", case.folder / "forecast.nc").stdout
