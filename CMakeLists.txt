# Kairos builds alone, against an installed Trilinos, or as a TriBITS package inside a Trilinos tree.
if(COMMAND tribits_package)
  include(${CMAKE_CURRENT_LIST_DIR}/cmake/Tribits.cmake)
  return()
endif()

cmake_minimum_required(VERSION 3.22)
include(cmake/Version.cmake)
project(Kairos VERSION ${KAIROS_VERSION} DESCRIPTION "A Local Ensemble Transform Kalman Filter" LANGUAGES C CXX)

option(KAIROS_BUILD_COMMAND "Build the kairos command, which needs netCDF, libcsv and UDUNITS" ${PROJECT_IS_TOP_LEVEL})
option(KAIROS_BUILD_TESTS "Build the tests, the benchmark and the examples" OFF)
option(KAIROS_ENABLE_CUDA "Build the CUDA solver if there is a CUDA compiler" ON)
option(KAIROS_ENABLE_OPENMP "Use threads if there is OpenMP" ON)
option(KAIROS_WARNINGS_AS_ERRORS "Stop at a compiler's warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/FindDependencies.cmake)
include(cmake/Sources.cmake)
include(cmake/Library.cmake)
include(cmake/Install.cmake)

if(KAIROS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(example)
endif()
