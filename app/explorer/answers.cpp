#include "explorer/answers.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/json.h"
#include "causalgan/graph/writers.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/store/curves.h"
#include "causalgan/run/use/status.h"
#include "requests.h"

namespace causalgan::app {
namespace {

using PageJson = nlohmann::ordered_json;

struct PageQuestion {
  std::string command;
  std::vector<std::string> flags = {};  ///< all that the page may set
  std::string count = {};               ///< how many rows it draws, if it writes any
  std::string out = {};                 ///< where they go, in a temporary folder
};

const PageQuestion& question_named(const std::string& name) {
  static const std::map<std::string, PageQuestion> questions = {
      {"describe", {"describe"}},
      {"query", {"query", {"target", "do", "given", "seed"}}},
      {"labels", {"sample", {"do", "given", "seed"}, "2000", "out/metadata.csv"}},
      {"sample", {"sample", {"do", "given", "seed"}, "16", "out/"}},
      {"counterfactual", {"counterfactual", {"do", "given", "seed", "held-out"}, "8", "out/"}}};
  const auto found = questions.find(name);
  if (found == questions.end()) throw InputError("the explorer has no such question");
  return found->second;
}

PageJson layout_json(const Schema& schema) {
  constexpr BoxStyle kCards{.width = 140, .height = 84, .layer_gap = 40, .most_in_layer = 5};
  const GraphLayout layout = lay_out_graph(causal_graph_of(schema), kCards);
  PageJson json = {
      {"width", layout.width}, {"height", layout.height}, {"arrows", PageJson::array()}};
  for (const auto& [name, left, top, width] : layout.boxes) {
    json["boxes"].push_back({{"name", name},
                             {"left", left},
                             {"top", top},
                             {"width", width},
                             {"height", kCards.height}});
  }
  for (const auto& [from, to, path] : layout.arrows) {
    json["arrows"].push_back(
        {{"from", layout.boxes[from].name}, {"to", layout.boxes[to].name}, {"path", path}});
  }
  return json;
}

}  // namespace

EventSink ExplorerAnswers::sink() {
  return [this](const PageJson& event) {
    if (event["event"] == "output") output_ += event["text"].get<std::string>();
    if (event["event"] == "end") end_ = event;
  };
}

PageJson ExplorerAnswers::answer(const std::string& question, const Flags& flags,
                                 std::string_view picture) {
  const auto& [command, offered, count, out] = question_named(question);
  std::vector<std::array<std::string, 2>> settings = {{"run", run_.folder}, {"json", "true"}};
  for (const auto& [flag, value] : flags) {
    if (std::ranges::count(offered, flag) == 0)
      throw InputError("the explorer does not offer --{:.80} here", flag);
    settings.push_back({flag, value});
  }
  const TemporaryFolder scratch;
  make_folder(scratch.path() / "out");
  if (!picture.empty() || flags.contains("held-out")) {
    if (command != "counterfactual") throw InputError("only a counterfactual takes a picture");
    if (read_record({run_.folder}).options.privacy.is_on())
      throw InputError("the explorer shows no real picture for a private run");
  }
  if (!picture.empty()) {
    const fs::path file = scratch.path() / "picture.png";  // The decoder goes by the content.
    File(file, File::Mode::write).write(picture);
    settings.push_back({"data", file.string()});
  }
  if (!out.empty()) {
    settings.insert(
        settings.end(),
        {{"count", count}, {"out", (scratch.path() / out).string()}, {"devices", run_.devices}});
  }
  if (run_.threads > 0 && command != "describe")
    settings.push_back({"threads", std::to_string(run_.threads)});

  const std::scoped_lock turn(mutex_);
  output_.clear();
  answer_request(dump_json({{"command", command}, {"settings", settings}}), ranks_);
  if (end_.contains("error")) return {{"error", end_["error"]}};
  PageJson reply = {{"result", parse_json(output_)}, {"files", PageJson::object()}};
  for (const fs::path& file : visible_entries(scratch.path() / "out"))
    reply["files"][file.filename().string()] = base64(read_file(file));
  return reply;
}

PageJson ExplorerAnswers::overview() const {
  const RunFolder folder{run_.folder};
  const RunRecord record = read_record(folder);
  const bool is_private = record.options.privacy.is_on();
  const bool edits = fs::exists(folder.editor()) && !is_private;
  PageJson json = {{"run", run_.folder},
                   {"draws", fs::exists(folder.generator())},
                   {"edits", edits},
                   {"holds_out", edits && record.held_out_rows > 0 && !record.exported},
                   {"layout", layout_json(record.schema)},
                   {"training", nullptr}};
  if (record.exported) return json;
  const RunStatus status =
      run_status(folder, record, is_private ? std::optional(read_ledger(folder)) : std::nullopt);
  if (status.finished) return json;
  PageJson& training = json["training"] = {{"text", status.describe()},
                                           {"step", status.step},
                                           {"steps", status.steps},
                                           {"curves", PageJson::array()}};
  for (const auto& [title, points, unit] : read_curves(folder.metrics()))
    training["curves"].push_back({{"title", title}, {"points", points}, {"unit", unit}});
  return json;
}

}  // namespace causalgan::app
