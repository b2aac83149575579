# An install names nothing of the checkout, and can be moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Kairos)

function(kairos_install_pkg_config name)
  file(RELATIVE_PATH include_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(FILES ${KAIROS_PUBLIC_HEADERS} TYPE INCLUDE)
install(TARGETS kairos EXPORT KairosTargets)
install(EXPORT KairosTargets NAMESPACE Kairos:: DESTINATION ${package_dir})
if(KAIROS_BUILD_COMMAND)
  install(TARGETS kairos_command)
  install(TARGETS kairos_cycle_library EXPORT KairosTargets)
  install(FILES c_api/kairos_cycle.h TYPE INCLUDE)
  kairos_install_pkg_config(kairos-cycle)
  kairos_install_plot(${CMAKE_INSTALL_BINDIR})
  install(FILES ${KAIROS_PRESETS} DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/kairos/presets)  # to read; the command has its own
endif()

configure_file(cmake/KairosConfig.cmake.in KairosConfig.cmake @ONLY)
write_basic_package_version_file(KairosConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/KairosConfig.cmake ${PROJECT_BINARY_DIR}/KairosConfigVersion.cmake
              cmake/KairosTrilinos.cmake DESTINATION ${package_dir})

kairos_install_pkg_config(kairos)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/kairos RENAME copyright)

if(KAIROS_FORTRAN)
  install(TARGETS kairos_fortran EXPORT KairosFortranTargets)
  install(EXPORT KairosFortranTargets NAMESPACE Kairos:: DESTINATION ${package_dir})
  install(DIRECTORY ${KAIROS_MODULE_DIR}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kairos-fortran)
  kairos_install_pkg_config(kairos-fortran)
endif()
if(KAIROS_FORTRAN AND KAIROS_BUILD_COMMAND)
  install(TARGETS kairos_cycle_fortran EXPORT KairosFortranTargets)
  kairos_install_pkg_config(kairos-cycle-fortran)
endif()
