tribits_package_define_dependencies(
  LIB_REQUIRED_PACKAGES Tpetra KokkosKernels Teuchos
  LIB_REQUIRED_TPLS MPI LAPACK yaml-cpp
  LIB_OPTIONAL_TPLS CUSOLVER)
