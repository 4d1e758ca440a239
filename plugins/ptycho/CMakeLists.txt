beamcl_add_layer(
  ptycho
  SOURCES checkpoint.cpp corrections.cpp counts.cpp definition.cpp defocus.cpp gold.cpp history.cpp modes.cpp
          options.cpp problem.cpp reconstruction.cpp resolution.cpp simulate.cpp solver.cpp start.cpp
  KERNELS ptycho_columns ptycho_common ptycho_corrections ptycho_cpu ptycho_general ptycho_overlap
          ptycho_rows ptycho_shift ptycho_update
  USES core ops io)
# The devices.
target_sources(beamcl_ptycho PRIVATE correction_kernels.cpp cpu_kernels.cpp crew.cpp frame_kernels.cpp
                                     frame_store.cpp fused_kernels.cpp general_kernels.cpp probe_shifter.cpp
                                     regions.cpp segment.cpp shared_sums.cpp worker.cpp)
# The files.
target_sources(beamcl_ptycho PRIVATE detector_window.cpp frame_selection.cpp load.cpp load_options.cpp
                                     picture.cpp read_cxi.cpp read_positions.cpp read_ptyd.cpp
                                     result_file.cpp resume.cpp scan_file.cpp side_inputs.cpp stream.cpp)
