# `cpack --config build/CPackConfig.cmake` makes a Debian package of the libraries, the headers and the command.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME kairos)
set(CPACK_PACKAGE_CONTACT "The Kairos project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Kairos corrects an ensemble of model states with observations, over MPI.\nIt is a command for NetCDF files, and a library for C, C++ and Fortran.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS mpi-default-bin)  # MPI_Init needs its daemon, even without mpirun
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-dev, python3-matplotlib, python3-netcdf4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libtrilinos-tpetra-dev, libtrilinos-epetra-dev")
include(CPack)
