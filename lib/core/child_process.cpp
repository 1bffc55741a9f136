#include "causalgan/core/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "causalgan/causalgan.h"

namespace causalgan {

std::vector<std::string> words_of_command(const std::string& command) {
  wordexp_t found{};
  if (wordexp(command.c_str(), &found, WRDE_NOCMD) != 0) {
    throw InputError(
        "{:.200} is started without a shell, so its quotes must be closed, and it cannot have | & "
        "; < > ( ) or braces outside them. Put such a command into a script.",
        command);
  }
  std::vector<std::string> words(found.we_wordv, found.we_wordv + found.we_wordc);
  wordfree(&found);
  if (words.empty()) throw InputError("the command to start is empty");
  return words;
}

void run_child(std::vector<std::string> words, const fs::path& output) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  // The child would otherwise inherit the signals that this program ignores.
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigdefault(&settings, &signals);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &files, &settings, arguments.data(), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw InputError("cannot start {}: {}", words[0], std::strerror(error));

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status))
    throw RunError("{} was ended: {}", words[0], strsignal(WTERMSIG(status)));
  if (status != 0)
    throw RunError("{} failed, with the exit code {}", words[0], WEXITSTATUS(status));
}

}  // namespace causalgan
