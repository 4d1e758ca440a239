#include "apps/serve/page_server.hpp"

#include <arpa/inet.h>
#include <httplib.h>
#include <unistd.h>

#include <numeric>
#include <random>

#include "apps/serve/page_parts.hpp"

namespace beamcl::cli {
namespace {

constexpr std::size_t longest_body = 64 << 10;

struct Endpoint {
  // Takes HOST, HOST:PORT or [IPV6]:PORT.
  explicit Endpoint(const std::string& text) {
    const std::size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
    host = lower_case(text.substr(0, colon));
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (colon != std::string::npos) port = text.substr(colon + 1);
  }

  bool is_number() const {
    in6_addr address{};
    return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
           inet_pton(AF_INET6, host.c_str(), &address) == 1;
  }
  bool is_loopback() const {
    return host == "localhost" || host == "::1" || (is_number() && host.starts_with("127."));
  }

  std::string host, port;
};

std::string machine_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return lower_case(name.data());
}

std::string random_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

// Its time does not tell how much of a guess was right.
bool is_same_secret(const std::string& given, const std::string& secret) {
  if (given.size() != secret.size()) return false;
  return std::transform_reduce(given.begin(), given.end(), secret.begin(), 0, std::bit_or(),
                               std::bit_xor()) == 0;
}

struct Guard {
  // Another site could point a name of its own at this machine, so only known names count.
  bool knows(const Endpoint& asked) const {
    const bool is_this_machine =
        asked.is_number() || asked.host == own.host || asked.host == machine_name();
    return asked.is_loopback() || (!own.is_loopback() && is_this_machine);
  }

  // The status and the reason, or 0.
  std::pair<int, const char*> refusal_of(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    if (!knows(Endpoint(host)))
      return {403, "This server does not go by that name. Use its address."};
    if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
      return {403, "Other sites may not use this server."};
    // The style and the script hold nothing of the run.
    const bool is_public = request.path == "/page.css" || request.path == "/page.js";
    if (!token.empty() && !is_public && !is_same_secret(request.get_param_value("token"), token))
      return {403, "Use the link with the token, which the program has printed."};
    if (request.method == "GET" || request.method == "HEAD") return {};
    if (request.method != "POST") return {405, "Expected GET or POST."};
    std::size_t length = 0;
    if (!parse_number(request.get_header_value("Content-Length"), length) ||
        request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding"))
      return {411, "Expected a plain body of a stated length."};
    if (length > longest_body) return {413, "The request is too large."};
    return request.get_header_value("Content-Type").starts_with("application/json")
               ? std::pair(0, "")
               : std::pair(415, "Expected JSON.");
  }

  Endpoint own;
  std::string token;
};

void add_routes(httplib::Server& server, RunView& view, BeamlineEditor& editor) {
  using Request = const httplib::Request&;
  using Response = httplib::Response&;
  const auto offer = [&](const char* path, const char* type,
                         const std::function<std::string(Request)>& content) {
    server.Get(path, [=](Request request, Response response) {
      const std::string bytes = content(request);
      bytes.empty() ? void(response.status = 404) : response.set_content(bytes, type);
    });
  };
  offer("/", "text/html; charset=utf-8", [](Request) { return page_html; });
  offer("/page\\.css", "text/css", [](Request) { return page_style; });
  offer("/page\\.js", "text/javascript; charset=utf-8", [](Request) { return page_script; });
  offer("/status\\.json", "application/json", [&](Request) { return json_text(view.status()); });
  offer("/picture\\.png", "image/png", [&](Request) { return view.picture(); });
  offer("/beamline\\.toml", "application/toml", [&](Request) { return editor.text(); });
  offer("/view", "application/octet-stream", [&](Request request) {
    std::uint64_t known = 0;
    parse_number(request.get_param_value("known"), known);
    return view.view(known);
  });
  server.Post("/beamline", [&](Request request, Response response) {
    // A list of numbers has no depth, and deep nesting would overflow the stack.
    const bool is_flat =
        std::ranges::count(request.body, '[') == 1 && request.body.find('{') == std::string::npos;
    response.status =
        is_flat && editor.change(Json::parse(request.body, nullptr, false)) ? 204 : 400;
  });
}

}  // namespace

struct PageServer::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    server.stop();
    if (thread.joinable()) thread.join();
  }

  httplib::Server server;
  std::thread thread;
};

PageServer::PageServer(const std::string& where, RunView& view, BeamlineEditor& editor)
    : state_(std::make_shared<State>()) {
  const Endpoint own(where.find(':') == std::string::npos ? "127.0.0.1:" + where : where);
  std::uint16_t port = 0;
  if (own.host.empty() || !parse_number(own.port, port))
    fail<UsageError>("--serve: found \"{}\"; expected PORT or ADDRESS:PORT", where);
  const Guard guard{own, own.is_loopback() ? "" : random_token()};
  httplib::Server& server = state_->server;
  // The library would also let a second run share the port.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // A refused body is not read, so no request may follow it.
  server.set_keep_alive_max_count(1)
      .set_keep_alive_timeout(1)
      .set_read_timeout(2)
      .set_write_timeout(2)
      .set_payload_max_length(longest_body);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "'self' blob: data:; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler(
      [guard](const httplib::Request& request, httplib::Response& response) {
        const auto [status, reason] = guard.refusal_of(request);
        if (status == 0) return httplib::Server::HandlerResponse::Unhandled;
        response.status = status;
        response.set_content(reason, "text/plain");
        return httplib::Server::HandlerResponse::Handled;
      });
  add_routes(server, view, editor);
  const int bound = port == 0                             ? server.bind_to_any_port(own.host)
                    : server.bind_to_port(own.host, port) ? port
                                                          : -1;
  if (bound < 0)
    fail<UsageError>("--serve: cannot listen on {}; is it in use, or no address of this machine?",
                     where);
  state_->thread = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();
  const std::string host = own.host == "0.0.0.0" || own.host == "::" ? machine_name() : own.host;
  link_ =
      fmt::format("http://{}:{}/{}", host.find(':') == std::string::npos ? host : "[" + host + "]",
                  bound, guard.token.empty() ? "" : "?token=" + guard.token);
}

}  // namespace beamcl::cli
