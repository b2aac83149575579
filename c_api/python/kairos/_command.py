"""Starts the `kairos` command that the package brings, with its database of units and, if need be, its own MPI."""

import os
import sys

from ._library import FOLDER, OWN_MPI, uses_own_mpi
from ._ranks import mpi_defaults


def main() -> None:
    environment = mpi_defaults() | {"UDUNITS2_XML_PATH": str(FOLDER / "units/udunits2.xml")} | dict(os.environ)
    if uses_own_mpi:
        folders = (str(OWN_MPI), os.environ.get("LD_LIBRARY_PATH"))
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    os.execve(FOLDER / "bin/kairos", ["kairos", *sys.argv[1:]], environment)
