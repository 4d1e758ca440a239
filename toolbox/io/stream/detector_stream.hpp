// One series of a detector's stream. Whatever goes wrong in it is reported in the log.
#pragma once

#include "base/frames/arriving_frames.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "io/stream/message_socket.hpp"
#include "io/stream/stream_messages.hpp"

namespace beamcl {

class DetectorStream final : public ArrivingFrames {
 public:
  struct Options {
    // Empty for the first.
    std::string channel;
    // The series has ended when nothing has come for so many seconds from a sender that has gone.
    double timeout;
    // Or from any sender.
    bool silence_ends = false;
  };
  struct Frame {
    SentImage image;
    std::shared_ptr<const void> owner;
  };

  DetectorStream(const std::string& address, Options options, Log log);

  bool has_begun() override;
  SharedFrames example() const override;
  std::optional<Batch> next() override;
  std::size_t announced() const override { return start().frames; }
  std::string name(std::size_t number) const override;
  // Once it has begun. Its shape and type are then set.
  const SeriesStart& start() const { return start_.value(); }

 private:
  // False if no message came.
  bool take_message(double seconds);
  void take(const SeriesStart& start, std::uint64_t series);
  void take(const SeriesImage& sent, const MessageReceiver::Message& message);
  // A kind of fault is told a few times, and counted at the end.
  void report(const std::string& kind, const std::string& text);
  bool has_ended();
  void sum_up();

  std::string address_;
  Options options_;
  Log log_;
  std::optional<MessageReceiver> receiver_;
  std::optional<SeriesStart> start_;
  std::uint64_t series_ = 0;
  // By their numbers.
  std::vector<bool> has_come_;
  std::size_t received_ = 0;
  std::vector<Frame> waiting_;
  std::vector<std::size_t> waiting_numbers_;
  std::size_t waiting_bytes_ = 0;
  Stopwatch watch_;
  double silence_ = 0;
  bool has_end_message_ = false;
  bool is_overtaken_ = false;
  std::map<std::string, std::size_t> faults_;
};

}  // namespace beamcl
