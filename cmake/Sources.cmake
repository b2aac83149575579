# The sources, for the standalone build and for TriBITS. Needs KAIROS_NODE and KAIROS_CUDA.
get_filename_component(KAIROS_ROOT ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

function(kairos_glob result)
  list(TRANSFORM ARGN PREPEND ${KAIROS_ROOT}/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

function(kairos_glob_filter result)
  list(TRANSFORM ARGN PREPEND src/filter/)
  kairos_glob(files ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

kairos_glob_filter(KAIROS_PUBLIC_HEADERS
  core/kairos_enums.h core/Kairos_Columns.hpp core/Kairos_Error.hpp core/Kairos_Types.hpp core/Kairos_Views.hpp
  parameters/Kairos_Parameters.hpp localization/Kairos_Localization.hpp ensemble/Kairos_Transposer.hpp
  observation/Kairos_ObservationOperator.hpp analysis/Kairos.hpp analysis/Kairos_Filter.hpp analysis/Kairos_Transforms.hpp)
list(PREPEND KAIROS_PUBLIC_HEADERS ${KAIROS_ROOT}/c_api/kairos.h)
set(KAIROS_INCLUDE_DIRS ${KAIROS_PUBLIC_HEADERS})
list(TRANSFORM KAIROS_INCLUDE_DIRS REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES KAIROS_INCLUDE_DIRS)

# CUDA 12.6.2, whose compiler is 12.6.77, brought cusolverDnXsyevBatched.
if(KAIROS_NODE STREQUAL "CUDA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.6.77)
  message(FATAL_ERROR "With Tpetra on CUDA, Kairos needs CUDA 12.6.2 or later; nvcc is ${CMAKE_CUDA_COMPILER_VERSION}")
endif()

set(eigensolver_Host Lapack)
set(eigensolver_CUDA Cusolver)
set(eigensolver_OtherDevice NoVendor)
kairos_glob(interface c_api/*.cpp)
kairos_glob_filter(KAIROS_CXX_SOURCES
  core/*.cpp parameters/*.cpp localization/*.cpp observation/*.cpp ensemble/*.cpp method/*.cpp analysis/*.cpp solver/*.cpp
  solver/eigen/Kairos_Eigen.cpp solver/eigen/Kairos_Jacobi.cpp solver/eigen/Kairos_${eigensolver_${KAIROS_NODE}}.cpp)
list(PREPEND KAIROS_CXX_SOURCES ${interface})
kairos_glob_filter(KAIROS_C_SOURCES core/huge_pages.c core/isa.c localization/*.c localization/search/*.c
                                    localization/search/cpu/*.c solver/eigen/*.c solver/lattice/*.c
                                    solver/rational/*.c solver/rational/cpu/*.c)
kairos_glob_filter(KAIROS_KERNEL_SOURCES solver/rational/cpu/kernels/*.c solver/eigen/kernels/*.c solver/lattice/kernels/*.c
                                         localization/search/cpu/kernels/*.c)
# These are compiled in single precision too. The state's rows are always in double precision.
kairos_glob_filter(KAIROS_SINGLE_SOURCES solver/rational/cpu/kernels/*.c solver/lattice/kernels/*.c)
list(FILTER KAIROS_SINGLE_SOURCES EXCLUDE REGEX "/(tile|rows|tile_rows)[.]c$")
if(KAIROS_CUDA)
  kairos_glob_filter(KAIROS_GPU_SOURCES core/*.cu solver/rational/cuda/*.cu localization/search/cuda/*.cu)
else()
  kairos_glob_filter(KAIROS_GPU_SOURCES core/gpu_absent.c solver/rational/cuda/absent.c localization/search/cuda/absent.c)
endif()
kairos_glob_filter(KAIROS_PORTABLE_KERNELS */kernels/*.hpp)
kairos_glob(KAIROS_CYCLE_SOURCES src/cycle/*.c src/cycle/*/*.c src/cycle/*/*/*.c)
kairos_glob(KAIROS_COMMAND_SOURCES src/command/*.c)
kairos_glob(KAIROS_CYCLE_INTERFACE_SOURCES c_api/cycle/*.c)
kairos_glob(KAIROS_PRESETS src/cycle/state/presets/*.yaml)

# Writes the table of src/cycle/state/model/preset.h.
function(kairos_embed_presets source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${KAIROS_PRESETS})
  set(entries)
  foreach(preset IN LISTS KAIROS_PRESETS)
    get_filename_component(name ${preset} NAME_WE)
    file(READ ${preset} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes ${bytes})
    string(APPEND entries "{\"${name}\", \"${bytes}\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${source} CONTENT "#include \"state/model/preset.h\"\nconst struct preset presets[] = {\n@entries@{0}};\n" @ONLY)
endfunction()

# gfortran writes a file's path into the library, and heeds no prefix map; a line marker in a copy keeps it relative.
function(kairos_copy_fortran original copy)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  get_filename_component(name ${original} NAME)
  file(RELATIVE_PATH path ${KAIROS_ROOT} ${original})
  file(READ ${original} text)
  file(CONFIGURE OUTPUT fortran/${name} CONTENT "# 1 \"${path}\"\n@text@" @ONLY)
  set(${copy} ${CMAKE_CURRENT_BINARY_DIR}/fortran/${name} PARENT_SCOPE)
endfunction()

# Sets KAIROS_FORTRAN_SOURCES, with a module of the constants in the C headers, and KAIROS_MODULE_DIR.
function(kairos_list_fortran_sources)
  set(headers ${KAIROS_ROOT}/src/filter/core/kairos_enums.h ${KAIROS_ROOT}/c_api/kairos.h)
  kairos_glob(originals c_api/fortran/*.f90)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(constants)
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "KAIROS_[A-Z_]+ (= )?[0-9]+" definitions "${text}")
    list(TRANSFORM definitions REPLACE "(.*[A-Z]) (= )?(.*)" "  integer(c_int), parameter :: \\1 = \\3")
    list(APPEND constants ${definitions})
  endforeach()
  list(JOIN constants "\n" constants)
  set(sources ${CMAKE_CURRENT_BINARY_DIR}/fortran/constants.f90)
  configure_file(${KAIROS_ROOT}/c_api/fortran/constants.f90.in ${sources} @ONLY)

  foreach(original IN LISTS originals)
    kairos_copy_fortran(${original} copy)
    list(APPEND sources ${copy})
  endforeach()
  set(KAIROS_FORTRAN_SOURCES ${sources} PARENT_SCOPE)
  set(KAIROS_MODULE_DIR ${CMAKE_CURRENT_BINARY_DIR}/modules PARENT_SCOPE)
endfunction()
