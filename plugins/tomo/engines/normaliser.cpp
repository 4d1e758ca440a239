#include "tomo/engines/normaliser.hpp"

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
      tallies_(device.allocate(2 * sizeof(cl_ulong))),
      program_(device,
               {{"RAW", kernel_type(raw)},
                {"LARGEST_VALUE", largest_value},
                {"LEAST_TRANSMISSION", least_transmission}},
               {kernels::tomo_prepare}) {}

void Normaliser::start(const Calibration& calibration) {
  device_->write(calibration_, calibration);
  device_->zero(tallies_);
}

void Normaliser::to_images(const Buffer& raw, Range frames, const Buffer& images) {
  normalise_(Grid::covering(rows_ * columns_, group_size_, frames.count), raw, frames.first,
             calibration_, 0, frames.count, rows_, columns_, false, 1.0, images, tallies_);
}

void Normaliser::to_sinograms(const Buffer& raw, std::size_t views, Range rows, double neutral,
                              const Buffer& sinograms) {
  normalise_(Grid::covering(views * columns_, group_size_, rows.count), raw, 0, calibration_,
             rows.first, views, rows.count, columns_, true, neutral, sinograms, tallies_);
}

void Normaliser::take_logarithm(const Buffer& sinograms, std::size_t views, std::size_t slices) {
  take_logarithm_(Grid::covering(ceil_div(views * columns_, 8), group_size_, slices), sinograms,
                  views * columns_, tallies_);
}

void Normaliser::add_tallies(Tallies& total) {
  std::vector<cl_uint> words(4);
  device_->read(tallies_, words);
  total.unknown += words[0] + (std::uint64_t{words[1]} << 32);
  total.opaque += words[2] + (std::uint64_t{words[3]} << 32);
}

}  // namespace beamcl::tomo
