# kernels/FOLDER/.../NAME.cl becomes the constant beamcl::kernels::NAME, in the header
# "kernels/FOLDER/.../NAME.cl.hpp".
function(beamcl_embed_kernels target folder)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       ${PROJECT_SOURCE_DIR}/kernels/${folder}/*.cl)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake)
  foreach(kernel IN LISTS kernels)
    set(header ${PROJECT_BINARY_DIR}/embedded/${kernel}.hpp)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${CMAKE_COMMAND} -DKERNEL=${kernel} -DHEADER=${header} -P ${script}
      DEPENDS ${PROJECT_SOURCE_DIR}/${kernel} ${script}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      VERBATIM)
    target_sources(${target} PRIVATE ${header})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/embedded)
endfunction()

# All the sources below `folder`, and its kernels. The build fails if one of them includes a header
# of any layer but those in `uses`.
function(beamcl_add_folder target folder uses)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  add_library(${target} OBJECT ${sources})
  beamcl_embed_kernels(${target} ${folder})

  set(checked ${CMAKE_CURRENT_BINARY_DIR}/${folder}.includes_checked)
  set(script ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)
  add_custom_command(
    OUTPUT ${checked}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DLAYERS=${folder};${uses}" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${checked}
    DEPENDS ${sources} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${checked})

  list(TRANSFORM uses PREPEND beamcl_)
  target_link_libraries(${target} PUBLIC ${uses})
  set_property(GLOBAL APPEND PROPERTY BEAMCL_LAYERS ${target})
endfunction()

#   beamcl_add_layer(NAME USES layers...)
function(beamcl_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "" "USES")
  beamcl_add_folder(beamcl_${name} ${name} "${LAYER_USES}")
endfunction()

# plugins/NAME defines beamcl::NAME::definition(). It may use the toolbox, and no other plugin.
function(beamcl_add_plugin name)
  beamcl_add_folder(beamcl_plugin_${name} ${name} "base;ranks;physics;io;beamline;plot;device;ops;plugin;jobs")
  target_include_directories(beamcl_plugin_${name} PUBLIC .)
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

  set(public_headers ${PROJECT_SOURCE_DIR}/toolbox/include)
  add_library(beamcl SHARED ${PROJECT_BINARY_DIR}/registry.cpp)
  add_library(beamcl::beamcl ALIAS beamcl)
  target_compile_features(beamcl PUBLIC cxx_std_20)
  target_include_directories(beamcl INTERFACE $<BUILD_INTERFACE:${public_headers}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(beamcl PRIVATE ${layers})
  # A missing library must fail here, not at import. Clang leaves its sanitizers' names undefined.
  target_link_options(beamcl PRIVATE $<$<CXX_COMPILER_ID:GNU>:LINKER:--no-undefined>)
  beamcl_export_only(beamcl ${PROJECT_SOURCE_DIR}/cmake/libbeamcl.map)
  beamcl_install_library(beamcl ${public_headers})

  # libbeamcl with the layers' own headers, for the programs and the tests.
  add_library(beamcl_internals INTERFACE)
  target_link_libraries(beamcl_internals INTERFACE beamcl ${layers})
  target_include_directories(beamcl_internals INTERFACE ${PROJECT_SOURCE_DIR})
endfunction()
