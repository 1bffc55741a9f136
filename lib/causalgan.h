#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The public API of the library; docs/library.md has a whole example.
//
// Functions throw InputError for what the caller can mend, and RunError for work that failed.
// Nothing is printed: warnings, such as those about gaps in the data, go to set_log_sink's
// function. LibTorch's global settings are as the caller left them when a function returns.
namespace causalgan {

/// Returns the library's version, as MAJOR.MINOR.PATCH.
std::string_view version();

/// The base of every error that this library throws on purpose. The message is meant for users.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A file or an option is wrong, and the user can mend it.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input was fine, but the work failed, for example because a disk is full or a loss diverged.
class RunError : public Error {
 public:
  using Error::Error;
};

enum class LogLevel { info, warning };
using LogSink = std::function<void(LogLevel, const std::string&)>;

/// Sends the library's messages to `sink`, one at a time. Messages are dropped while no sink is
/// set.
void set_log_sink(LogSink sink);

/// A trained run, which draws samples and answers questions.
///
///     const Run run = Run::train({{"graph", "faces.dot"}, {"data", "photos"}, {"minutes", "10"}});
///     const Run::Samples drawn = run.sample_pictures(16, {.actions = {"glasses=1"}});
///     const double chance = run.query({"age>60"}, {.given = {"glasses=1"}}).front().value;
class Run {
 public:
  /// Flags of `causalgan train` without their dashes, each with its value as it would be typed.
  /// They get the same defaults and checks. A switch takes "true" or "false".
  using Flags = std::vector<std::pair<std::string, std::string>>;

  /// The world that a question is about. Items are spelled as after --do and --given.
  struct Scenario {
    std::vector<std::string> actions = {};
    std::vector<std::string> given = {};
  };

  struct Picture {
    int width = 0;
    int height = 0;
    int channels = 0;  ///< 1 for grey, or 3 for red, green and blue.
    std::vector<std::uint8_t>
        pixels;  ///< Line by line from the top, with a pixel's bytes together.
  };

  struct Samples {
    std::vector<std::vector<std::string>> rows;  ///< Each has a value for each of `nodes()`.
    std::vector<Picture> pictures;               ///< One for each row, if they were asked for.
  };

  struct Value {
    std::string of;  ///< Such as "smoker=1" for a probability, or "age" for a mean.
    double value = 0;
    double standard_error = 0;  ///< Of the sampling alone. It is 0 for an exact sum.
    /// The 95% interval, which covers the error of the fit. A run without replicates has none.
    std::optional<std::pair<double, double>> interval = std::nullopt;
  };

  /// Trains the controller, which generates labels, and then the image generator.
  static Run train(const Flags& flags);
  /// Trains the controller alone.
  static Run pretrain(const Flags& flags);
  /// Opens a run's folder, or an export of one.
  static Run open(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const;
  /// The names of the graph's nodes, parents first.
  std::vector<std::string> nodes() const;
  /// The sentence that states a private run's guarantee. Other runs have none.
  std::optional<std::string> privacy_statement() const;

  /// The rows that `causalgan sample` draws with the same seed.
  Samples sample(std::int64_t count, const Scenario& scenario, std::uint64_t seed = 0) const;
  /// Those rows, each with its picture.
  Samples sample_pictures(std::int64_t count, const Scenario& scenario,
                          std::uint64_t seed = 0) const;

  /// The answer of `causalgan query`: the probability that all `targets` hold. If the one target is
  /// a node's name, it is the node's mean, or the probability of each of its levels.
  std::vector<Value> query(const std::vector<std::string>& targets, const Scenario& scenario,
                           std::uint64_t seed = 0) const;

 private:
  struct State;
  explicit Run(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  Samples draw(std::int64_t count, const Scenario& scenario, std::uint64_t seed,
               bool with_pictures) const;

  std::shared_ptr<const State> state_;
};

}  // namespace causalgan
