file(READ ${KERNEL} text)
get_filename_component(name ${KERNEL} NAME_WE)
file(WRITE ${HEADER} "#pragma once
#include \"beamcl/bcl.h\"
namespace beamcl::kernels {
inline constexpr bcl_source ${name}{\"${KERNEL}\", R\"OpenCL(${text})OpenCL\"};
}
")
