#include "io/series/followed_files.hpp"

#include <regex>
#include <set>
#include <thread>
#include <utility>

#include "base/elements.hpp"
#include "base/frames/frame_views.hpp"
#include "base/parallel.hpp"
#include "io/series/array_file.hpp"
#include "io/series/image_folder.hpp"
#include "io/series/image_series.hpp"

namespace beamcl {
namespace {

constexpr auto look_interval = std::chrono::milliseconds(100);
// A file that is not ready holds up the later ones for so long.
constexpr double patience_seconds = 2;

// A writer may have made room for frames that it has yet to write.
bool is_written(const FrameSource& frames, std::size_t frame) {
  try {
    const Array pixels = read_frame(frames, frame);
    return std::string_view(static_cast<const char*>(pixels.data()), pixels.bytes())
               .find_first_not_of('\0') != std::string_view::npos;
  } catch (const Error&) {
    return false;
  }
}

// Frames are written in order. A blank or damaged one among them does not hold up the rest for
// long.
std::size_t written_frames(const FrameSource& frames, std::size_t known) {
  for (std::size_t step = 1; known < frames.count(); step *= 2) {
    if (is_written(frames, frames.count() - 1)) return frames.count();
    if (known + step >= frames.count()) break;
    if (is_written(frames, known + step - 1)) {
      known += step;
    } else if (step > 4) {
      break;
    }
  }
  return known;
}

// NAME_master.h5, for NAME_data_000001.h5.
std::optional<std::filesystem::path> master_of(const std::filesystem::path& path) {
  static const std::regex data_file("(.*)_data_[0-9]{6}\\.h5");
  std::smatch parts;
  const std::string name = path.filename();
  if (!std::regex_match(name, parts, data_file)) return std::nullopt;
  return path.parent_path() / (parts.str(1) + "_master.h5");
}

class FollowedFiles final : public ArrivingFrames {
 public:
  FollowedFiles(std::string input, double timeout, std::vector<std::filesystem::path> other_uses,
                FrameFilter filter, Log log)
      : input_(std::move(input)),
        timeout_(timeout),
        other_uses_(std::move(other_uses)),
        filter_(std::move(filter)),
        log_(std::move(log)) {
    log_.info("following {}", input_);
  }

  bool has_begun() override {
    if (!example_) first_ = next();
    if (!example_ && !first_)
      fail<FileError>("{}: no frame has come in {:.0f} s{}", input_, timeout_,
                      last_fault_.empty() ? "" : ". " + last_fault_);
    return example_ != nullptr;
  }
  SharedFrames example() const override { return example_; }
  std::string name(std::size_t number) const override { return names_.at(number); }

  std::optional<Batch> next() override {
    if (example_ && first_) return std::exchange(first_, std::nullopt);
    if (turn_ == files_.size()) {
      if (is_last_look_) return std::nullopt;
      look();
    }
    for (; turn_ < files_.size(); ++turn_) {
      Followed& file = files_[turn_];
      if (SharedFrames frames = new_frames(file)) {
        ++turn_;
        return batch_of(std::move(frames));
      }
      if (file.taken == 0 && !is_last_look_ && clock_ - file.seen_at < patience_seconds)
        turn_ = files_.size() - 1;
    }
    return Batch();
  }

 private:
  struct Followed {
    std::string input;
    double seen_at;
    std::size_t taken = 0;
    // A file of a folder is whole once a later one has frames, and all its own are taken.
    bool is_drained = false;
    bool is_reported = false;
  };

  void look() {
    if (!has_news_) std::this_thread::sleep_for(look_interval);
    const double lap = watch_.lap();
    clock_ += lap;
    idle_ = std::exchange(has_news_, false) ? 0 : idle_ + lap;
    is_last_look_ = is_closed_ || idle_ > timeout_;
    turn_ = 0;
    std::error_code ignored;
    if (!std::filesystem::is_directory(input_, ignored)) {
      if (files_.empty() && std::filesystem::exists(locate(input_).file, ignored))
        files_.push_back({input_, clock_});
      return;
    }
    const auto newest = std::find_if(files_.rbegin(), files_.rend(),
                                     [](const Followed& file) { return file.taken > 0; });
    if (newest != files_.rend())
      files_.erase(std::remove_if(files_.begin(), newest.base() - 1,
                                  [](const Followed& file) { return file.is_drained; }),
                   newest.base() - 1);
    for (const std::filesystem::path& path : list_possible_images(input_)) {
      if (has_image_name(path) && !known_.contains(path)) consider(path);
    }
  }

  // An Eiger's data files are read through their master, which has the mask, and knows of those
  // that are missing. They are taken alone only if it never comes.
  void consider(const std::filesystem::path& path) {
    std::error_code ignored;
    const auto master = master_of(path);
    const bool has_master = master && std::filesystem::exists(*master, ignored);
    if (master && !is_last_look_ && !has_master) {
      if (without_master_.empty()) log_.info("waiting for {}", master->string());
      has_news_ |= without_master_.insert(path).second;
      return;
    }
    known_.insert(path);
    if (!has_master && std::ranges::none_of(other_uses_, [&](const auto& other) {
          return std::filesystem::equivalent(other, path, ignored);
        }))
      files_.push_back({path, clock_});
  }

  // Null if there are none.
  SharedFrames new_frames(Followed& file) {
    try {
      const ImageSeries series = open_images({file.input}, {}, {}, IfCut::follow);
      const SharedFrames frames = series.runs[0];
      if (example_ &&
          (frames->shape() != example_->shape() || frames->dtype() != example_->dtype()))
        fail<DataError>("{}: is {} of {}, unlike the first frames", file.input,
                        shape_text(frames->shape()), dtype_name(frames->dtype()));
      is_closed_ = was_open_ && !series.is_being_written && file.input == input_;
      was_open_ |= series.is_being_written;
      const std::size_t count =
          is_last_look_ ? frames->count() : written_frames(*frames, file.taken);
      file.is_drained = count == frames->count() && !series.is_being_written;
      if (count <= file.taken) return nullptr;
      SharedFrames fresh =
          filter_(file.input, select_frames(frames, indices_in({file.taken, count - file.taken})));
      file.taken = count;
      return fresh;
    } catch (const Error& error) {
      last_fault_ = error.what();
      file.is_drained = false;
      if (clock_ - file.seen_at > patience_seconds && !std::exchange(file.is_reported, true) &&
          !is_last_look_)
        log_.info("waiting for a file that cannot be read yet. {}", last_fault_);
      if (!is_last_look_ || !example_) return nullptr;
      log_.warn("{}", last_fault_);
      // It keeps a place, as a frame that is missing.
      if (file.taken == 0) names_.push_back(file.input);
      return nullptr;
    }
  }

  Batch batch_of(SharedFrames frames) {
    has_news_ = true;
    const std::size_t first = names_.size();
    for (std::size_t i = 0; i < frames->count(); ++i) names_.push_back(frames->name(i));
    // It must not keep the file open, or HDF5 would not see it grow.
    if (!example_) example_ = std::make_shared<BlankFrames>(frames->shape(), frames->dtype());
    return {std::move(frames), indices_in({first, names_.size() - first})};
  }

  std::size_t announced() const override { return is_last_look_ ? names_.size() : 0; }

  std::string input_;
  double timeout_;
  std::vector<std::filesystem::path> other_uses_;
  FrameFilter filter_;
  Log log_;
  std::vector<Followed> files_;
  std::size_t turn_ = 0;
  std::set<std::filesystem::path> known_, without_master_;
  std::vector<std::string> names_;
  SharedFrames example_;
  std::optional<Batch> first_;
  std::string last_fault_;
  Stopwatch watch_;
  double clock_ = 0, idle_ = 0;
  bool has_news_ = true, was_open_ = false, is_closed_ = false, is_last_look_ = false;
};

}  // namespace

std::unique_ptr<ArrivingFrames> follow_files(const std::string& input, double timeout,
                                             std::vector<std::filesystem::path> other_uses,
                                             FrameFilter filter, Log log) {
  return std::make_unique<FollowedFiles>(input, timeout, std::move(other_uses), std::move(filter),
                                         std::move(log));
}

}  // namespace beamcl
