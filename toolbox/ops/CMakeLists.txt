beamcl_add_layer(
  ops
  SOURCES distortion.cpp fft.cpp fft_clfft.cpp fft_vkfft.cpp frame_feed.cpp host_fft.cpp line_fft.cpp
          pixel_layout.cpp pixel_maps.cpp pixel_splitter.cpp rebin_gold.cpp rebin_kernels.cpp rebin_lane.cpp
          rebin_matrix.cpp rebin_runs.cpp rebinner.cpp reduce.cpp vector_fft.cpp
  KERNELS array_axis back_project bitshuffle_lz4 complex conjugate_gradients differences expansion
          gridding interpolate line line_fft line_transform_cpu line_transform_gpu line_transform_library
          nufft_axis nufft_direct partial_sums phase radon_rows radon_slices rebin rectangle_fft reduce
          small_dft spread toeplitz vector_fft vectors
  USES core)
# Gridding, and the transforms on it.
target_sources(
  beamcl_ops PRIVATE grid_points.cpp interpolator.cpp kaiser_bessel.cpp key_sort.cpp
                     line_transform.cpp nufft.cpp nufft_gold.cpp radon.cpp radon_fbp.cpp
                     radon_fourier.cpp radon_gold.cpp radon_rows.cpp spreader.cpp)
# Operators and solvers.
target_sources(beamcl_ops PRIVATE axis_transform.cpp lag_blocks.cpp linear_operator.cpp nufft_direct.cpp
                                  solvers.cpp solvers_gold.cpp toeplitz.cpp)
# Sums of waves.
target_sources(beamcl_ops PRIVATE expansion.cpp method_choice.cpp wave_sums.cpp)
target_include_directories(beamcl_ops SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR} ${CLFFT_INCLUDE_DIR})
target_link_libraries(beamcl_ops PRIVATE ${CMAKE_DL_LIBS})
# VkFFT only prints kernel source: optimising it costs minutes and gains nothing.
set_source_files_properties(fft_vkfft.cpp PROPERTIES COMPILE_OPTIONS "-O0;-w")
