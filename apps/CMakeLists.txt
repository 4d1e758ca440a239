add_library(beamcl_cli STATIC check_devices.cpp command_line.cpp interrupt.cpp launcher.cpp number_lists.cpp
                              report.cpp run_plugin.cpp terminal.cpp
                              serve/beamline_editor.cpp serve/page_server.cpp serve/run_view.cpp
                              shell/completion.cpp shell/config_file.cpp shell/usual_case.cpp)
target_include_directories(beamcl_cli SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
target_include_directories(beamcl_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(beamcl_cli PRIVATE ${HTTPLIB_CFLAGS_OTHER})
target_link_libraries(beamcl_cli PRIVATE ${HTTPLIB_LINK_LIBRARIES})

# The page is part of the program.
foreach(part page.html page.css page.js panel.js)
  string(REPLACE . _ name ${part})
  file(READ serve/page/${part} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS serve/page/${part})
endforeach()
configure_file(serve/page/page_parts.hpp.in apps/serve/page_parts.hpp @ONLY)
target_link_libraries(beamcl_cli PRIVATE beamcl_internals CLI11::CLI11 nlohmann_json::nlohmann_json)

# Only the programs use MPI: the libraries and the Python package never load it.
if(MPI_C_FOUND)
  add_library(beamcl_network OBJECT mpi_network.cpp)
  target_compile_definitions(beamcl_network PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(beamcl_network PUBLIC MPI::MPI_C)
else()
  add_library(beamcl_network OBJECT without_mpi.cpp)
endif()
target_link_libraries(beamcl_network PRIVATE beamcl_internals)

add_executable(beamcl_program beamcl.cpp)
set_target_properties(beamcl_program PROPERTIES OUTPUT_NAME beamcl)
add_executable(ptycho ptycho.cpp)
add_executable(gfresnel gfresnel.cpp)
foreach(program beamcl_program ptycho gfresnel)
  target_link_libraries(${program} PRIVATE beamcl_cli beamcl_network beamcl_internals)
  install(TARGETS ${program})
endforeach()

if(BEAMCL_BUILD_TESTS)
  add_executable(beamcl_without_mpi beamcl.cpp without_mpi.cpp)
  target_link_libraries(beamcl_without_mpi PRIVATE beamcl_cli beamcl_internals)
endif()
