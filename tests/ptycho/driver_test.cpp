// The driver and the frame store serve a solver that they know nothing of.
#include "ptycho/data/frame_store.hpp"
#include "ptycho/driver/solver_run.hpp"
#include "tests/ptycho/samples.hpp"

namespace beamcl::test {
namespace {

using ptycho::Problem;
using ptycho::State;

// Its misfit is a quarter of the last one, which it can know only from its own state.
class Quartering final : public ptycho::Solver, public ptycho::Solvers {
 public:
  void load(const ptycho::Counts&, const ptycho::Summary& summary, const State& state,
            std::size_t) override {
    frames_ = summary.frame_totals.size();
    object_shape_ = state.object.shape();
    misfit_ = state.of_solver.empty() ? 1 : state.of_solver.at("last_misfit").values<double>()[0];
  }
  bool iterate(std::size_t, Communicator&) override {
    misfit_ /= 4;
    return true;
  }
  void measure(bool, Communicator&) override {}
  ptycho::FrameFits frame_fits(Communicator&) override {
    return {Numbers(frames_), Numbers(frames_)};
  }
  std::vector<double> take_misfits() override { return {misfit_}; }
  Array coverage(Communicator&) override { return {DType::float32, object_shape_}; }
  void save(Communicator&, State&) override {}
  Arrays own_state(Communicator&) override {
    return {{"last_misfit", to_array<double>({misfit_}, {})},
            {"odd", Array(DType::uint16, {1, 3, 1, 1, 5})}};
  }
  std::size_t size() const override { return 1; }
  Solver& at(std::size_t) override { return *this; }

 private:
  std::size_t frames_ = 0;
  Shape object_shape_;
  double misfit_ = 1;
};

Result run_quartering(const Sample& sample) {
  static const ptycho::SolverEntry entry{
      .make = [](const Problem&, const Devices&) -> std::unique_ptr<ptycho::Solvers> {
        return std::make_unique<Quartering>();
      },
      .can_go_on = [](const Problem&,
                      const Arrays& saved) { return saved.contains("last_misfit"); }};
  const Devices none;
  return make_solver_run(Problem(sample.settings, sample.inputs, {}), none, entry)
      ->execute({pick(sample.inputs, {"frames"})}, {[](const Progress&) { return true; }});
}

TEST(PtychoDriver, SavesASolversOwnArraysByName) {
  Sample sample = odd_sample();
  sample.settings = {{"algorithm", "admm"}, {"iterations", 3}, {"keep_state", true}};
  const Result first = run_quartering(sample);
  const Array& state = sample.inputs["state"] = first.arrays.at("state");
  EXPECT_EQ(State::from(state).of_solver.at("odd").shape(), (Shape{1, 3, 1, 1, 5}));
  EXPECT_ERROR(State::from(rows_of(state, {0, state.size() - 9})), DataError, "cut short");
  sample.settings["iterations"] = 5;
  EXPECT_DOUBLE_EQ(figure(run_quartering(sample), "residual"), figure(first, "residual") / 4);

  // Another solver starts from the object and the probe.
  const Result by_admm = reconstruct(sample, "reference");
  EXPECT_EQ(figure(by_admm, "iterations"), 5);
  EXPECT_FALSE(State::from(by_admm.arrays.at("state")).of_solver.contains("odd"));
}

TEST(PtychoFrameStore, HoldsCountsAloneAndStreamsThem) {
  const Sample sample = odd_sample();
  const Problem problem(sample.settings, sample.inputs, {});
  ptycho::Layout layout{.pitch = problem.columns,
                        .object_pitch = problem.object_columns,
                        .tile_rows = 64,
                        .tile_columns = 64};
  for (std::uint32_t pixel = 0; pixel < problem.frame_pixels(); ++pixel)
    layout.pixel_in_slot.push_back(pixel);
  const Array frames = sample.inputs.at("frames").converted(DType::uint16);
  for (const double room : {1.2, 0.5}) {
    const auto device = open_device(
        {.device_memory = static_cast<std::uint64_t>(room * static_cast<double>(frames.bytes()))});
    ptycho::FrameStore store(*device, problem, layout);
    store.allocate(problem.frames);
    EXPECT_EQ(store.resident_frames() == problem.frames, room > 1);
    store.load_counts({problem, frames}, problem.held);
    for (const ptycho::Segment& segment : store.segments()) {
      const Array expected = rows_of(frames, segment.frames);
      store.visit(segment, {.reads_counts = true}, [&] {
        EXPECT_EQ(relative_error(device->read(*segment.measured, DType::uint16, expected.shape()),
                                 expected),
                  0);
      });
    }
  }
}

}  // namespace

}  // namespace beamcl::test
