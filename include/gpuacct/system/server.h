#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace gpuacct {

struct Address {
  std::string host = "127.0.0.1";
  int port = 0;  ///< 0 for any that is free.

  /// `8080`, `:8080`, `HOST:8080` or `[::1]:8080`. Without a host it is loopback.
  static Address parse(std::string_view text);
  [[nodiscard]] bool is_loopback() const;
};

/// Serves documents. It takes only GET and HEAD.
class Server {
 public:
  struct Document {
    std::string type;
    std::string body;
    int status = 200;
    std::map<std::string, std::string> headers = {};
  };
  struct Request {
    std::string path;
    std::multimap<std::string, std::string> query;
  };
  /// It is called on several threads at once.
  using Site = std::function<Document(const Request&)>;

  /// The one path that needs no token.
  static constexpr std::string_view health_path = "/healthz";

  /// With a token, a request must bring it as a bearer token or as the password of the user `gpuacct`. With none, and
  /// unless it is `open`, a request must name loopback as its host, so that no other site's page can read from it.
  Server(const Address& address, const std::string& token, bool open);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] const std::string& url() const { return url_; }
  /// Replaces all documents at once. Until the first call, a request waits a few seconds for it and then gets 503.
  void publish(Site site);

 private:
  struct Inside;
  std::unique_ptr<Inside> inside_;
  std::string url_;
};

}  // namespace gpuacct
