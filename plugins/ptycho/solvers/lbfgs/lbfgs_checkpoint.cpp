// All that L-BFGS needs to go on exactly.
#include <algorithm>

#include "base/elements.hpp"
#include "ptycho/solvers/lbfgs/lbfgs_rank.hpp"
#include "ptycho/solvers/lbfgs/lbfgs_solver.hpp"

namespace beamcl::ptycho {
namespace {

constexpr std::size_t course_numbers = 8;
constexpr std::size_t wider_numbers = 3;

// The trial's vectors are made anew in each step, and the ownership depends on the ranks.
std::vector<int> lasting_vectors(std::size_t count) {
  std::vector<int> lasting{vectors::accepted, vectors::accepted_gradient, vectors::scales};
  for (std::size_t vector = vectors::first_pair; vector < count; ++vector)
    lasting.push_back(static_cast<int>(vector));
  return lasting;
}

// The settings that give the memory its meaning.
Numbers model_of(const Options& options) {
  Numbers model = options.amplitude_range;
  for (const int choice : {int{options.fix_probe}, int{options.subpixel}, int{options.background},
                           int{options.refine_positions}, static_cast<int>(options.likelihood),
                           static_cast<int>(options.gains), static_cast<int>(options.max_shift)})
    model.push_back(choice);
  if (!options.needs_whole_model()) return model;
  for (const std::size_t count : {options.slices, options.vary_probe, options.fly_scan})
    model.push_back(static_cast<double>(count));
  model.insert(model.end(), {options.slice_spacing.value_or(0), options.depth_smoothing,
                             options.refine_tilt ? 1.0 : 0.0, options.refine_spacing ? 1.0 : 0.0,
                             options.fly_exposure, options.detector_blur});
  model.insert(model.end(), options.tilt.begin(), options.tilt.end());
  return model;
}

Array as_list(const Numbers& numbers) {
  return to_array(numbers, {numbers.size()});
}

}  // namespace

bool has_lbfgs_memory(const Problem& problem, const Arrays& of_solver) {
  const auto has = [&](const std::string& name, const Shape& last) {
    const auto found = of_solver.find("lbfgs_" + name);
    if (found == of_solver.end()) return false;
    const Shape& shape = found->second.shape();
    return last.empty() ||
           (shape.size() == 2 && std::equal(last.rbegin(), last.rend(), shape.rbegin()));
  };
  return has("vectors", {VectorLayout(problem, problem.object_pixels()).size}) &&
         has("frame_parts", {FrameUnknowns(problem).size()}) &&
         has("corners", {problem.frames, 2}) && has("course", {}) && has("optimiser", {}) &&
         has("position_curvatures", {}) && has("model", {}) &&
         to_vector<double>(of_solver.at("lbfgs_model")) == model_of(problem.options);
}

Arrays LbfgsRank::own_state(Communicator& ranks) {
  const std::vector<int> lasting = lasting_vectors(optimiser_.vector_count());
  const Array no_object(DType::complex64,
                        {options_.slices, problem_.object_rows, problem_.object_columns});
  const std::size_t kept = ranks.rank() == 0 ? lasting.size() : 0;
  Array wholes(DType::complex64, {kept, VectorLayout(problem_, problem_.object_pixels()).size});
  Numbers frame_parts;
  for (std::size_t i = 0; i < lasting.size(); ++i) {
    const Array whole = own_.to_whole(engine_->read(lasting[i]), no_object, ranks);
    if (i < kept) copy_rows(whole.data(), wholes, {i, 1});
    std::ranges::copy(optimiser_.frame_part(lasting[i]), std::back_inserter(frame_parts));
  }
  if (ranks.rank() != 0) return {};
  Numbers course{static_cast<double>(course_.steps), course_.misfit};
  for (const bool flag : {course_.is_poisson, course_.fits_gains, course_.has_fractions,
                          course_.frees_scale, course_.has_converged, starts_flat_})
    course.push_back(flag ? 1 : 0);
  course.insert(course.end(), course_.losses.begin(), course_.losses.end());
  Numbers wider{objective_.depth_weight, course_.varies_probe ? 1.0 : 0.0,
                objective_.pointing_weight};
  wider.insert(wider.end(), wider_curvatures_.begin(), wider_curvatures_.end());
  return {{"lbfgs_vectors", wholes},
          {"lbfgs_whole_model", as_list(wider)},
          {"lbfgs_frame_parts", to_array(frame_parts, {lasting.size(), frames_.size()})},
          {"lbfgs_corners", as_array(objective_.corners())},
          {"lbfgs_course", as_list(course)},
          {"lbfgs_optimiser", as_list(optimiser_.numbers())},
          {"lbfgs_position_curvatures", as_list(position_curvatures_)},
          {"lbfgs_model", as_list(model_of(options_))}};
}

bool LbfgsRank::restore(const Arrays& saved) {
  if (!has_lbfgs_memory(problem_, saved)) return false;
  const auto list = [&](const std::string& name) {
    return to_vector<double>(saved.at("lbfgs_" + name));
  };
  const std::vector<int> lasting = lasting_vectors(optimiser_.vector_count());
  const Array &wholes = saved.at("lbfgs_vectors"), &frame_parts = saved.at("lbfgs_frame_parts");
  const Numbers course = list("course"), curvatures = list("position_curvatures");
  // Checkpoints of thin models need not have this.
  const Numbers wider = saved.contains("lbfgs_whole_model")
                            ? list("whole_model")
                            : Numbers(wider_numbers + wider_curvatures_.size());
  const std::vector<RowColumn> corners = as_pairs(saved.at("lbfgs_corners"));
  const auto is_near_given = [&](const RowColumn& corner, const RowColumn& given) {
    return std::max(std::abs(corner[0] - std::round(given[0])),
                    std::abs(corner[1] - std::round(given[1]))) <= problem_.window_margin();
  };
  // A device with another memory may keep another number of pairs.
  if (wholes.shape()[0] != lasting.size() || frame_parts.shape()[0] != lasting.size() ||
      course.size() < course_numbers || list("optimiser").size() != optimiser_.numbers().size() ||
      wider.size() != wider_numbers + wider_curvatures_.size() ||
      curvatures.size() % problem_.frames != 0 ||
      !std::ranges::equal(corners, problem_.positions, is_near_given))
    return false;
  for (std::size_t i = 0; i < lasting.size(); ++i) {
    engine_->write(lasting[i], own_.from_whole(slice(wholes, i)));
    optimiser_.frame_part(lasting[i]) = to_vector<double>(slice(frame_parts, i));
  }
  frames_.limit(accepted());
  optimiser_.restore(list("optimiser"));
  course_ = {.steps = static_cast<std::size_t>(std::clamp(course[0], 0.0, 1e15)),
             .is_poisson = course[2] != 0,
             .fits_gains = course[3] != 0,
             .has_fractions = course[4] != 0 && problem_.may_use_fractions(),
             .frees_scale = course[5] != 0,
             .varies_probe = wider[1] != 0,
             .has_converged = course[6] != 0,
             .misfit = course[1],
             .losses = {course.begin() + course_numbers, course.end()}};
  starts_flat_ = course[7] != 0;
  position_curvatures_ = curvatures;
  objective_.depth_weight = wider[0];
  objective_.pointing_weight = wider[2];
  wider_curvatures_.assign(wider.begin() + wider_numbers, wider.end());
  objective_.place(corners);
  scale_frames();
  return true;
}

}  // namespace beamcl::ptycho
