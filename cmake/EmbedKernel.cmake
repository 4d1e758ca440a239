file(READ ${SOURCE} text)
file(WRITE ${HEADER} "#pragma once
#include \"beamcl/bcl.h\"
namespace beamcl::kernels {
inline constexpr bcl_source ${NAME}{\"kernels/${NAME}.cl\", R\"OpenCL(${text})OpenCL\"};
}
")
