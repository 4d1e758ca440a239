#include "ops/linalg/convert.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"
#include "device/program.hpp"
#include "device/transfer/frame_feed.hpp"
#include "kernels/ops/linalg/convert.cl.hpp"

namespace beamcl {
namespace {

std::string part_type(DType dtype) {
  if (dtype == DType::float64 || dtype == DType::complex128) return "double";
  return dtype == DType::complex64 ? "float" : opencl_type(dtype);
}

}  // namespace

void convert_rows(Device& device, const TypedRows& source, Range rows, const Buffer& target,
                  DType dtype, bool transposes) {
  const std::size_t row_bytes = source.columns * element_bytes(dtype);
  if (source.dtype == dtype && !transposes)
    return device.copy(source.buffer, rows.first * row_bytes, target, 0, rows.count * row_bytes);
  if (is_complex(source.dtype) && !is_complex(dtype))
    fail<DataError>("expected real numbers, found {}", dtype_name(source.dtype));
  const Defines defines{{"FROM", part_type(source.dtype)},
                        {"FROM_PARTS", macro(is_complex(source.dtype) ? 2 : 1)},
                        {"TO", part_type(dtype)},
                        {"TO_PARTS", macro(is_complex(dtype) ? 2 : 1)}};
  Program(device, defines, {kernels::convert})
      .kernel("convert_numbers")(
          Grid::covering(rows.count * source.columns, device.group_size(256)), source.buffer,
          target, rows.first, rows.count, source.columns, transposes);
}

}  // namespace beamcl
