#include "ptycho/files/load.hpp"

#include "base/cached.hpp"
#include "base/elements.hpp"
#include "io/formats/image_formats.hpp"
#include "ptycho/files/geometry.hpp"
#include "ptycho/files/peer_start.hpp"
#include "ptycho/files/side_inputs.hpp"

namespace beamcl::ptycho {
namespace {

Array mask_among(const Arrays& inputs) {
  return inputs.contains("mask") ? inputs.at("mask") : Array();
}

// Empty for a folder, or for another format.
std::optional<Hdf5File> as_hdf5(const Location& location, bool is_growing) {
  std::error_code ignored;
  if (std::filesystem::is_directory(location.file, ignored) ||
      image_format(InputFile(location.file)) != ImageFormat::hdf5)
    return std::nullopt;
  return Hdf5File(location.file, is_growing ? IfCut::follow : IfCut::refuse);
}

std::string pixel_text(const std::optional<RowColumn>& pixel) {
  return pixel ? fmt::format("; object pixel {:.4g} x {:.4g} nm", (*pixel)[0] * 1e9,
                             (*pixel)[1] * 1e9)
               : "";
}

}  // namespace

Loader::Loader(std::vector<std::string> inputs, const Settings& options, Settings asked,
               const Communicator& processes)
    : inputs_(std::move(inputs)),
      options_(checked_load_options(options)),
      asked_(std::move(asked)),
      selection_(options_.exclude, options_.follow, processes) {
  for (const auto& [name, value] : changed(options, pick(asked_, {"scan_step", "orientation"}))) {
    // A given mask adds to the scan's.
    if (name != "mask" && !value_text(value).empty() && value != Value(false))
      replaced_.insert(name);
  }
}

ScanFile Loader::open_frames(const Location& location, std::optional<Hdf5File>& file, bool has_list,
                             const Log& log) {
  const bool may_be_whole_scan = file && location.path.empty();
  if (auto scan = may_be_whole_scan && !has_list ? read_peer_scan(inputs_, *file, replaced_, log)
                                                 : std::nullopt)
    return *scan;
  const bool is_ptyd = may_be_whole_scan && file->has("/chunks");
  const bool holds_positions = is_ptyd || (file && is_cxi(*file) && !asked_.contains("scan_step"));
  if (!holds_positions &&
      (asked_.contains("voltage") || (!has_list && is_of_electrons(location.file, file))))
    return read_electron_frames(inputs_, file, replaced_, log);
  if (holds_positions || !has_list) {
    if (inputs_.size() > 1)
      fail<UsageError>("found {} inputs; expected one scan, or frames with --positions",
                       inputs_.size());
    if (!file) file.emplace(location.file);
    return is_ptyd ? read_ptyd(*file, replaced_) : read_cxi(*file, location.path, replaced_, log);
  }
  ScanFile scan;
  if (options_.follow && file) {
    const auto usual = file->find({location.path.empty() ? "/entry/data/data" : location.path});
    scan.frames = {usual ? *usual : file->only_image()};
  } else {
    scan = read_detector_files(inputs_, log);
  }
  if (file) read_nexus_geometry(*file, location.path, replaced_, scan, log);
  return scan;
}

// A stream's list is read again only if it may have changed, since HDF5 would wait for a preview
// that is being saved.
const std::vector<RowColumn>& Loader::listed_positions(const std::string& list, const Log& log) {
  std::error_code ignored;
  const auto time = std::filesystem::last_write_time(locate(list).file, ignored);
  if (!stream_ || has_ended_ || log.sink || time != list_time_ || listed_.size() < stream_->count())
    listed_ = read_position_list(list, options_.position_unit, options_.follow && !has_ended_, log);
  list_time_ = time;
  return listed_;
}

ScanFile Loader::open(const std::optional<PeerResult>& start, const Log& log) {
  const Location location = locate(inputs_[0]);
  // An archive may hold the positions beside the frames.
  const bool is_archive =
      lower_case(location.file.extension()) == ".npz" && !asked_.contains("scan_step") && !start;
  const std::string list =
      options_.positions.empty() && is_archive ? location.file.string() : options_.positions;
  if (!options_.position_unit.empty() && list.empty())
    throw UsageError("--position-unit needs --positions");
  if (asked_.contains("scan_step") && (start || !list.empty()))
    throw UsageError("--scan-step makes a raster, so it cannot go with --positions or --start");
  std::optional<Hdf5File> file = stream_ ? std::nullopt : as_hdf5(location, options_.follow);
  is_being_written_ = file && file->is_being_written();
  ScanFile scan = stream_ ? stream_->scan() : open_frames(location, file, !list.empty(), log);
  scan.file = file;
  if (start) {
    take_positions(*start, options_.start, scan);
  } else if (!list.empty()) {
    scan.positions.clear();
    scan.settings.erase("scan_step");
    for (const auto& [x, y] : listed_positions(list, log))
      scan.positions.push_back(scan.window_at({x, y, 0}));
    scan.files.push_back(locate(list).file);
  } else if (scan.positions.empty() &&
             (asked_.contains("voltage") || is_of_electrons(location.file, file))) {
    place_on_raster(asked_, options_.follow, location.file, scan, log);
  } else if (asked_.contains("scan_step")) {
    fail<UsageError>("--scan-step: {} has positions of its own", location.file.string());
  }
  if (options_.follow) scan.positions.resize(written_positions(scan.positions, !has_ended_));
  return scan;
}

DetectorWindow Loader::choose_window(const ScanFile& scan, std::size_t count, const Arrays& inputs,
                                     const Log& log) const {
  const Shape stack = stack_shape(scan);
  const Shape detector{stack[1], stack[2]};
  const auto middle_of = [&](std::size_t axis) {
    const std::size_t before = detector[axis] / options_.bin / 2 * options_.bin;
    return static_cast<double>(before) + static_cast<double>(options_.bin - 1) / 2;
  };
  const RowColumn middle{middle_of(0), middle_of(1)};
  RowColumn centre = middle;
  if (!options_.center.empty()) {
    centre = {options_.center[0], options_.center[1]};
    if (std::min(centre[0], centre[1]) < 0 || centre[0] > static_cast<double>(detector[0]) ||
        centre[1] > static_cast<double>(detector[1])) {
      fail<UsageError>("--center: {:g} {:g} is off the detector, which is {}", centre[0], centre[1],
                       shape_text(detector));
    }
  } else if (!options_.crop.empty() && !options_.near_field) {
    centre =
        scan.centre > RowColumn{}
            ? scan.centre.value()
            : find_centre(selection_.sample_pixels(scan, count, mask_among(inputs)), detector[1]);
    log.info("the beam is at row {:.1f}, column {:.1f}", centre[0], centre[1]);
  } else if (scan.centre > RowColumn{} && !options_.near_field) {
    const auto [row, column] = scan.centre.value();
    if (std::max(std::abs(row - middle[0]), std::abs(column - middle[1])) > 1.5) {
      log.warn(
          "the beam is at ({0:g}, {1:g}), off the frames' middle, so the probe must carry that "
          "tilt; --center {0:g} {1:g} moves it",
          row, column);
    }
  }
  return {detector, options_.crop.empty() ? detector : whole_numbers(options_.crop, "--crop"),
          centre, options_.bin};
}

void Loader::read_frames(const ScanFile& scan, std::size_t count, const Array& mask) {
  if (!stream_) return selection_.read(scan, count, window_.value(), mask);
  const std::vector<std::size_t> numbers = stream_->waiting(count);
  std::map<std::size_t, std::string> faults;
  selection_.read_arrived(scan, numbers, window_.value(), mask, [&](std::size_t number) {
    faults.merge(stream_->take_faults());
    if (faults.contains(number)) stream_log_.warn("{}; the frame is left out", faults.at(number));
    return faults.contains(number);
  });
  stream_->release(numbers);
  if (has_ended_) selection_.sort();
}

std::size_t Loader::count_placed_frames(const ScanFile& scan, const std::string& name) {
  const Shape shape = stack_shape(scan);
  if (shape[0] != scan.positions.size() && !options_.follow) {
    fail<DataError>("{}: there are {} frames but {} positions", name, shape[0],
                    scan.positions.size());
  }
  counts_ = {shape[0], scan.positions.size()};
  std::size_t count = std::min(shape[0], scan.positions.size());
  if (options_.follow && scan.extras.contains("monitor"))
    count = std::min(count, scan.extras.at("monitor").size());
  if (count == 0) fail<DataError>("{}: holds no frame with a position", name);
  return count;
}

Job Loader::load(const Log& log) {
  Job job;
  const auto start =
      options_.start.empty() ? std::nullopt : std::optional(read_peer_result(options_.start));
  const ScanFile scan = open(start, log);
  job.sources = scan.files;
  const std::string name = locate(inputs_[0]).file;
  const Shape shape = stack_shape(scan);
  const std::size_t count = count_placed_frames(scan, name);
  Arrays& inputs = job.inputs;
  selection_.leave_out(scan.unplaced);
  if (!options_.follow) {
    selection_.leave_out_unwritten(scan, log);
    selection_.leave_out_unwritten_positions(scan, log);
  }
  add_side_inputs(scan, options_, name, shape, job, log);
  if (!window_) {
    window_ = choose_window(scan, count, inputs, log);
    if (options_.bin > 1)
      flagged_ =
          find_flagged_pixels(selection_.sample_pixels(scan, count, mask_among(inputs)), shape[2]);
  }
  mask_stuck_pixels(flagged_, shape, inputs, log);
  // A bin must not hide a saturated pixel, and may rightly pass that value.
  const auto saturation = option_fields().parse(pick(asked_, {"saturation"})).saturation;
  if (const auto limit = saturation ? saturation : scan.saturation) {
    if (options_.bin > 1) window_->saturation = *limit;
    if (options_.bin == 1) job.settings["saturation"] = *limit;
  }
  const Shape size = window_->shape();
  const auto pixel = add_geometry(scan, options_, asked_, size, name, job.settings);
  cut_side_inputs(*window_, options_.bin, inputs);
  if (start) inputs.erase("probe");
  if (!window_->changes_nothing() && inputs.erase("probe") > 0)
    log.warn("the scan's probe is not used: it is for other pixels");
  if (!options_.probe.empty()) inputs["probe"] = read_probe(options_.probe, pixel, size, job, log);
  if (!options_.probe_support.empty())
    inputs["probe_support"] = read_side_file(options_.probe_support, job).array;

  read_frames(scan, count, mask_among(inputs));
  const std::vector<std::size_t>& kept = selection_.kept();
  if (kept.empty()) fail<DataError>("{}: holds no frame", name);
  selection_.add_frames(inputs);
  select_side_inputs(kept, count, options_.follow, inputs);
  // Only reading shows which files lie behind the frames.
  if (scan.file) std::ranges::copy(scan.file->linked_files(), std::back_inserter(job.sources));
  check_monitor(inputs, kept, name);
  add_positions(scan, kept, pixel, name, job);
  if (start) add_start(*start, options_.start, pixel.value()[1], job, log);
  const bool is_whole = options_.exclude.empty() && kept.size() == count;
  log.info("{} frames of {} x {}{}{}", kept.size(), size[0], size[1],
           is_whole ? "" : fmt::format(" ({} left out)", count - kept.size()), pixel_text(pixel));
  for (const auto& extra : scan.extras) {
    if (inputs.contains(extra.first)) log.info("using the scan's {}", extra.first);
  }
  return job;
}

}  // namespace beamcl::ptycho
