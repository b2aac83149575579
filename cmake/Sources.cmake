# The sources and their flags, for the standalone build and for TriBITS. Needs KAIROS_NODE and KAIROS_CUDA.
get_filename_component(KAIROS_ROOT ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

function(kairos_glob result)
  list(TRANSFORM ARGN PREPEND ${KAIROS_ROOT}/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

kairos_glob(KAIROS_PUBLIC_HEADERS
  c_api/kairos.h src/core/kairos_enums.h src/filter/Kairos.hpp
  src/core/Kairos_Columns.hpp src/core/Kairos_Error.hpp src/core/Kairos_Types.hpp src/core/Kairos_Views.hpp
  src/parameters/Kairos_Parameters.hpp src/localization/Kairos_Localization.hpp src/ensemble/Kairos_Transposer.hpp
  src/observation/Kairos_ObservationOperator.hpp src/filter/Kairos_Filter.hpp src/filter/Kairos_Transforms.hpp)
set(KAIROS_INCLUDE_DIRS ${KAIROS_PUBLIC_HEADERS})
list(TRANSFORM KAIROS_INCLUDE_DIRS REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES KAIROS_INCLUDE_DIRS)

set(eigensolver_Host Lapack)
set(eigensolver_CUDA Cusolver)
set(eigensolver_OtherDevice NoVendor)
kairos_glob(KAIROS_CXX_SOURCES
  c_api/*.cpp src/core/*.cpp src/parameters/*.cpp src/localization/*.cpp src/observation/*.cpp src/ensemble/*.cpp
  src/filter/*.cpp src/solver/*.cpp src/solver/eigen/Kairos_Eigen.cpp src/solver/eigen/Kairos_Jacobi.cpp
  src/solver/eigen/Kairos_${eigensolver_${KAIROS_NODE}}.cpp)
kairos_glob(KAIROS_C_SOURCES src/localization/*.c src/solver/rational/*.c src/solver/rational/cpu/*.c)
kairos_glob(KAIROS_KERNEL_SOURCES src/solver/rational/cpu/kernels/*.c)
if(KAIROS_CUDA)
  kairos_glob(KAIROS_GPU_SOURCES src/solver/gpu.cu src/solver/rational/cuda/*.cu)
else()
  kairos_glob(KAIROS_GPU_SOURCES src/solver/gpu_absent.c)
endif()
file(GLOB_RECURSE KAIROS_COMMAND_SOURCES CONFIGURE_DEPENDS ${KAIROS_ROOT}/src/command/*.c)

# The tuned kernels are compiled once per instruction set, and chosen at run time.
set(KAIROS_ISAS portable)
set(KAIROS_FLAGS_avx2 -mavx2 -mfma)
set(KAIROS_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND KAIROS_ISAS avx2 avx512)
endif()

function(kairos_configure_target target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF CXX_STANDARD 17 CXX_EXTENSIONS OFF CUDA_STANDARD 17 POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wno-unknown-pragmas>
                                           $<$<COMPILE_LANGUAGE:C>:-Wshadow>)
  if(KAIROS_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Werror>
                                             $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
  endif()
endfunction()

# Makes object libraries of the code that needs no Trilinos, and lists them in KAIROS_PLAIN_TARGETS.
function(kairos_add_plain_code)
  add_library(kairos_plain OBJECT ${KAIROS_C_SOURCES} ${KAIROS_GPU_SOURCES})
  target_compile_options(kairos_plain PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-trapping-math -ffp-contract=off>)
  set(targets kairos_plain)
  foreach(isa IN LISTS KAIROS_ISAS)
    add_library(kairos_${isa} OBJECT ${KAIROS_KERNEL_SOURCES})
    target_compile_definitions(kairos_${isa} PRIVATE KAIROS_ISA=${isa})
    target_compile_options(kairos_${isa} PRIVATE -ffp-contract=fast ${KAIROS_FLAGS_${isa}})
    list(APPEND targets kairos_${isa})
  endforeach()
  foreach(target IN LISTS targets)
    kairos_configure_target(${target})
    target_include_directories(${target} PRIVATE ${KAIROS_ROOT}/src)
    target_compile_definitions(${target} PRIVATE $<$<IN_LIST:avx2,${KAIROS_ISAS}>:KAIROS_HAVE_X86_KERNELS>)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-math-errno ${OpenMP_C_FLAGS}>)
    if(OpenMP_CXX_FLAGS)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
    endif()
  endforeach()
  set(KAIROS_PLAIN_TARGETS ${targets} PARENT_SCOPE)
endfunction()

# Nearly all of a file's compile time goes into Trilinos' headers, so the files of a few folders are compiled as one.
function(kairos_unite_sources target)
  if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folders IN ITEMS src/parameters src/core|src/localization src/observation|src/ensemble src/solver|src/solver/eigen
                           src/filter c_api)
    set(files ${KAIROS_CXX_SOURCES})
    list(FILTER files INCLUDE REGEX "/(${folders})/[^/]*$")
    string(MAKE_C_IDENTIFIER ${folders} group)
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
