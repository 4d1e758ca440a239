beamcl_add_layer(
  fresnel2d
  SOURCES definition.cpp direct_sum.cpp fast_sum.cpp files.cpp gold.cpp problem.cpp propagation.cpp
          rays.cpp
  KERNELS fresnel_fast fresnel_pairs fresnel_rays fresnel_separable fresnel_tiles
  USES core ops io)
