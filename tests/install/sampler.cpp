#include <causalgan/causalgan.h>

#include <iostream>

int main() try {
  using causalgan::Run;
  causalgan::set_log_sink(
      [](auto /*level*/, const std::string& line) { std::cerr << line << '\n'; });

  // This learns the labels of the built-in demo. Run::train learns its images too.
  const Run run =
      Run::pretrain({{"data", "demo"}, {"graph", "big_causal_graph"}, {"out", "labels"}});

  std::cout << run.query({"Male=1"}, {.given = {"Mustache=1"}}).front().value << '\n';
  std::cout << run.query({"Male=1"}, {.actions = {"Mustache=1"}}).front().value << '\n';

  for (const std::vector<std::string>& row : run.sample(3, {.actions = {"Mustache=1"}}).rows) {
    for (std::size_t n = 0; n < row.size(); ++n) std::cout << (n == 0 ? "" : ",") << row[n];
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
