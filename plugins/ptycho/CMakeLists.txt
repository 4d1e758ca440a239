beamcl_add_layer(
  ptycho
  SOURCES counts.cpp cpu_kernels.cpp definition.cpp frame_kernels.cpp frame_selection.cpp fused_kernels.cpp
          general_kernels.cpp gold.cpp history.cpp load.cpp picture.cpp problem.cpp read_cxi.cpp
          read_ptyd.cpp result_file.cpp scan_file.cpp simulate.cpp solver.cpp start.cpp worker.cpp
  KERNELS ptycho_columns ptycho_common ptycho_cpu ptycho_general ptycho_overlap ptycho_rows
          ptycho_update
  USES core ops io)
