beamcl_add_layer(
  radon
  SOURCES definition.cpp projection.cpp
  USES core ops io)
