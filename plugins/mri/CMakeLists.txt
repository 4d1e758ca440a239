beamcl_add_layer(
  mri
  SOURCES definition.cpp density.cpp device_engine.cpp files.cpp gold_engine.cpp problem.cpp
          reconstruction.cpp
  KERNELS mri
  USES core ops io)
