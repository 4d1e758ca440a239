beamcl_add_layer(
  extension
  SOURCES compute_device.cpp loader.cpp plain_files.cpp
  USES core io)
target_link_libraries(beamcl_extension PRIVATE ${CMAKE_DL_LIBS})
