#pragma once

namespace causalgan::app {

/// The whole program: it runs the command in `argv`, prints any error, and returns the exit code.
int program_main(int argc, char** argv);

}  // namespace causalgan::app
