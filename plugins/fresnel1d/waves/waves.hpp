// A batch of coherent fields on the grid. Amplitudes, masks and intensities cover its middle half.
#pragma once

#include "device/device.hpp"
#include "fresnel1d/waves/optics.hpp"

namespace beamcl::fresnel1d {

class Waves {
 public:
  virtual ~Waves() = default;

  // The most fields at once.
  virtual std::size_t capacity() const = 0;
  virtual void load(const std::vector<Numbers>& amplitudes) = 0;
  virtual void set_mask(const std::vector<Complex>& mask) = 0;
  virtual void set_response(const std::vector<Complex>& response) = 0;
  // Takes the fields through the mask and then the drift.
  virtual void advance() = 0;
  // Adds their intensity, as they are or as they would be after advance().
  virtual void add_intensity(bool advanced, double weight, Numbers& total) = 0;
};

std::unique_ptr<Waves> make_gold_waves(std::size_t points);
// The devices share the fields.
std::unique_ptr<Waves> make_device_waves(const Devices& devices, std::size_t points,
                                         std::size_t most_fields);

}  // namespace beamcl::fresnel1d
