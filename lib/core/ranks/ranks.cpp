#include "causalgan/core/ranks/ranks.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/json.h"
#include "causalgan/core/ranks/cipher.h"
#include "causalgan/core/ranks/mpi.h"

namespace causalgan {

void Ranks::sum(const std::vector<Owned>& parts) const {
  if (count == 1) return;
  if (!hides_sums) return mpi::sum(parts);
  for (const Owned& part : parts) {
    const std::span<float> values = part.values;
    const std::vector<std::string> terms = gather(std::string(as_chars(values)));
    std::ranges::fill(values, 0.0F);
    std::vector<float> term(values.size());
    for (const std::string& bytes : terms) {
      std::memcpy(term.data(), bytes.data(), std::min(bytes.size(), values.size_bytes()));
      std::ranges::transform(values, term, values.begin(), std::plus());
    }
  }
}

std::function<void()> Ranks::start_sum(const std::vector<Owned>& parts) const {
  if (count > 1 && !hides_sums) return mpi::start_sum(parts);
  return [this, parts] { sum(parts); };
}

bool Ranks::any(bool flag) const {
  return count > 1 ? mpi::any(flag) : flag;
}

std::vector<std::string> Ranks::gather(const std::string& text) const {
  if (count == 1) return {text};
  std::vector<std::string> texts = mpi::gather(encrypted(text, key));
  for (std::string& each : texts) each = decrypted(each, key);
  return texts;
}

std::vector<int> Ranks::gather(int number) const {
  std::vector<int> numbers;
  for (const std::string& text : gather(std::to_string(number))) numbers.push_back(std::stoi(text));
  return numbers;
}

void Ranks::broadcast(const std::vector<Owned>& parts) const {
  if (count > 1) mpi::broadcast(parts);
}

Share Ranks::share(const std::string& resource) const {
  const std::vector<std::string> all = gather(fmt::format("{} {}", machine, resource));
  return {static_cast<int>(std::count(all.begin(), all.begin() + index, all[index])),
          static_cast<int>(std::ranges::count(all, all[index]))};
}

Share Ranks::enumerate(int own) const {
  const std::vector<int> counts = gather(own);
  return {std::reduce(counts.begin(), counts.begin() + index),
          std::reduce(counts.begin(), counts.end())};
}

void Ranks::require_same(const std::map<std::string, std::string>& facts) const {
  if (count == 1) return;
  using Json = nlohmann::json;
  const std::vector<std::string> all = gather(dump_json(facts, -1));
  const Json first = Json::parse(all.front());
  for (int rank = 1; rank < count; ++rank) {
    const Json other = Json::parse(all[rank]);
    Json either = first;
    either.update(other);
    for (const auto& entry : either.items()) {
      const std::string ours = first.value(entry.key(), "absent");
      const std::string theirs = other.value(entry.key(), "absent");
      if (ours == theirs) continue;
      throw InputError(
          "the ranks disagree: {} is {} on rank 0 but {} on rank {}. Give every rank the same "
          "command and the same data.",
          entry.key(), ours, theirs, rank);
    }
  }
}

}  // namespace causalgan
