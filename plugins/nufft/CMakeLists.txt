beamcl_add_layer(
  nufft
  SOURCES definition.cpp files.cpp problem.cpp transform.cpp
  USES core ops io)
