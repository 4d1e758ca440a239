beamcl_add_layer(
  fft
  SOURCES axis_fft.cpp blocks.cpp definition.cpp gold.cpp matrix_product.cpp plans.cpp problem.cpp transform.cpp
  KERNELS fft_axis fft_matrix
  USES core ops io)
