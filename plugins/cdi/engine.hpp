// A batch of starts, on a device or as gold code. With x a state, y is x with the measured moduli,
// and P keeps what the support and positivity allow.
#pragma once

#include "cdi/problem.hpp"
#include "plugin/definition.hpp"

namespace beamcl::cdi {

struct Step {
  // What is noted in each pixel: nothing, |y|, or |y - P y|^2.
  enum class Note { nothing, modulus, misfit };

  Update update;
  double relaxation;
  bool positive;
  Note note;
};

// Calls that return nothing may only enqueue.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::size_t capacity() const = 0;
  // Stacks of complex64 and uint8, of no more than the capacity.
  virtual void load(const std::vector<float>& amplitudes, const Array& states,
                    const Array& supports) = 0;
  virtual void step(const Step& step) = 0;
  // After a step that noted the modulus.
  virtual void shrink_wrap(double sigma, double threshold) = 0;
  // After one that noted the misfit: its sum for each start.
  virtual Numbers misfits() = 0;
  // These fill stacks like those of load().
  virtual void read_states(Array states) = 0;
  virtual void read_supports(Array supports) = 0;
};

std::unique_ptr<Engine> make_gold_engine(const Shape& shape);
std::unique_ptr<Engine> make_device_engine(Device& device, const Shape& shape, std::size_t starts);

std::unique_ptr<Computation> make_retrieval(const Devices& devices, Problem problem, const Log& log,
                                            PluginCache& cache);

// The Gaussian is cut at 3 sigma, and wraps no more than once.
inline std::size_t blur_radius(double sigma, std::size_t length) {
  return std::min(static_cast<std::size_t>(std::ceil(3 * sigma)), (length - 1) / 2);
}

}  // namespace beamcl::cdi
