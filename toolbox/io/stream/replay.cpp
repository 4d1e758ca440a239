#include "io/stream/replay.hpp"

#include <thread>

#include "base/elements.hpp"
#include "base/parallel.hpp"
#include "io/hdf5/detector_notes.hpp"
#include "io/hdf5/quantities.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"
#include "io/series/image_series.hpp"
#include "io/stream/message_socket.hpp"
#include "io/stream/stream_messages.hpp"
#include "physics/constants.hpp"

namespace beamcl {
namespace {

// Where NXmx and CXI have them.
void add_stated_geometry(const Location& location, SeriesStart& start, const Log& log) {
  const Hdf5File file(location.file, IfCut::open);
  const std::string noted = find_detector(file, location.path, log);
  const auto find = [&](const std::string& name) {
    return file.find({noted + name, "/entry/instrument/detector/" + name,
                      "/entry/instrument/beam/" + name, "/entry_1/instrument_1/detector_1/" + name,
                      "/entry_1/instrument_1/source_1/" + name});
  };
  const auto length = [&](const std::string& name) {
    const auto found = find(name);
    return found ? std::optional(found->read_number() * metres_per_unit(*found)) : std::nullopt;
  };
  start.distance = find("distance") ? length("distance") : length("detector_distance");
  start.wavelength = length("incident_wavelength");
  if (const auto energy = find("energy"); energy && !start.wavelength)
    start.wavelength =
        metre_kev / (energy->read_number() * kev_per_unit(*energy).value_or(1 / joules_per_kev));
  if (const auto row = length("y_pixel_size"), column = length("x_pixel_size"); row && column)
    start.pixel = {*row, *column};
  if (const auto row = find("beam_center_y"), column = find("beam_center_x"); row && column)
    start.beam_centre = {row->read_number(), column->read_number()};
  if (noted.empty()) return;
  start.mask = read_detector_mask(file, noted, log);
  if (start.mask && start.mask->shape() != start.shape) start.mask.reset();
  if (const auto top = read_saturation(file, noted)) start.saturation = std::floor(*top) + 1;
}

// Frames that are stored as the detector packs them are sent so.
std::string message_of(const FrameSource& frames, std::size_t frame, std::size_t number,
                       std::vector<std::byte>& room) {
  SentImage image{frames.shape(), frames.dtype()};
  const std::size_t packed = frames.packed_bytes(frame);
  room.resize(packed > 0 ? packed : image.plain_bytes());
  if (packed > 0) {
    std::vector<std::uint32_t> offsets(
        ceil_div(element_count(image.shape) / 8 * 8 * element_bytes(image.dtype),
                 FrameSource::packed_block_bytes) +
        1);
    frames.read_packed(frame, room, offsets);
    image.packing = SentImage::Packing::bitshuffle_lz4;
  } else {
    frames.read(frame, room.data());
  }
  image.bytes = room;
  return StreamMessage{1, SeriesImage{number, image}}.encoded();
}

}  // namespace

double send_series(const Replay& replay, const Log& log) {
  const ImageSeries series = open_images(replay.inputs, log);
  if (series.runs.size() > 1) throw DataError("a stream's frames must all have one type of pixel");
  const FrameSource& frames = *series.runs[0];
  SeriesStart start{frames.count() * replay.repeats, frames.shape(), frames.dtype()};
  if (const Location first = locate(replay.inputs[0]); has_hdf5_name(first.file))
    add_stated_geometry(first, start, log);
  Stopwatch watch;
  {
    MessageSender sender(replay.address);
    log.info("waiting for a receiver at {}", replay.address);
    sender.send(StreamMessage{1, start}.encoded());
    watch.lap();
    const auto began = std::chrono::steady_clock::now();
    std::vector<std::vector<std::byte>> rooms(std::min<std::size_t>(core_count(), 8));
    for (const Range some : pieces({0, start.frames}, rooms.size())) {
      std::vector<std::string> messages(some.count);
      parallel_each(some.count, [&](std::size_t i) {
        messages[i] =
            message_of(frames, (some.first + i) % frames.count(), some.first + i, rooms[i]);
      });
      for (std::size_t i = 0; i < some.count; ++i) {
        if (replay.rate > 0)
          std::this_thread::sleep_until(
              began +
              std::chrono::duration<double>(static_cast<double>(some.first + i) / replay.rate));
        sender.send(std::move(messages[i]));
      }
    }
    sender.send(StreamMessage{1, SeriesEnd()}.encoded());
  }
  return static_cast<double>(start.frames) / watch.lap();
}

}  // namespace beamcl
