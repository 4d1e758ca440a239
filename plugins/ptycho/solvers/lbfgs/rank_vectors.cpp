#include "ptycho/solvers/lbfgs/rank_vectors.hpp"

#include <algorithm>

#include "base/elements.hpp"
#include "base/memory/large_vector.hpp"

namespace beamcl::ptycho {
namespace {

// Real and imaginary parts alternate.
void append_parts(const Array& complex, Numbers& parts) {
  const Array exact = as_type(complex, DType::complex128);
  const auto* first = static_cast<const double*>(exact.data());
  parts.insert(parts.end(), first, first + 2 * exact.size());
}

Array as_complex(const Numbers& parts) {
  Array array(DType::complex128, {parts.size() / 2});
  copy_rows(parts.data(), array, {0, array.size()});
  return array;
}

}  // namespace

RankVectors::RankVectors(const Problem& problem, std::vector<Box> boxes, std::size_t rank)
    : problem_(problem),
      boxes_(std::move(boxes)),
      rank_(rank),
      whole_(problem, problem.object_pixels()),
      ownership_(with_room_for<double>(2 * VectorLayout(problem, box_pixels()).size)) {
  ownership_.resize(2 * whole_.object_start, rank == 0 ? 1 : 0);
  ownership_.resize(2 * VectorLayout(problem, box_pixels()).size, 1);
  const Overlaps overlaps = overlaps_of(boxes_, rank, box()[1].count, 1);
  for (const auto& [values, holders] : overlaps.parts) {
    for (std::size_t i = values.first; i < values.end() && holders[0] != rank; ++i) {
      for (std::size_t slice = 0; slice < problem.options.slices; ++slice)
        std::fill_n(
            &ownership_[2 * (whole_.object_start + slice * box_pixels() + overlaps.pixels[i])], 2,
            0);
    }
  }
}

Array RankVectors::slices_in(const Array& whole) const {
  return rows_of(whole, {whole_.object_start, whole_.size - whole_.object_start})
      .reshaped({problem_.options.slices, problem_.object_rows, problem_.object_columns});
}

Numbers RankVectors::from_whole(const Array& whole) const {
  Numbers own = with_room_for<double>(ownership_.size());
  append_parts(rows_of(whole, {0, whole_.object_start}), own);
  for (std::size_t i = 0; i < problem_.options.slices; ++i)
    append_parts(cut_out(slice(slices_in(whole), i), box()), own);
  return own;
}

Array RankVectors::to_whole(const Numbers& own, const Array& slices, Communicator& ranks) const {
  const Array single = as_complex(own).converted(DType::complex64);
  Array whole(DType::complex64, {whole_.size});
  copy_rows(single.data(), whole, {0, whole_.object_start});
  for (std::size_t i = 0; i < problem_.options.slices; ++i) {
    const Array in_box = rows_of(single, {whole_.object_start + i * box_pixels(), box_pixels()});
    const Array image = assembled(ranks, boxes_, in_box.reshaped({box()[0].count, box()[1].count}),
                                  slice(slices, i));
    copy_rows(image.data(), whole, {whole_.object_start + i * image.size(), image.size()});
  }
  return whole;
}

Array RankVectors::whole_vector_of(const State& state) const {
  Numbers parts = with_room_for<double>(2 * whole_.size);
  append_parts(state.probe, parts);
  if (state.eigenprobes.size() > 0) append_parts(state.eigenprobes, parts);
  parts.resize(2 * whole_.background_start);
  for (std::size_t i = 0; i < parts.size() && !problem_.support.empty(); ++i)
    parts[i] *= problem_.support[i / 2 % problem_.frame_pixels()];
  for (const float counts : state.background) parts.push_back(std::sqrt(counts));
  parts.resize(2 * whole_.object_start);
  append_parts(state.object_as_slices(), parts);
  return as_complex(parts);
}

void RankVectors::copy_to_state(const Array& whole, State& state) const {
  state.probe = rows_of(whole, {0, whole_.eigenprobe_start}).reshaped(state.probe.shape());
  state.eigenprobes =
      rows_of(whole, {whole_.eigenprobe_start, whole_.background_start - whole_.eigenprobe_start})
          .reshaped({problem_.options.vary_probe, problem_.rows, problem_.columns});
  const float* roots = static_cast<const float*>(whole.data()) + 2 * whole_.background_start;
  for (std::size_t i = 0; i < state.background.size(); ++i)
    state.background[i] = roots[i] * roots[i];
  state.set_object_from_slices(slices_in(whole));
}

}  // namespace beamcl::ptycho
