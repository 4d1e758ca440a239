// FFTs of many lines, fused with the code that reads and writes them: padding, cropping and
// scaling then cost no pass over memory.
//
// That code, the "ends", is OpenCL source that defines:
//   LINE_PARAMETERS, LINE_ARGUMENTS    its own kernel parameters, with and without their types
//   Ends find_ends(int line, LINE_PARAMETERS)
//   Pair load(Ends, int i)             for i below LENGTH
//   Pair filter(Ends, int k, Pair)     filters only: what becomes of frequency k, in FFT order
//   void store(Ends, int i, Pair)
//   LOADS_REPEAT_ELEMENTS              if load(i) reads what another element's store writes
// A line is loaded whole before any of it is stored. The parameters' names must not be those of
// the variables in kernels/line_transform_*.cl.
#pragma once

#include <optional>

#include "base/partition.hpp"
#include "device/program.hpp"
#include "ops/fft/fft.hpp"

namespace beamcl {

// The least length from `least` on that is a multiple of 4 with no prime factor above 5.
std::size_t smooth_length(std::size_t least);

class LineTransform {
 public:
  // Forward has the negative exponent. A filter goes forward and back. None is scaled.
  enum class Kind { forward, inverse, filter };

  struct Design {
    // An identifier, for profiles.
    std::string name;
    Kind kind;
    std::size_t length;
    std::size_t most_lines;
    std::vector<bcl_source> ends;
    Defines defines;
    // Whether neighbours in memory belong to neighbouring lines, as with columns.
    bool interleaved = false;
    DType dtype = DType::complex64;
  };

  // A length from `least` on that is quick on this device, for an array with so many axes.
  static std::size_t good_length(const Device& device, std::size_t least, std::size_t axes = 1,
                                 DType dtype = DType::complex64);

  LineTransform(Device& device, Design design);

  // Enqueues the transforms. The arguments are those of LINE_PARAMETERS.
  template <class... Arguments>
  void operator()(std::size_t lines, const Arguments&... arguments) {
    if (library_) return through_library(lines, arguments...);
    const std::size_t groups = ceil_div(lines, group_lines_);
    if (cpu_items_ > 0) {
      (*whole_)({{std::min(groups, cpu_items_), 1}, 1}, lines, table_, scratch_, arguments...);
    } else {
      (*whole_)({{groups, 1}, group_size_}, lines, table_, arguments...);
    }
  }

 private:
  bool plan_for_cpu();
  bool plan_for_gpu();
  void plan_with_library();
  Program build(Defines defines, std::vector<bcl_source> before, bcl_source engine) const;

  template <class... Arguments>
  void through_library(std::size_t lines, const Arguments&... arguments) {
    for (const Range part : pieces({0, lines}, group_lines_)) {
      const auto step = [&](std::optional<Kernel>& kernel) {
        (*kernel)(Grid::covering(part.count * design_.length, group_size_), part.first, part.count,
                  scratch_, arguments...);
      };
      step(load_);
      if (design_.kind != Kind::inverse) library_->transform(scratch_, Direction::forward);
      if (design_.kind == Kind::filter) step(filter_);
      if (design_.kind != Kind::forward) library_->transform(scratch_, Direction::inverse);
      step(store_);
    }
  }

  Device* device_;
  Design design_;
  std::size_t group_lines_ = 1;
  std::size_t group_size_ = 1;
  std::size_t cpu_items_ = 0;
  Buffer table_;
  Buffer scratch_;
  std::optional<Kernel> whole_;
  std::optional<Kernel> load_;
  std::optional<Kernel> filter_;
  std::optional<Kernel> store_;
  std::unique_ptr<FftPlan> library_;
};

}  // namespace beamcl
