#pragma once

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/run/use/trained_run.h"
#include "console.h"

namespace causalgan::app {

/// Answers the explorer's page about one run. Each question becomes a request of `serve`, in which
/// the page chooses only actions, evidence and the seed.
class ExplorerAnswers {
 public:
  using Flags = std::multimap<std::string, std::string>;

  ExplorerAnswers(RunChoice run, Ranks ranks) : run_(std::move(run)), ranks_(std::move(ranks)) {}

  /// The program's events must go here before the first question.
  EventSink sink();

  /// Returns the "result" of the command's JSON with its "files" in base64, or its "error".
  /// `picture` holds the bytes of an image to edit, if any. Throws InputError for a question or a
  /// flag that the page may not use. Several threads may call it, and take turns.
  nlohmann::ordered_json answer(const std::string& question, const Flags& flags,
                                std::string_view picture);

  /// Returns what the page can offer, the graph's layout, and how far training has come.
  nlohmann::ordered_json overview() const;

 private:
  RunChoice run_;
  Ranks ranks_;
  std::mutex mutex_;
  std::string output_;
  nlohmann::ordered_json end_;
};

}  // namespace causalgan::app
