# Defines Kairos::trilinos: Tpetra, with the flags that its back end needs. It serves the build and the installed package.
if(TARGET Kairos::trilinos)
  return()
endif()

find_package(Trilinos QUIET COMPONENTS Tpetra)  # a version here would rule out later major ones
if(NOT Trilinos_FOUND)
  message(FATAL_ERROR "Kairos needs Trilinos 13.2 or later, with Tpetra and MPI, and found none. To get it:\n"
    "  Debian 12:  run cmake/install-dependencies in Kairos' sources, which installs all that Kairos needs\n"
    "  Spack:      spack install trilinos +tpetra +mpi, and spack load trilinos\n"
    "If it is installed, set the environment variable Trilinos_ROOT to its prefix; pip passes that on too.")
endif()
if(Trilinos_VERSION VERSION_LESS 13.2)
  message(FATAL_ERROR "Kairos needs Trilinos 13.2 or later, and found ${Trilinos_VERSION}")
endif()
add_library(Kairos::trilinos INTERFACE IMPORTED GLOBAL)
target_compile_features(Kairos::trilinos INTERFACE cxx_std_17)
target_link_libraries(Kairos::trilinos INTERFACE MPI::MPI_CXX)

if(TARGET Tpetra::all_libs)
  target_link_libraries(Kairos::trilinos INTERFACE Tpetra::all_libs)
else()
  # Before version 14 the flags come as one string, with those of whoever built Trilinos mixed in.
  separate_arguments(kairos_flags UNIX_COMMAND "${Trilinos_CXX_COMPILER_FLAGS}")
  list(FILTER kairos_flags INCLUDE REGEX "^-(fopenmp|-?expt-|-?extended-lambda|arch=|-amdgpu-target|-offload-arch|fsycl)")
  target_compile_options(Kairos::trilinos INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${kairos_flags}>")
  list(FILTER kairos_flags INCLUDE REGEX "^-(fopenmp|arch=|fsycl)")
  target_link_options(Kairos::trilinos INTERFACE "$<$<LINK_LANGUAGE:CXX>:${kairos_flags}>")
  target_include_directories(Kairos::trilinos INTERFACE ${Trilinos_INCLUDE_DIRS} ${Trilinos_TPL_INCLUDE_DIRS})
  target_link_libraries(Kairos::trilinos INTERFACE ${Trilinos_LIBRARIES} ${Trilinos_TPL_LIBRARIES})
endif()
