set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/native_wrap.cpp)
add_custom_command(
  OUTPUT ${wrapper}
  COMMAND ${SWIG_EXECUTABLE} -c++ -python -builtin -threads -outdir ${CMAKE_CURRENT_BINARY_DIR}
          -o ${wrapper} ${CMAKE_CURRENT_SOURCE_DIR}/native.i
  DEPENDS native.i native.hpp
  VERBATIM)
set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS "-O1;-w")

set(package ${PROJECT_BINARY_DIR}/python/beamcl)
Python3_add_library(beamcl_python MODULE WITH_SOABI ${wrapper} buffers.cpp conversions.cpp native.cpp)
target_include_directories(beamcl_python PRIVATE .)
target_link_libraries(beamcl_python PRIVATE beamcl_internals)
beamcl_export_only(beamcl_python ${CMAKE_CURRENT_SOURCE_DIR}/native.map)
set_target_properties(beamcl_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  install(TARGETS beamcl_python DESTINATION .)
  install(FILES python/beamcl_programs.py DESTINATION ${SKBUILD_PLATLIB_DIR})
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python/beamcl
       python/beamcl/*.py python/beamcl/*.pyi python/beamcl/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/python/beamcl/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
