beamcl_add_layer(
  propagate1d
  SOURCES definition.cpp direct_sum.cpp fast_sum.cpp problem.cpp propagation.cpp
  KERNELS propagate1d
  USES core ops io)
