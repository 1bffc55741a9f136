#include "causalgan/run/use/unidentified.h"

#include "causalgan/core/log.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {

std::string require_identified(const Schema& schema, const Query& query,
                               const std::string& obstacle) {
  if (obstacle.empty()) return "";
  if (!query.allows_unidentified) refuse_unidentified(schema, query, obstacle);
  std::string sentence = fmt::format(
      R"(NOT IDENTIFIABLE: "{}" is answered as if hidden causes did not exist, so it may be far off, whatever )"
      "its interval says. {}",
      describe_query(schema, query), obstacle);
  log_warning("{}", sentence);
  return sentence;
}

void mark_unidentified(const fs::path& output, const std::string& sentence) {
  if (output.empty()) return;
  const fs::path path = fs::is_directory(output)
                            ? output / "NOT-IDENTIFIABLE.txt"
                            : fs::path(output.string() + ".NOT-IDENTIFIABLE.txt");
  std::error_code absent;
  if (sentence.empty()) fs::remove(path, absent);
  if (!sentence.empty()) write_file_atomically(path, sentence + '\n');
}

}  // namespace causalgan
