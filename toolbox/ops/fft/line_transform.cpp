#include "ops/fft/line_transform.hpp"

#include <bit>

#include "base/elements.hpp"
#include "kernels/ops/complex.cl.hpp"
#include "kernels/ops/fft/line_transform_cpu.cl.hpp"
#include "kernels/ops/fft/line_transform_gpu.cl.hpp"
#include "kernels/ops/fft/line_transform_library.cl.hpp"
#include "kernels/ops/fft/small_dft.cl.hpp"
#include "kernels/ops/fft/vector_fft.cl.hpp"
#include "ops/fft/line_fft.hpp"
#include "ops/fft/vector_fft.hpp"

namespace beamcl {
namespace {

constexpr std::size_t longest_vector_line = 16384;
// The vector FFT takes p^2 steps for a prime factor p.
constexpr std::size_t largest_vector_prime = 127;
constexpr std::size_t library_scratch_bytes = 64 << 20;

bool has_factors_up_to(std::size_t length, std::size_t largest) {
  for (std::size_t factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

bool fits(const Device& device, const LineFft& fft, std::size_t lines, DType dtype) {
  return lines * fft.lanes() <= device.info().max_group_size &&
         lines * fft.local_bytes(dtype) / (fft.can_split() ? 2 : 1) < device.info().local_memory;
}

std::optional<LineFft> register_fft(const Device& device, std::size_t length, DType dtype,
                                    bool interleaved = false) {
  if (device.form() != KernelForm::gpu) return std::nullopt;
  const bool is_single = dtype == DType::complex64;
  // Columns gain more from one exchange less than they lose to the registers.
  auto fft = LineFft::of_length(length, interleaved && is_single ? 32 : 16);
  if (!fft && is_single) fft = LineFft::of_length(length, 32);
  if (!fft && is_single && length > 32) fft = LineFft::as_rectangle(length);
  return fft && fits(device, *fft, 1, dtype) ? fft : std::nullopt;
}

}  // namespace

std::size_t smooth_length(std::size_t least) {
  std::size_t length = round_up(std::max<std::size_t>(least, 1), 4);
  while (!has_factors_up_to(length, 5)) length += 4;
  return length;
}

std::size_t LineTransform::good_length(const Device& device, std::size_t least, std::size_t axes,
                                       DType dtype) {
  const std::size_t power = std::bit_ceil(least);
  // In three dimensions or double precision, spare cells soon cost more than a slower transform.
  const bool is_wasteful = dtype != DType::complex64 || (axes == 3 && 2 * power > 3 * least);
  return !is_wasteful && register_fft(device, power, dtype) ? power : smooth_length(least);
}

LineTransform::LineTransform(Device& device, Design design)
    : device_(&device), design_(std::move(design)) {
  if (!plan_for_cpu() && !plan_for_gpu()) plan_with_library();
}

Program LineTransform::build(Defines defines, std::vector<bcl_source> before,
                             bcl_source engine) const {
  defines.merge(Defines{{"TRANSFORM", design_.name},
                        {"LENGTH", macro(design_.length)},
                        {"INVERSE", design_.kind == Kind::inverse},
                        {"FILTER", design_.kind == Kind::filter},
                        {"INTERLEAVED", design_.interleaved},
                        {"DOUBLE", design_.dtype == DType::complex128}});
  defines.merge(Defines(design_.defines));
  before.insert(before.begin(), kernels::complex);
  before.insert(before.end(), design_.ends.begin(), design_.ends.end());
  before.push_back(engine);
  return {*device_, defines, before};
}

bool LineTransform::plan_for_cpu() {
  const std::size_t length = design_.length;
  if (!device_->is_cpu() || length > longest_vector_line ||
      !has_factors_up_to(length, largest_vector_prime)) {
    return false;
  }
  const VectorFft fft(length);
  const std::string transforms = fft.source("lines");
  whole_ = build({{"VECTORISED", true}},
                 {kernels::small_dft, kernels::vector_fft, {"transforms", transforms.c_str()}},
                 kernels::line_transform_cpu)
               .kernel(design_.name);
  std::vector<cl_int> positions(length);
  for (std::size_t i = 0; i < length; ++i) positions[fft.frequency_at(i)] = static_cast<cl_int>(i);
  table_ = device_->allocate_copy(positions);
  group_lines_ = VectorFft::lanes;
  cpu_items_ = std::clamp<std::size_t>(ceil_div(design_.most_lines, group_lines_), 1,
                                       2 * device_->info().compute_units);
  scratch_ = device_->allocate(cpu_items_ * group_lines_ * length * element_bytes(design_.dtype));
  return true;
}

bool LineTransform::plan_for_gpu() {
  const auto fft = register_fft(*device_, design_.length, design_.dtype, design_.interleaved);
  if (!fft) return false;
  // Columns go several to a group, so that accesses fill more of each cache line.
  const std::size_t items = design_.interleaved ? 512 : 64;
  std::size_t lines = std::max<std::size_t>(device_->group_size(items) / fft->lanes(), 1);
  if (design_.interleaved) lines = std::bit_floor(std::min<std::size_t>(lines, 16));
  for (; lines > 0; lines /= 2) {
    const std::size_t bytes = lines * fft->local_bytes(design_.dtype);
    if (!fits(*device_, *fft, lines, design_.dtype)) continue;
    Defines defines = fft->defines();
    defines["GROUP_LINES"] = macro(lines);
    defines["SPLIT_EXCHANGE"] = bytes >= device_->info().local_memory;
    whole_ = build(defines, fft->sources(), kernels::line_transform_gpu).kernel(design_.name);
    group_lines_ = lines;
    group_size_ = lines * fft->lanes();
    if (whole_->max_group_size() < group_size_ && !understates_group_sizes(device_->info()))
      continue;
    table_ = device_->allocate_copy(fft->twiddles(design_.dtype));
    return true;
  }
  return false;
}

void LineTransform::plan_with_library() {
  const std::size_t line_bytes = design_.length * element_bytes(design_.dtype);
  const std::size_t room =
      std::min<std::uint64_t>(library_scratch_bytes, device_->free_memory() / 8);
  const std::size_t most = std::max<std::size_t>(room / line_bytes, 1);
  group_lines_ = ceil_div(design_.most_lines, ceil_div(design_.most_lines, most));
  group_size_ = device_->group_size(256);
  scratch_ = device_->allocate(group_lines_ * line_bytes);
  device_->zero(scratch_);
  const Program program = build({}, {}, kernels::line_transform_library);
  load_ = program.kernel("load_lines");
  if (design_.kind == Kind::filter) filter_ = program.kernel("filter_lines");
  store_ = program.kernel("store_lines");
  library_ = plan_fft(*device_, {{design_.length}, group_lines_, design_.dtype}, FftLibrary::vkfft);
}

}  // namespace beamcl
