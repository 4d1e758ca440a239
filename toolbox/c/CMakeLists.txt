add_library(bcl SHARED build.c cache.c context.c discovery.c error_names.c failure.c log_lines.c
                       selection.c sources.c text.c)
add_library(beamcl::bcl ALIAS bcl)
if(WIN32)
  target_sources(bcl PRIVATE windows/drivers.c windows/system.c)
else()
  target_sources(bcl PRIVATE posix/drivers.c posix/installed.c posix/pocl.c posix/system.c)
  target_compile_definitions(bcl PRIVATE _GNU_SOURCE)
endif()
target_include_directories(bcl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
                               PRIVATE .)
set_target_properties(bcl PROPERTIES UNITY_BUILD OFF WINDOWS_EXPORT_ALL_SYMBOLS ON)
target_link_libraries(bcl PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
beamcl_install_library(bcl ${CMAKE_CURRENT_SOURCE_DIR}/include)

# As a layer, for the C++ code that includes its private headers.
add_library(beamcl_c INTERFACE)
target_link_libraries(beamcl_c INTERFACE bcl)
