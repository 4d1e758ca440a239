#include "io/stream/message_socket.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>
#include <zmq_addon.hpp>

#include "base/text.hpp"

namespace beamcl {
namespace {

constexpr std::size_t most_waiting_bytes = std::size_t{256} << 20, most_waiting_messages = 1 << 16;
// Above any detector's frame. ZeroMQ drops the connection at a longer message.
constexpr std::int64_t longest_message = std::int64_t{1} << 30;
constexpr int messages_in_zeromq = 16;

}  // namespace

struct MessageReceiver::State {
  explicit State(const std::string& address) {
    socket.set(zmq::sockopt::rcvhwm, messages_in_zeromq);
    socket.set(zmq::sockopt::maxmsgsize, longest_message);
    socket.set(zmq::sockopt::linger, 0);
    // A sender whose machine dies closes no connection.
    socket.set(zmq::sockopt::tcp_keepalive, 1);
    socket.set(zmq::sockopt::tcp_keepalive_idle, 10);
    socket.set(zmq::sockopt::tcp_keepalive_intvl, 3);
    zmq_socket_monitor(socket.handle(), "inproc://events",
                       ZMQ_EVENT_CONNECTED | ZMQ_EVENT_DISCONNECTED);
    events.connect("inproc://events");
    socket.connect(address);
    thread = std::jthread([this](const std::stop_token& stop) { receive_until(stop); });
  }

  void receive_until(const std::stop_token& stop) {
    std::vector<zmq::pollitem_t> both{{socket.handle(), 0, ZMQ_POLLIN, 0},
                                      {events.handle(), 0, ZMQ_POLLIN, 0}};
    while (!stop.stop_requested()) {
      // A signal may end the wait early.
      if (zmq_poll(both.data(), 2, 50) <= 0) continue;
      if (zmq::multipart_t event; event.recv(events, ZMQ_DONTWAIT))
        is_forsaken = *event[0].data<std::uint16_t>() == ZMQ_EVENT_DISCONNECTED;
      const auto message = std::make_shared<zmq::message_t>();
      if (!socket.recv(*message, zmq::recv_flags::dontwait)) continue;
      std::unique_lock lock(mutex);
      changed.wait(lock, stop, [&] {
        return bytes < most_waiting_bytes && waiting.size() < most_waiting_messages;
      });
      bytes += message->size();
      waiting.push_back({{message->data<std::byte>(), message->size()}, message});
      changed.notify_all();
    }
  }

  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::pull}, events{context, zmq::socket_type::pair};
  std::atomic<bool> is_forsaken = false;
  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<Message> waiting;
  std::size_t bytes = 0;
  std::jthread thread;
};

MessageReceiver::MessageReceiver(const std::string& address) try
    : state_(std::make_shared<State>(address)) {
} catch (const zmq::error_t& error) {
  fail<UsageError>("{}: {}; expected tcp://HOST:PORT", address, error.what());
}

MessageReceiver::Message MessageReceiver::receive(double seconds) {
  std::unique_lock lock(state_->mutex);
  if (!state_->changed.wait_for(lock, std::chrono::duration<double>(seconds),
                                [&] { return !state_->waiting.empty(); }))
    return {};
  Message first = std::move(state_->waiting.front());
  state_->waiting.pop_front();
  state_->bytes -= first.bytes.size();
  state_->changed.notify_all();
  return first;
}

bool MessageReceiver::is_forsaken() const {
  return state_->is_forsaken;
}

struct MessageSender::State {
  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::push};
};

MessageSender::MessageSender(const std::string& address) try : state_(std::make_shared<State>()) {
  state_->socket.set(zmq::sockopt::sndhwm, 4 * messages_in_zeromq);
  state_->socket.bind(address);
} catch (const zmq::error_t& error) {
  fail<UsageError>("cannot send from {}: {}", address, error.what());
}

void MessageSender::send(std::string message) {
  auto* const kept = new std::string(std::move(message));
  const auto release = [](void* /*bytes*/, void* text) { delete static_cast<std::string*>(text); };
  std::ignore = state_->socket.send(zmq::message_t(kept->data(), kept->size(), release, kept),
                                    zmq::send_flags::none);
}

}  // namespace beamcl
