beamcl_add_layer(
  io
  SOURCES array_file.cpp canvas.cpp figure.cpp hdf5_handle.cpp hdf5_reader.cpp hdf5_writer.cpp
          nexus.cpp npy.cpp output_file.cpp
  USES core)
target_include_directories(beamcl_io SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(beamcl_io PRIVATE HDF5::HDF5 PNG::PNG)
