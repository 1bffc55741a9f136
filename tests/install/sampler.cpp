#include <iostream>

#include "run/sampling.h"

int main(int /*argc*/, char** argv) {
  causalgan::sample_run({.run = {argv[1]}, .count = 3, .interventions = {"Mustache=1"}},
                        [](std::string_view csv) { std::cout << csv; });
}
