#include "tomo/views/normaliser.hpp"

#include "kernels/tomo/tomo_prepare.cl.hpp"

namespace beamcl::tomo {
namespace {

std::string kernel_type(DType dtype) {
  static const std::map<DType, std::string> names{
      {DType::uint8, "uchar"},  {DType::int8, "char"},   {DType::uint16, "ushort"},
      {DType::int16, "short"},  {DType::uint32, "uint"}, {DType::int32, "int"},
      {DType::float32, "float"}};
  return names.at(dtype);
}

}  // namespace

Normaliser::Normaliser(Device& device, DType raw, std::size_t rows, std::size_t columns)
    : device_(&device),
      rows_(rows),
      columns_(columns),
      group_size_(device.group_size(256)),
      calibration_(device.allocate(rows * columns * sizeof(DarkAndGain))),
      tallies_(device.allocate(3 * sizeof(cl_ulong))),
      program_(device,
               {{"RAW", kernel_type(raw)},
                {"LARGEST_VALUE", largest_value},
                {"LEAST_TRANSMISSION", least_transmission},
                {"FILL_REACH", macro(fill_reach)},
                {"ONE_SIDED_REACH", macro(one_sided_reach)}},
               {kernels::tomo_prepare}) {}

void Normaliser::start(const CalibratedViews& views, bool are_intensities) {
  are_intensities_ = are_intensities;
  const std::size_t bytes = rows_ * columns_ * sizeof(DarkAndGain);
  if (calibration_.bytes() < views.groups.size() * bytes)
    calibration_ = device_->allocate(views.groups.size() * bytes);
  for (std::size_t i = 0; i < views.groups.size(); ++i)
    device_->write_bytes(calibration_, std::as_bytes(std::span(views.groups[i])), i * bytes);
  places_ = views.places.empty() ? Buffer() : device_->allocate_copy(views.places);
  device_->zero(tallies_);
}

void Normaliser::to_images(const Buffer& raw, std::size_t first_raw, Range views,
                           const Buffer& images) {
  normalise_(Grid::covering(rows_ * columns_, group_size_, views.count), raw, first_raw,
             calibration_, rows_ * columns_, places_, views.first, 0, views.count, rows_, columns_,
             false, are_intensities_, images, tallies_);
}

void Normaliser::to_sinograms(const Buffer& raw, std::size_t views, Range rows,
                              const Buffer& sinograms) {
  normalise_(Grid::covering(views * columns_, group_size_, rows.count), raw, 0, calibration_,
             rows_ * columns_, places_, 0, rows.first, views, rows.count, columns_, true,
             are_intensities_, sinograms, tallies_);
}

void Normaliser::take_logarithm(const Buffer& sinograms, std::size_t views, std::size_t slices) {
  take_logarithm_(Grid::covering(ceil_div(views * columns_, 8), group_size_, slices), sinograms,
                  views * columns_, tallies_);
}

void Normaliser::add_tallies(Tallies& total) {
  std::vector<cl_uint> words(6);
  device_->read(tallies_, words);
  const auto count = [&](std::size_t i) {
    return words[2 * i] + (std::uint64_t{words[2 * i + 1]} << 32);
  };
  total += {count(0), count(1), count(2)};
}

}  // namespace beamcl::tomo
