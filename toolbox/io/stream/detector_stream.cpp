#include "io/stream/detector_stream.hpp"

#include <cstring>
#include <utility>

#include "base/elements.hpp"
#include "io/hdf5/bitshuffle.hpp"

namespace beamcl {
namespace {

constexpr double moment = 0.05;
// After the end message, for frames that are missing.
constexpr double grace_seconds = 0.5;
constexpr std::size_t most_batch_bytes = std::size_t{256} << 20, most_batch_frames = 4096;
// A frame whose number is further ahead is taken for damaged.
constexpr std::size_t longest_jump = 100'000;
constexpr std::size_t told_faults = 3;

class StreamFrames final : public FrameSource {
 public:
  StreamFrames(std::string address, std::vector<DetectorStream::Frame> frames,
               std::vector<std::size_t> numbers)
      : address_(std::move(address)), frames_(std::move(frames)), numbers_(std::move(numbers)) {}

  std::size_t count() const override { return numbers_.size(); }
  Shape shape() const override { return image(0).shape; }
  DType dtype() const override { return image(0).dtype; }
  std::string name(std::size_t frame) const override {
    return fmt::format("{}, frame {}", address_, numbers_[frame]);
  }
  void read(std::size_t frame, void* pixels) const override {
    image(frame).decode(name(frame), pixels);
  }
  std::size_t packed_bytes(std::size_t frame) const override {
    return image(frame).has_usual_blocks() ? image(frame).bytes.size() : 0;
  }
  void read_packed(std::size_t frame, std::span<std::byte> chunk,
                   std::span<std::uint32_t> offsets) const override {
    const SentImage& own = image(frame);
    std::memcpy(chunk.data(), own.bytes.data(), own.bytes.size());
    find_bitshuffle_blocks(name(frame), own.bytes, element_bytes(own.dtype), own.plain_bytes(),
                           offsets);
  }

 private:
  const SentImage& image(std::size_t frame) const { return frames_[frame].image; }

  std::string address_;
  std::vector<DetectorStream::Frame> frames_;
  std::vector<std::size_t> numbers_;
};

}  // namespace

DetectorStream::DetectorStream(const std::string& address, Options options, Log log)
    : address_(address), options_(std::move(options)), log_(std::move(log)), receiver_(address) {
  log_.info("waiting for a series from {}", address);
}

std::string DetectorStream::name(std::size_t number) const {
  return fmt::format("{}, frame {}", address_, number);
}

bool DetectorStream::has_begun() {
  const auto is_known = [&] { return start_ && start_->dtype && !start_->shape.empty(); };
  if (!is_known()) take_message(moment);
  if (!is_known() && has_ended()) fail<DataError>("{}: the stream ended without a frame", address_);
  return is_known();
}

SharedFrames DetectorStream::example() const {
  return std::make_shared<BlankFrames>(start().shape, start().dtype.value());
}

std::optional<ArrivingFrames::Batch> DetectorStream::next() {
  if (!receiver_) return std::nullopt;
  for (std::size_t i = 0;
       i < most_batch_frames && waiting_bytes_ < most_batch_bytes && !is_overtaken_; ++i) {
    if (!take_message(i == 0 ? moment : 0)) break;
  }
  if (waiting_.empty() && has_ended()) {
    receiver_.reset();
    sum_up();
    return std::nullopt;
  }
  if (waiting_.empty()) return Batch();
  waiting_bytes_ = 0;
  const std::vector<std::size_t> numbers = std::exchange(waiting_numbers_, {});
  return Batch{std::make_shared<StreamFrames>(address_, std::exchange(waiting_, {}), numbers),
               numbers};
}

bool DetectorStream::take_message(double seconds) {
  watch_.lap();
  const MessageReceiver::Message message = receiver_.value().receive(seconds);
  silence_ = message.owner ? 0 : silence_ + watch_.lap();
  if (!message.owner) return false;
  try {
    const auto [series, content] = StreamMessage::parse(message.bytes, options_.channel);
    if (const auto* const start = std::get_if<SeriesStart>(&content)) {
      take(*start, series);
    } else if (!start_ || series != series_) {
      report(
          "messages of another series",
          fmt::format("passing over a message of series {}, whose start was not received", series));
    } else if (const auto* const image = std::get_if<SeriesImage>(&content)) {
      take(*image, message);
    } else {
      has_end_message_ = true;
    }
  } catch (const DataError& error) {
    report("malformed messages", fmt::format("passing over a malformed message: {}", error.what()));
  }
  return true;
}

void DetectorStream::take(const SeriesStart& start, std::uint64_t series) {
  if (start_ && series == series_ && !has_end_message_)
    return report("repeated starts", "the start message came twice");
  if (start_) {
    log_.warn("{}: series {} began {}. A run takes one series, so that one is not read", address_,
              series, has_end_message_ ? "right after this one" : "before this one had ended");
    is_overtaken_ = true;
    return;
  }
  if (!options_.channel.empty() && std::ranges::count(start.channels, options_.channel) == 0)
    fail<UsageError>("--channel: {} sends only {}", address_, joined(start.channels));
  if (options_.channel.empty() && !start.channels.empty()) options_.channel = start.channels[0];
  if (start.channels.size() > 1)
    log_.info("taking {} of the channels {}", options_.channel, joined(start.channels));
  if (!start.mask_fault.empty())
    log_.warn("{}: the pixel mask is not used: {}", address_, start.mask_fault);
  log_.info("series {} announces {} frames", series, start.frames);
  start_ = start;
  series_ = series;
}

void DetectorStream::take(const SeriesImage& sent, const MessageReceiver::Message& message) {
  const auto& [number, image] = sent;
  SeriesStart& start = start_.value();
  if (number > has_come_.size() + longest_jump)
    fail<DataError>("its frame's number, {}, is far beyond the others", number);
  if (start.shape.empty()) start.shape = image.shape;
  if (image.shape != start.shape || image.dtype != start.dtype.value_or(image.dtype))
    fail<DataError>("frame {} is {} of {}, unlike its series", number, shape_text(image.shape),
                    dtype_name(image.dtype));
  start.dtype = image.dtype;
  if (number < has_come_.size() && has_come_[number])
    return report("repeated frames",
                  fmt::format("frame {} came twice, and the first is kept", number));
  if (number < has_come_.size())
    report("late frames", fmt::format("frame {} came late, and is put in its place", number));
  has_come_.resize(std::max(has_come_.size(), number + 1));
  has_come_[number] = true;
  ++received_;
  waiting_.push_back({image, message.owner});
  waiting_numbers_.push_back(number);
  waiting_bytes_ += message.bytes.size();
}

void DetectorStream::report(const std::string& kind, const std::string& text) {
  if (++faults_[kind] <= told_faults) log_.warn("{}: {}", address_, text);
}

bool DetectorStream::has_ended() {
  if (is_overtaken_) return true;
  if (has_end_message_)
    return silence_ >=
           (received_ < std::max(has_come_.size(), announced()) ? grace_seconds : moment);
  return silence_ > options_.timeout &&
         (receiver_.value().is_forsaken() ||
          (options_.silence_ends && (received_ > 0 || !faults_.empty())));
}

void DetectorStream::sum_up() {
  for (const auto& [kind, count] : faults_) {
    if (count > told_faults) log_.warn("{}: there were {} {} in all", address_, count, kind);
  }
  if (!has_end_message_ && !is_overtaken_)
    log_.warn("{}: the sender stopped without ending the series, and nothing has come for {:.0f} s",
              address_, silence_);
  const std::size_t expected = std::max(has_come_.size(), announced());
  if (received_ < expected)
    log_.warn("{}: {} of {} frames never came, from frame {} on", address_, expected - received_,
              expected, std::ranges::find(has_come_, false) - has_come_.begin());
}

}  // namespace beamcl
