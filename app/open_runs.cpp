#include "open_runs.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <sys/stat.h>

namespace causalgan::app {
namespace {

/// A text that changes with the choice, and whenever a file in the run's folder is replaced.
std::string state_of(const RunChoice& choice) {
  std::string state = fmt::format("{} {} {}", choice.folder, choice.checkpoint, choice.devices);
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(choice.folder, absent)) {
    struct stat file = {};
    stat(entry.path().c_str(), &file);
    state += fmt::format(" {} {} {}.{}", file.st_ino, file.st_size, file.st_mtim.tv_sec,
                         file.st_mtim.tv_nsec);
  }
  return state;
}

}  // namespace

const TrainedRun& opened_run(const RunChoice& choice, bool with_images) {
  struct Kept {
    std::string state;
    std::unique_ptr<const TrainedRun> run;
  };
  // The runs are never destroyed, because a GPU's memory cannot be freed while the process exits.
  static auto& kept = *new std::array<Kept, 2>;
  static const int usual_threads = at::get_num_threads();
  at::set_num_threads(choice.threads > 0 ? choice.threads : usual_threads);
  Kept& slot = kept.at(with_images ? 1 : 0);
  if (std::string state = state_of(choice); state != slot.state)
    slot = {std::move(state), std::make_unique<TrainedRun>(open_run(choice, with_images))};
  return *slot.run;
}

}  // namespace causalgan::app
