#include "support/server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "causalgan/causalgan.h"

namespace causalgan {

std::size_t Request::range_start() const {
  const std::string_view name = "Range: bytes=";
  const std::size_t at = head.find(name);
  return at == std::string::npos ? 0 : std::stoul(head.substr(at + name.size()));
}

HttpResponse respond(int status, const std::string& body, const std::string& headers) {
  return {fmt::format("HTTP/1.1 {} Status\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                      status, body.size(), headers, body)};
}

HttpResponse serve_file(const Request& request, const std::string& content) {
  const std::size_t start = request.range_start();
  if (start == 0) return respond(200, content);
  return respond(
      206, content.substr(start),
      fmt::format("Content-Range: bytes {}-{}/{}\r\n", start, content.size() - 1, content.size()));
}

Server::Server() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 4) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw RunError("cannot listen on the loopback interface");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         close(client))
      serve(client);
  });
}

Server::~Server() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::string Server::route(const std::string& path, Handler handler) {
  const std::scoped_lock lock(mutex_);
  handlers_[path] = std::move(handler);
  return url(path);
}

std::string Server::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}

std::vector<Request> Server::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void Server::serve(int client) {
  Request request;
  std::array<char, 4096> block{};
  while (!request.head.ends_with("\r\n\r\n")) {
    const ssize_t count = recv(client, block.data(), block.size(), 0);
    if (count <= 0) return;
    request.head.append(block.data(), count);
  }
  request.target = request.head.substr(4, request.head.find(' ', 4) - 4);  // after "GET "
  HttpResponse response = respond(404, "");
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
    const auto found = handlers_.find(request.target.substr(0, request.target.find('?')));
    if (found != handlers_.end()) response = found->second(request);
  }
  send(client, response.bytes.data(), response.bytes.size(), MSG_NOSIGNAL);
  if (response.then_stall) recv(client, block.data(), 1, 0);  // until the client gives up
}

}  // namespace causalgan
