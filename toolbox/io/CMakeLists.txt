beamcl_add_layer(
  io
  SOURCES array_file.cpp canvas.cpp figure.cpp hdf5_handle.cpp hdf5_reader.cpp hdf5_writer.cpp
          job_files.cpp nexus.cpp npy.cpp output_file.cpp poni.cpp series_arrays.cpp single_result.cpp
          spline_file.cpp stack_file.cpp text_file.cpp length_units.cpp number_table.cpp ray_file.cpp
          cfl.cpp
  USES core)
# Images and stacks of frames.
target_sources(
  beamcl_io PRIVATE bitshuffle.cpp bitshuffle_filter.cpp cbf.cpp edf.cpp fit2d_mask.cpp frame_writer.cpp
                    hdf5_frames.cpp hdf5_search.cpp hdf5_virtual.cpp image_folder.cpp
                    image_formats.cpp image_series.cpp image_stack.cpp input_file.cpp md5.cpp
                    edf_header.cpp frame_spool.cpp tiff.cpp hdf5_box_reader.cpp)
target_include_directories(beamcl_io SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${LZ4_INCLUDE_DIR}
                                                    ${ZSTD_INCLUDE_DIR})
target_link_libraries(
  beamcl_io PUBLIC HDF5::HDF5
  PRIVATE PNG::PNG TIFF::TIFF ZLIB::ZLIB ${LZ4_LIBRARY} ${ZSTD_LIBRARY} ${MD_LIBRARY} resolv nlohmann_json::nlohmann_json)
