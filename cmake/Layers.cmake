# A layer sees the headers of the layers that it USES and no others. All go into libbeamcl.
#   beamcl_add_layer(NAME SOURCES files... USES layers... KERNELS names...)
# Each kernels/NAME.cl becomes the constant beamcl::kernels::NAME in the header "NAME.cl.hpp".
function(beamcl_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "SOURCES;USES;KERNELS")
  set(target beamcl_${name})
  add_library(${target} OBJECT ${LAYER_SOURCES})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                             SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  list(TRANSFORM LAYER_USES PREPEND beamcl_)
  target_link_libraries(${target} PUBLIC ${LAYER_USES})
  foreach(kernel IN LISTS LAYER_KERNELS)
    set(source ${PROJECT_SOURCE_DIR}/kernels/${kernel}.cl)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/embedded/${kernel}.cl.hpp)
    set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${CMAKE_COMMAND} -DNAME=${kernel} -DSOURCE=${source} -DHEADER=${header} -P ${script}
      DEPENDS ${source} ${script}
      VERBATIM)
    target_sources(${target} PRIVATE ${header})
  endforeach()
  set_property(GLOBAL APPEND PROPERTY BEAMCL_LAYERS ${target})
endfunction()

# plugins/NAME defines beamcl::NAME::definition().
function(beamcl_add_plugin name)
  add_subdirectory(plugins/${name})
  set_property(GLOBAL APPEND PROPERTY BEAMCL_PLUGINS ${name})
endfunction()

function(beamcl_export_only target version_script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${version_script})
endfunction()

function(beamcl_link_layers)
  get_property(layers GLOBAL PROPERTY BEAMCL_LAYERS)
  get_property(plugins GLOBAL PROPERTY BEAMCL_PLUGINS)
  foreach(plugin IN LISTS plugins)
    string(APPEND DECLARATIONS "namespace ${plugin} { Definition definition(); }\n")
    string(APPEND CALLS "${plugin}::definition(), ")
  endforeach()
  configure_file(cmake/registry.cpp.in registry.cpp @ONLY)

  set(public_headers ${PROJECT_SOURCE_DIR}/toolbox/core/include)
  add_library(beamcl SHARED ${PROJECT_BINARY_DIR}/registry.cpp)
  add_library(beamcl::beamcl ALIAS beamcl)
  target_compile_features(beamcl PUBLIC cxx_std_20)
  target_include_directories(beamcl INTERFACE $<BUILD_INTERFACE:${public_headers}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(beamcl PRIVATE ${layers})
  beamcl_export_only(beamcl ${PROJECT_SOURCE_DIR}/cmake/libbeamcl.map)
  beamcl_install_library(beamcl ${public_headers})

  # libbeamcl with the layers' own headers, for the programs and the tests.
  add_library(beamcl_internals INTERFACE)
  target_link_libraries(beamcl_internals INTERFACE beamcl ${layers})
endfunction()
