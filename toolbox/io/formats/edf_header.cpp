#include "io/formats/edf_header.hpp"

#include "base/elements.hpp"
#include "base/text.hpp"

namespace beamcl {

std::string edf_header(DType dtype, const Shape& shape, std::size_t index, const Settings& notes) {
  constexpr std::size_t block = 512;
  constexpr std::size_t most_standard_bytes = 320;
  std::string lines;
  for (const auto& [key, value] : notes) {
    std::string text = value_text(value);
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c == ';' || c == '{' || c == '}'; }, '_');
    lines += fmt::format("{} = {} ;\n", key, text);
  }
  const std::size_t size = round_up(most_standard_bytes + lines.size(), block);
  std::string header = fmt::format(
      "{{\nEDF_DataBlockID = {0}.Image.Psd ;\nEDF_BinarySize = {1} ;\nEDF_HeaderSize = {2} ;\n"
      "HeaderID = EH:{3:06}:000000:000000 ;\nImage = {3} ;\nByteOrder = LowByteFirst ;\n"
      "DataType = {4} ;\nDim_1 = {5} ;\nDim_2 = {6} ;\nSize = {1} ;\n{7}",
      index, element_count(shape) * element_bytes(dtype), size, index + 1,
      dtype == DType::uint8     ? "UnsignedByte"
      : dtype == DType::uint16  ? "UnsignedShort"
      : dtype == DType::float64 ? "DoubleValue"
                                : "FloatValue",
      shape.at(1), shape.at(0), lines);
  header.resize(size - 2, ' ');
  return header + "}\n";
}

}  // namespace beamcl
