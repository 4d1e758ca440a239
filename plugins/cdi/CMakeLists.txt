beamcl_add_layer(
  cdi
  SOURCES average.cpp definition.cpp device_engine.cpp gold_engine.cpp load.cpp problem.cpp
          result_file.cpp retrieval.cpp
  KERNELS cdi_lines cdi_support
  USES core ops io)
