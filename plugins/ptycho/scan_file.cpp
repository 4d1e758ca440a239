#include "scan_file.hpp"

#include "elements.hpp"

namespace beamcl::ptycho {

Array mask_where(const Array& array, const std::function<bool(double)>& is_bad) {
  const auto values = to_vector<double>(array);
  Array mask(DType::uint8, array.shape());
  std::transform(values.begin(), values.end(), mask.values<std::uint8_t>().begin(), is_bad);
  return mask;
}

}  // namespace beamcl::ptycho
