#include "program.h"

int main(int argc, char** argv) {
  return causalgan::app::program_main(argc, argv);
}
