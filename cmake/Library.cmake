# The standalone build's library and command.
kairos_add_plain_code()

add_library(kairos_objects OBJECT ${KAIROS_CXX_SOURCES})
kairos_configure_target(kairos_objects)
kairos_unite_sources(kairos_objects)
target_include_directories(kairos_objects PUBLIC ${KAIROS_ROOT}/src ${KAIROS_INCLUDE_DIRS})
target_link_libraries(kairos_objects PUBLIC Kairos::trilinos LAPACK::LAPACK
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp> $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
if(KAIROS_NODE STREQUAL "CUDA")
  set(KAIROS_CUDA_RUNTIME CUDA::cudart)
  target_link_libraries(kairos_objects PUBLIC CUDA::cusolver)
elseif(KAIROS_CUDA)
  set(KAIROS_CUDA_RUNTIME CUDA::cudart_static)  # so that the library loads on a host without CUDA
endif()
target_link_libraries(kairos_objects PUBLIC ${KAIROS_CUDA_RUNTIME})

add_library(kairos SHARED)
add_library(Kairos::kairos ALIAS kairos)
target_link_libraries(kairos PRIVATE kairos_objects ${KAIROS_PLAIN_TARGETS} PUBLIC MPI::MPI_C)
target_include_directories(kairos INTERFACE "$<BUILD_INTERFACE:${KAIROS_INCLUDE_DIRS}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(kairos PRIVATE LINKER:--version-script=${KAIROS_ROOT}/cmake/exports.map LINKER:--as-needed)
set_target_properties(kairos PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None
                      LINK_DEPENDS ${KAIROS_ROOT}/cmake/exports.map INSTALL_RPATH_USE_LINK_PATH ON)

add_library(kairos_tpetra INTERFACE)
add_library(Kairos::tpetra ALIAS kairos_tpetra)
target_link_libraries(kairos_tpetra INTERFACE kairos Kairos::trilinos)

if(KAIROS_BUILD_COMMAND)
  add_executable(kairos_command ${KAIROS_COMMAND_SOURCES})
  kairos_configure_target(kairos_command)
  target_compile_definitions(kairos_command PRIVATE _GNU_SOURCE)
  target_include_directories(kairos_command PRIVATE ${KAIROS_ROOT}/src)
  target_include_directories(kairos_command SYSTEM PRIVATE ${KAIROS_COMMAND_INCLUDE_DIRS})
  target_link_libraries(kairos_command PRIVATE kairos ${KAIROS_COMMAND_LIBRARIES} m)
  file(RELATIVE_PATH library_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(kairos_command PROPERTIES OUTPUT_NAME kairos INSTALL_RPATH $ORIGIN/${library_from_command}
                        INSTALL_RPATH_USE_LINK_PATH ON)
endif()
