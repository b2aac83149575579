# The library as a package of a Trilinos source tree, from the same source lists as the standalone build.
tribits_package(Kairos)

set(KAIROS_CUDA OFF)
if(Tpetra_INST_CUDA)
  if(NOT Kairos_ENABLE_CUSOLVER)
    message(FATAL_ERROR "With Tpetra on CUDA, Kairos needs -DTPL_ENABLE_CUSOLVER=ON")
  endif()
  enable_language(CUDA)
  set(KAIROS_NODE CUDA)
  set(KAIROS_CUDA ON)
elseif(Tpetra_INST_HIP OR Tpetra_INST_SYCL)
  set(KAIROS_NODE OtherDevice)
else()
  set(KAIROS_NODE Host)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)
kairos_add_plain_code()
tribits_include_directories(${KAIROS_ROOT}/src ${KAIROS_INCLUDE_DIRS})
tribits_add_library(kairos HEADERS ${KAIROS_PUBLIC_HEADERS} SOURCES ${KAIROS_CXX_SOURCES}
                    ADDED_LIB_TARGET_NAME_OUT library)
kairos_configure_target(${library})
kairos_unite_sources(${library})
foreach(target IN LISTS KAIROS_PLAIN_TARGETS)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()

tribits_package_postprocess()
