set(package ${PROJECT_BINARY_DIR}/python/beamcl)
file(MAKE_DIRECTORY ${package})
set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/native_wrap.cpp)
# The stable ABI rules out SWIG's -builtin, so its classes are Python's, in _wrapped.py.
add_custom_command(
  OUTPUT ${wrapper} ${package}/_wrapped.py
  COMMAND ${SWIG_EXECUTABLE} -c++ -python -threads -interface _native -outdir ${package}
          -o ${wrapper} ${CMAKE_CURRENT_SOURCE_DIR}/native.i
  DEPENDS native.i native.hpp
  VERBATIM)
set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS "-O1;-w")

if(SKBUILD_SABI_COMPONENT)
  set(stable_abi USE_SABI 3.11)
endif()
Python3_add_library(beamcl_python MODULE ${stable_abi} WITH_SOABI
                    ${wrapper} buffers.cpp conversions.cpp device_arrays.cpp native.cpp)
target_include_directories(beamcl_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_include_directories(beamcl_python PRIVATE .)
target_link_libraries(beamcl_python PRIVATE beamcl_internals)
beamcl_export_only(beamcl_python ${CMAKE_CURRENT_SOURCE_DIR}/native.map)
set_target_properties(beamcl_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  install(TARGETS beamcl_python DESTINATION .)
  install(FILES ${package}/_wrapped.py DESTINATION .)
  install(FILES python/beamcl_programs.py DESTINATION ${SKBUILD_PLATLIB_DIR})
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python/beamcl
       python/beamcl/*.py python/beamcl/*.pyi python/beamcl/py.typed)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/python/beamcl/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()

set(BEAMCL_INSTALL_PYTHONDIR "" CACHE PATH "The site-packages to install the package in, if any")
if(BEAMCL_INSTALL_PYTHONDIR)
  file(RELATIVE_PATH to_lib ${BEAMCL_INSTALL_PYTHONDIR}/beamcl ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(beamcl_python PROPERTIES INSTALL_RPATH "$ORIGIN/${to_lib}")
  install(TARGETS beamcl_python DESTINATION ${BEAMCL_INSTALL_PYTHONDIR}/beamcl)
  install(FILES ${package}/_wrapped.py DESTINATION ${BEAMCL_INSTALL_PYTHONDIR}/beamcl)
  install(DIRECTORY python/beamcl DESTINATION ${BEAMCL_INSTALL_PYTHONDIR} PATTERN __pycache__ EXCLUDE)
endif()
