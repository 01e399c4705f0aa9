#include "gpuacct/system/server.h"

#include <httplib.h>

#include <mutex>
#include <thread>

#include <chrono>
#include <condition_variable>
#include <ctime>
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "loopback.h"

namespace gpuacct {
namespace {

/// Takes as long wherever the two differ.
bool is_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t at = 0; at < given.size(); ++at)
    difference |= static_cast<unsigned char>(given[at] ^ secret[at % secret.size()]);
  return difference == 0;
}

std::string host_of(std::string_view authority) {
  return lower(authority.starts_with('[') ? before(authority.substr(1), "]") : before(authority, ":"));
}

}  // namespace

Address Address::parse(std::string_view text) {
  constexpr std::int64_t last_port = 65535;
  const std::size_t colon = text.rfind(':');
  const auto port = to_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > last_port) fail("{} is not a port, or HOST:PORT", quote(text));
  Address address{.port = static_cast<int>(*port)};
  if (colon == std::string_view::npos || colon == 0) return address;
  address.host = host_of(text);
  if (address.host.empty()) fail("an IPv6 address goes in brackets: [::1]:8080");
  return address;
}

bool Address::is_loopback() const { return is_loopback_host(host); }

struct Server::Inside {
  void answer(const httplib::Request& request, httplib::Response& response) {
    const auto refuse = [&](int status, const std::string& why) {
      response.status = status;
      response.set_content(why + "\n", "text/plain");
    };
    // The page goes by this clock and not by the browser's.
    response.set_header("Date", TimeZone().format({std::time(nullptr)}, "%a, %d %b %Y %H:%M:%S GMT"));
    if (request.method != "GET" && request.method != "HEAD") {
      response.set_header("Allow", "GET, HEAD");
      return refuse(405, "the dashboard is read-only");
    }
    if (token.empty() && !open && !Address{host_of(request.get_header_value("Host"))}.is_loopback())
      return refuse(403, "ask for it as localhost; behind a proxy, give --listen-token-file or --no-token");
    if (request.path != health_path && !admits(request.get_header_value("Authorization"))) {
      response.set_header("WWW-Authenticate", "Basic realm=\"gpuacct\"");
      return refuse(401, "give the token as a bearer token, or as the password of the user gpuacct");
    }
    const std::shared_ptr<const Site> present = await_site();
    if (!present) {
      response.set_header("Refresh", "2");
      return refuse(503, "the sources have not answered yet");
    }
    const Document document = (*present)({request.path, request.params});
    response.status = document.status;
    for (const auto& [name, value] : document.headers) response.set_header(name, value);
    response.set_content(document.body, document.type);
  }

  std::shared_ptr<const Site> await_site() {
    constexpr std::chrono::seconds patience(10);
    std::unique_lock lock(mutex);
    published.wait_for(lock, patience, [this] { return site != nullptr; });
    return site;
  }

  [[nodiscard]] bool admits(const std::string& given) const {
    return token.empty() || is_secret(given, "Bearer " + token) ||
           is_secret(given, httplib::make_basic_authentication_header("gpuacct", token).second);
  }

  std::string token;
  bool open = false;
  httplib::Server http;
  std::mutex mutex;
  std::condition_variable published;
  std::shared_ptr<const Site> site;
  std::thread listener;
};

Server::Server(const Address& address, const std::string& token, bool open) : inside_(std::make_unique<Inside>()) {
  inside_->token = token;
  inside_->open = open;
  httplib::Server& http = inside_->http;
  // The library's own choice, SO_REUSEPORT, would let a second dashboard take half of the requests.
  http.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  http.set_keep_alive_max_count(1);  // An idle connection would hold one of the few threads.
  http.set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  // The library would put the exception's words, which may quote a table, into a header.
  http.set_exception_handler([](const httplib::Request&, httplib::Response& response, const auto&) {
    response.status = 500;
    response.set_content("this page cannot be made\n", "text/plain");
  });
  http.set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
    // The library compresses with Brotli at its slowest setting, which takes seconds for a large cluster.
    const_cast<httplib::Request&>(request).headers.erase("Accept-Encoding");
    inside_->answer(request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  const int port = address.port == 0 ? http.bind_to_any_port(address.host) : address.port;
  if (port < 0 || (address.port != 0 && !http.bind_to_port(address.host, port))) {
    fail("cannot listen on {} port {}; check that the port is free and the address is this machine's", address.host,
         address.port);
  }
  url_ = fmt::format("http://{}:{}/", contains(address.host, ":") ? "[" + address.host + "]" : address.host, port);
  inside_->listener = std::thread([&http] { http.listen_after_bind(); });
  while (!http.is_running()) std::this_thread::yield();  // Until then, stop() would do nothing.
}

Server::~Server() {
  inside_->http.stop();
  inside_->listener.join();
}

void Server::publish(Site site) {
  const std::scoped_lock lock(inside_->mutex);
  inside_->site = std::make_shared<const Site>(std::move(site));
  inside_->published.notify_all();
}

}  // namespace gpuacct
