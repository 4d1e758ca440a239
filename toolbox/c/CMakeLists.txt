add_library(bcl SHARED build.c cache.c context.c discovery.c error_names.c failure.c log_lines.c
                       selection.c sources.c system_posix.c text.c)
add_library(beamcl::bcl ALIAS bcl)
target_include_directories(bcl PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(bcl PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(bcl PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(bcl PUBLIC OpenCL::OpenCL PRIVATE Threads::Threads)
beamcl_install_library(bcl ${CMAKE_CURRENT_SOURCE_DIR}/include)
