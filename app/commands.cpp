#include "commands.h"

#include <filesystem>

#include "causalgan/causalgan.h"
#include "causalgan/core/allocator.h"
#include "causalgan/core/files.h"
#include "causalgan/core/json.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/towers/faults.h"
#include "causalgan/run/options/config_file.h"
#include "flags.h"

namespace causalgan::app {

std::vector<Command> add_commands(CLI::App& app, const Ranks& ranks) {
  std::vector commands = {
      add_pretrain(app, ranks), add_train(app, ranks), add_sample(app),    add_query(app),
      add_counterfactual(app),  add_audit(app),        add_eval(app),      add_report(app),
      add_figures(app),         add_status(app),       add_export(app),    add_privacy(app),
      add_doctor(app, ranks),   add_describe(app),     add_completion(app)};
  for (const auto add_group : {add_graph_commands, add_data_commands}) {
    std::ranges::move(add_group(app), std::back_inserter(commands));
  }
  return commands;
}

Settings gather_settings(const Command& chosen, const std::vector<Command>& commands,
                         const std::string& config, const Settings& given) {
  if (config.empty()) return given;
  const OptionList none;
  CommandOptions sections;
  for (const Command& command : commands) {
    sections[command_name(*command.parser)] = &command.options;
    if (const std::string group = command_name(*command.parser->get_parent()); !group.empty())
      sections[group] = &none;
  }
  return overrule(
      chosen.options,
      read_config(read_text_file(config), config, sections, command_name(*chosen.parser)), given);
}

Failure explain(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return {error.what(), kBadInput};
  if (const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&error))
    return {of_file->path1().string() + ": " + of_file->code().message(), kFailed};
  if (dynamic_cast<const Error*>(&error) != nullptr || !is_out_of_memory(error))
    return {plain_message(error), kFailed};
  return {fmt::format("out of memory: this process may use {}. Try fewer rows or samples, or a "
                      "smaller --batch-size, --image-size or --width.",
                      format_bytes(usable_memory())),
          kFailed};
}

}  // namespace causalgan::app
