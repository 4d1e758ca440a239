beamcl_add_layer(
  fresnel2d
  SOURCES definition.cpp direct_sum.cpp fast_sum.cpp files.cpp gold.cpp problem.cpp propagation.cpp
  KERNELS fresnel_direct fresnel_fast fresnel_rays
  USES core ops io)
