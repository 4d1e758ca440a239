beamcl_add_layer(
  undistort
  SOURCES correction.cpp definition.cpp stream.cpp
  USES core ops io)
