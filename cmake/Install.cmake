include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")

function(beamcl_install_library target public_headers)
  set_target_properties(${target} PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
  # A wheel cannot hold symbolic links.
  if(SKBUILD)
    set(links LIBRARY NAMELINK_SKIP)
  endif()
  install(TARGETS ${target} EXPORT beamclTargets ${links})
  install(DIRECTORY ${public_headers}/ TYPE INCLUDE)
endfunction()

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/beamcl)
write_basic_package_version_file(beamclConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT beamclTargets NAMESPACE beamcl:: DESTINATION ${config_folder})
install(FILES cmake/beamclConfig.cmake ${PROJECT_BINARY_DIR}/beamclConfigVersion.cmake
        DESTINATION ${config_folder})
install(FILES LICENSE TYPE DOC)
