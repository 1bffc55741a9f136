// Serves one file as /micromamba on a free loopback port, which it prints. It ends after a minute.

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string body(std::istreambuf_iterator<char>(file), {});

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, generic, size) != 0 || listen(listener, 4) != 0 ||
      getsockname(listener, generic, &size) != 0) {
    std::perror("file_server");
    return 1;
  }
  std::printf("%d\n", ntohs(address.sin_port));
  std::fflush(stdout);

  alarm(60);
  while (true) {
    const int client = accept(listener, nullptr, nullptr);
    std::array<char, 8192> request{};
    recv(client, request.data(), request.size() - 1, 0);
    const std::string reply =
        std::string(request.data()).starts_with("GET /micromamba ")
            ? "HTTP/1.0 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
                  body
            : "HTTP/1.0 404 Not Found\r\n\r\n";
    send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
    close(client);
  }
}
