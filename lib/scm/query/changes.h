#pragma once

#include "causalgan/core/random.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// The values of the flags that describe a world.
struct ScenarioTexts {
  std::span<const std::string> actions = {};   ///< --do
  std::span<const std::string> evidence = {};  ///< --given
  std::span<const std::string> before = {};    ///< --before
  std::span<const std::string> kept = {};      ///< --keep
  std::span<const std::string> baseline =
      {};  ///< --against, under which the kept nodes get their values
  bool allows_unidentified = false;
};

/// Like `parse_query`, but actions may also be NAME+=X, with any of + - * /, or NAME~uniform,
/// NAME~LOW..HIGH or NAME~VALUE:SHARE,... Throws InputError if a node has two actions.
Query parse_scenario(const Schema& schema, const ScenarioTexts& texts);

/// Returns the value that a node has after a change. `natural` is the one that it would have had,
/// or for a kept node, the one to keep.
float apply_change(const Change& change, const Variable& node, float natural, Random random);

/// Returns the schema with the ranges and steps that its nodes have after the query's changes.
/// Values keep their meaning.
Schema schema_after(Schema schema, const Query& query);

}  // namespace causalgan
