#include "base/parallel.hpp"
#include "fresnel1d/waves/waves.hpp"
#include "kernels/fresnel1d/beam_drift.cl.hpp"
#include "kernels/fresnel1d/beam_intensity.cl.hpp"
#include "ops/fft/line_transform.hpp"

namespace beamcl::fresnel1d {
namespace {

using Singles = std::vector<std::complex<float>>;

// As in kernels/fresnel1d/beam_drift.cl. Rows stay within what a GPU transforms in registers.
struct Folding {
  explicit Folding(std::size_t points)
      : points(points), folds(points > 1 << 21 ? 1024 : 256), columns(points / folds) {}

  Singles table(const std::function<Complex(std::size_t row, std::size_t column)>& value) const {
    Singles values(points);
    parallel_pieces(folds, 16, [&](Range rows) {
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t row = rows.first; row < rows.end(); ++row)
          values[row * columns + column] = value(row, column);
      }
    });
    return values;
  }

  std::size_t points;
  std::size_t folds;
  std::size_t columns;
};

// One device's fields.
struct DeviceFields {
  DeviceFields(Device& device, const Folding& folding, std::size_t capacity,
               const Singles& twist_table)
      : device(device),
        folding(folding),
        fields(device.allocate(capacity * folding.points * sizeof(cl_float2))),
        work(device.allocate(fields.bytes())),
        twists(device.allocate_copy(twist_table)),
        mask(device.allocate(twists.bytes())),
        response(device.allocate(twists.bytes())),
        intensity(device.allocate(folding.points / 2 * sizeof(float))),
        add_intensities(Program(device, {}, {kernels::beam_intensity}).kernel("add_intensities")) {
    using Kind = LineTransform::Kind;
    for (const auto& [name, kind] : {std::pair{"mask_columns", Kind::forward},
                                     {"drift_rows", Kind::filter},
                                     {"restore_columns", Kind::inverse}}) {
      const bool along_rows = kind == Kind::filter;
      const std::size_t length = along_rows ? folding.columns : folding.folds;
      passes.emplace_back(
          device, LineTransform::Design{
                      .name = name,
                      .kind = kind,
                      .length = length,
                      .most_lines = capacity * folding.points / length,
                      .ends = {kernels::beam_drift},
                      .defines = {{"PASS", macro(passes.size())}, {"FOLDS", macro(folding.folds)}},
                      .interleaved = !along_rows});
    }
  }

  void drift_into(const Buffer& target) {
    if (count == 0) return;
    passes[0](count * folding.columns, fields, work, mask, twists, folding.columns);
    passes[1](count * folding.folds, work, work, response, twists, folding.columns);
    passes[2](count * folding.columns, work, target, mask, twists, folding.columns);
    check(clFlush(device.queue()), "start a drift");
  }

  Device& device;
  Folding folding;
  Buffer fields;
  Buffer work;
  Buffer twists;
  Buffer mask;
  Buffer response;
  Buffer intensity;
  Kernel add_intensities;
  std::vector<LineTransform> passes;
  std::size_t count = 0;
};

class DeviceWaves : public Waves {
 public:
  DeviceWaves(const Devices& devices, std::size_t points, std::size_t most_fields)
      : folding_(points) {
    const std::size_t used = std::min(devices.size(), most_fields);
    each_ = ceil_div(most_fields, used);
    for (const auto& device : devices) {
      const std::size_t room = std::min<std::uint64_t>(
          {128 << 20, device->free_memory() / 4, device->info().max_allocation});
      each_ = std::clamp<std::size_t>(room / (points * sizeof(cl_float2)), 1, each_);
    }
    const Singles twists = folding_.table(
        [&](std::size_t row, std::size_t column) { return unit_root(row * column, points); });
    for (std::size_t i = 0; i < used; ++i)
      devices_.push_back(std::make_unique<DeviceFields>(*devices[i], folding_, each_, twists));
  }

  std::size_t capacity() const override { return each_ * devices_.size(); }

  void load(const std::vector<Numbers>& amplitudes) override {
    const std::size_t points = folding_.points;
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      const Range own = even_part(amplitudes.size(), devices_.size(), i);
      devices_[i]->count = own.count;
      Singles fields(own.count * points);
      parallel_each(own.count, [&](std::size_t field) {
        std::ranges::copy(amplitudes[own.first + field], &fields[field * points + points / 4]);
      });
      if (own.count > 0) devices_[i]->device.write(devices_[i]->fields, fields);
    }
  }

  void set_mask(const std::vector<Complex>& mask) override {
    Singles whole(folding_.points);
    std::ranges::copy(mask, &whole[folding_.points / 4]);
    for (const auto& fields : devices_) fields->device.write(fields->mask, whole);
  }

  void set_response(const std::vector<Complex>& response) override {
    const double scale = 1 / static_cast<double>(folding_.points);
    const Singles folded = folding_.table([&](std::size_t row, std::size_t column) {
      return scale * response[row + folding_.folds * column];
    });
    for (const auto& fields : devices_) fields->device.write(fields->response, folded);
  }

  void advance() override {
    for (const auto& fields : devices_) fields->drift_into(fields->fields);
    for (const auto& fields : devices_) fields->device.finish();
  }

  void add_intensity(bool advanced, double weight, Numbers& total) override {
    for (const auto& fields : devices_) {
      if (advanced) fields->drift_into(fields->work);
      fields->add_intensities(Grid::covering(total.size(), fields->device.group_size(256)),
                              advanced ? fields->work : fields->fields, fields->count,
                              folding_.points, fields->intensity);
    }
    std::vector<float> own(total.size());
    for (const auto& fields : devices_) {
      fields->device.read(fields->intensity, own);
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += weight * own[i];
    }
  }

 private:
  Folding folding_;
  std::size_t each_;
  std::vector<std::unique_ptr<DeviceFields>> devices_;
};

}  // namespace

std::unique_ptr<Waves> make_device_waves(const Devices& devices, std::size_t points,
                                         std::size_t most_fields) {
  return std::make_unique<DeviceWaves>(devices, points, most_fields);
}

}  // namespace beamcl::fresnel1d
