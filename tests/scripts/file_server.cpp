// Serves one file as /micromamba on a free loopback port, and prints its address. It ends after a
// minute.

#include <unistd.h>

#include <cstdio>

#include "causalgan/core/files.h"
#include "support/server.h"

int main(int argc, char** argv) try {
  using namespace causalgan;
  if (argc != 2) return 2;
  const std::string content = read_file(argv[1]);
  Server server;
  server.route("/micromamba", [&](const Request& request) { return serve_file(request, content); });
  std::puts(server.url("").c_str());
  std::fflush(stdout);
  sleep(60);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
