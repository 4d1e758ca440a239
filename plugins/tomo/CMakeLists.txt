beamcl_add_layer(
  tomo
  SOURCES centre.cpp definition.cpp device_engine.cpp gold_engine.cpp load.cpp normaliser.cpp
          options.cpp phase.cpp phase_device.cpp phase_gold.cpp problem.cpp read_folder.cpp
          read_hdf5.cpp reconstruction.cpp rings_gold.cpp scan.cpp share.cpp stream.cpp stripes.cpp
          stripes_device.cpp total_variation.cpp view_weights.cpp wavelet_device.cpp
  KERNELS tomo_columns tomo_phase tomo_phase_lines tomo_prepare tomo_stripes tomo_wavelet
  USES core ops io)
