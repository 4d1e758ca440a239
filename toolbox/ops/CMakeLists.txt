beamcl_add_layer(
  ops
  SOURCES distortion.cpp fft.cpp fft_clfft.cpp fft_vkfft.cpp frame_feed.cpp host_fft.cpp line_fft.cpp
          pixel_layout.cpp pixel_maps.cpp pixel_splitter.cpp rebin_gold.cpp rebin_kernels.cpp rebin_lane.cpp
          rebin_matrix.cpp rebin_runs.cpp rebinner.cpp reduce.cpp vector_fft.cpp
  KERNELS bitshuffle_lz4 complex line_fft rebin reduce small_dft vector_fft
  USES core)
target_include_directories(beamcl_ops SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR} ${CLFFT_INCLUDE_DIR})
target_link_libraries(beamcl_ops PRIVATE ${CLFFT_LIBRARY})
# VkFFT only prints kernel source: optimising it costs minutes and gains nothing.
set_source_files_properties(fft_vkfft.cpp PROPERTIES COMPILE_OPTIONS "-O0;-w")
