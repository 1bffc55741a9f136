#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace causalgan {

struct Request {
  std::string target;  ///< the path, with any query
  std::string head;    ///< all of it

  /// Where the Range header starts; 0 without one.
  std::size_t range_start() const;
};

/// What goes over the wire, whether it is sound or not.
struct HttpResponse {
  std::string bytes;
  bool then_stall = false;  ///< keep the connection open, and send no more
};

HttpResponse respond(int status, const std::string& body, const std::string& headers = "");
/// As a good server does, with the part that is asked for.
HttpResponse serve_file(const Request& request, const std::string& content);

/// An HTTP server on a free loopback port, for one client at a time.
class Server {
 public:
  using Handler = std::function<HttpResponse(const Request&)>;

  Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Returns the path's address. Other paths get status 404.
  std::string route(const std::string& path, Handler handler);
  std::string url(const std::string& path) const;
  std::vector<Request> requests() const;

 private:
  void serve(int client);

  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Handler> handlers_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace causalgan
