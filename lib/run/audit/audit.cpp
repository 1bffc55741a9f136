#include "causalgan/run/audit/audit.h"

#include <map>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/repeated_people.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/run/use/counterfactuals.h"
#include "causalgan/run/use/images_to_edit.h"
#include "causalgan/run/use/individuals.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"

namespace causalgan {
namespace {

/// The labels without the unsure guesses, which become NaN.
std::vector<float> sure_labels(const GuessedLabels& guess) {
  std::vector<float> values = guess.values;
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (guess.is_unsure[n]) values[n] = NAN;
  }
  return values;
}

/// One action, and the images that it changes.
struct Trial {
  Individuals individuals;
  int node;
  AuditedAction result;
  std::vector<std::int64_t> rows = {};  ///< of the table
  // These have a row for each of `rows`.
  Labels before = {};
  Labels direct = {};
  Labels total = {};
  Labels sure = {};  ///< `before`, without its unsure guesses
  std::vector<AuditedPair> pairs = {};
};

class Auditor {
 public:
  Auditor(const TrainedRun& run, const AuditOptions& options, const UsersClassifier& classifier)
      : run_(run),
        options_(options),
        schema_(run.record.schema),
        images_(run, {options.data, options.held_out || options.data.empty(), options.full_size}),
        book_(classifier),
        real_{{}, {schema_, {}}} {
    for (const std::string& action : options.actions) add_trial(action);
    choose_groups();
    choose_images();
  }

  Audit audit() {
    std::ranges::for_each(trials_, std::bind_front(&Auditor::follow_action, this));
    const EditJudge judge(real_);
    for (Trial& trial : trials_) {
      make_edits(trial, judge);
      find_matches(trial, judge.matcher());
    }
    book_.finish();
    for (Trial& trial : trials_) {
      for (std::size_t s = 0; s < book_.names().size(); ++s) add_effect(trial, s);
      audit_.actions.push_back(trial.result);
      if (const std::string& mark = trial.individuals.actions().mark(); !mark.empty())
        audit_.caveats.push_back(mark);
    }
    if (!options_.out.empty()) write_files();
    return audit_;
  }

 private:
  void add_trial(const std::string& action) {
    Individuals individuals(run_, images_.table(), {&action, 1}, options_.evidence,
                            /*has_images=*/true,
                            {.allows_unidentified = options_.allows_unidentified});
    const int node = individuals.actions().on_any_row().acted_nodes().front();
    if (!schema_[node].conditions_image) {
      throw InputError(
          R"(--do {}: the run's pictures do not depend on "{}" itself. Audit a node that they show.)",
          action, schema_[node].name);
    }
    trials_.push_back({std::move(individuals), node, {action}});
  }

  void choose_groups() {
    const Table& table = images_.table();
    std::string& column = audit_.group_by = options_.group_by;
    if (column.empty() && table.has_column(run_.record.options.group_by))
      column = run_.record.options.group_by;
    if (column.empty())
      column = find_repeated_people(table, {}, variable_names(schema_), /*has_images=*/true);
    if (column == kNoGroups) column.clear();
    if (!column.empty()) groups_ = table.read(column);
  }

  std::uint32_t group_of(std::int64_t row) const {
    if (audit_.group_by.empty()) return row;
    return is_missing(groups_.cell(row)) ? groups_.spellings.size() + row : groups_.cells[row];
  }

  /// Gives each trial its individuals, and gathers the real images that edits are compared with.
  void choose_images() {
    const Labels& known = trials_.front().individuals.table_labels();
    const std::int64_t most_real = EditJudge::most_images(framing_of(run_.record.options).bytes());
    const auto takes = [&](const Trial& trial, std::span<const float> labels) {
      return (options_.count == 0 || trial.individuals.count() < options_.count) &&
             trial.individuals.may_match(labels);
    };
    // Images are taken for comparison at even steps, as a table may be sorted by its labels.
    const std::int64_t chosen = images_.chosen_count();
    std::int64_t seen = 0;
    bool is_compared = false;
    const auto is_wanted = [&](std::int64_t row) {
      is_compared = seen++ * most_real % chosen < most_real;
      return is_compared || std::ranges::any_of(trials_, [&](const Trial& trial) {
               return takes(trial, known.row(row));
             });
    };
    const auto use = [&](std::int64_t row, Image image, const GuessedLabels& guess) {
      const std::vector<float>& sure = sure_[row] = sure_labels(guess);
      for (Trial& trial : trials_) {
        if (!takes(trial, guess.values)) continue;
        if (guess.is_unsure[trial.node]) {
          ++trial.result.unsure;
        } else if (!has_value_already(trial, row, guess.values)) {
          trial.individuals.take(row, guess.values);
        }
      }
      if (!is_compared) return;
      real_.images.push_back(std::move(image));
      std::ranges::copy(sure, std::back_inserter(real_.labels.values));
      real_rows_.push_back(row);
    };
    images_.visit(known, options_.seed, is_wanted, use);
  }

  static bool has_value_already(const Trial& trial, std::int64_t row,
                                std::span<const float> labels) {
    return std::ranges::any_of(trial.individuals.actions().of_row(row), [&](const Assignment& set) {
      return set.value == labels[set.node];
    });
  }

  /// Finds the labels after the action, for the individuals whom it changes.
  void follow_action(Trial& trial) {
    Individuals& individuals = trial.individuals;
    const auto& [action, unsure] = std::tie(trial.result.action, trial.result.unsure);
    const std::string left_out = fmt::format(
        R"(left out {} whose "{}" is not in the data, and cannot be read surely from the picture)",
        count_of(unsure, "picture"), schema_[trial.node].name);
    if (individuals.count() > 0) individuals.act(options_.seed);
    trial.before = trial.direct = trial.total = trial.sure = {schema_, {}};
    for (std::int64_t i = 0; i < individuals.count(); ++i) {
      const std::span before = individuals.before(i, 1);
      const std::span after = individuals.after(i, 1);
      if (before[trial.node] == after[trial.node]) continue;
      trial.rows.push_back(individuals.table_rows()[i]);
      std::ranges::copy(before, std::back_inserter(trial.before.values));
      std::ranges::copy(after, std::back_inserter(trial.total.values));
      std::ranges::copy(sure_[trial.rows.back()], std::back_inserter(trial.sure.values));
    }
    if (trial.rows.empty()) {
      throw InputError("--do {} changes no picture of {}{}{}", action, images_.table().source(),
                       options_.evidence.empty() ? "" : " that matches --given",
                       unsure > 0 ? "; it " + left_out : "");
    }
    trial.direct = with_new_values(trial, trial.before);
    if (unsure == 0) return;
    audit_.caveats.push_back(fmt::format("The audit of {} {}.", action, left_out));
    log_warning("{}", audit_.caveats.back());
  }

  /// Returns `labels` with the acted node's values from after the action.
  Labels with_new_values(const Trial& trial, Labels labels) const {
    for (std::size_t i = trial.node; i < labels.values.size(); i += schema_.size())
      labels.values[i] = trial.total.values[i];
    return labels;
  }

  /// Has a real image scored, unless it already is.
  AuditedImage scored_image(std::int64_t row, const Image* loaded = nullptr) {
    const auto [place, is_new] = numbers_.try_emplace(row);
    if (is_new)
      place->second =
          book_.add(loaded != nullptr ? *loaded : images_.load({&row, 1}).shown.front());
    return {place->second, group_of(row)};
  }

  void make_edits(Trial& trial, const EditJudge& judge) {
    constexpr std::int64_t kMostJudged = 2000;
    const std::int64_t count = std::ssize(trial.rows);
    ImageSet originals{{}, trial.sure};
    ImageSet edits{{}, with_new_values(trial, trial.sure)};
    for (std::int64_t first = 0; first < count; first += ImagesToEdit::kAtOnce) {
      const std::int64_t rows = std::min(ImagesToEdit::kAtOnce, count - first);
      const auto edit = [&](const std::vector<Image>& images, const Labels& from,
                            const Labels& to) {
        const auto part = [&](const Labels& labels) {
          return std::span(labels.values).subspan(first * schema_.size(), rows * schema_.size());
        };
        return run_.editor->edit(images, part(from), part(to));
      };
      const auto loaded = images_.load(std::span(trial.rows).subspan(first, rows));
      const std::vector<Image> there = edit(loaded.framed, trial.before, trial.direct);
      const std::vector<Image> direct = images_.show(loaded, there);
      const std::vector<Image> total =
          images_.show(loaded, edit(loaded.framed, trial.before, trial.total));
      // The way back starts from the shown edit, so that the placebo lacks the same detail.
      const std::vector<Image> placebo =
          images_.show({there, direct}, edit(there, trial.direct, trial.before));
      for (std::int64_t r = 0; r < rows; ++r) {
        AuditedPair& pair =
            trial.pairs.emplace_back(scored_image(trial.rows[first + r], &loaded.shown[r]));
        pair.direct = book_.add(direct[r]);
        pair.total = total[r] == direct[r] ? pair.direct : book_.add(total[r]);
        pair.placebo = book_.add(placebo[r]);
        if (first + r >= kMostJudged) continue;
        originals.images.push_back(loaded.framed[r]);
        edits.images.push_back(there[r]);
      }
      log_progress("pictures", first + rows, count);
    }
    trial.result.quality = judge.judge(originals, edits, options_.seed);
    if (!std::isnan(trial.result.quality.completeness.value)) return;
    const std::vector<ScoredEdit> remembered =
        remembered_scores(run_, {&trial.node, 1}, trial.before.values, trial.total.values);
    if (remembered.size() == 1) trial.result.quality = remembered.front().quality;
  }

  void find_matches(Trial& trial, const LabelMatcher& matcher) {
    constexpr std::int64_t kCandidates = 2000;
    constexpr std::size_t kMostMatches = 32;
    const Labels wanted = with_new_values(trial, trial.sure);
    for (std::int64_t i = 0; i < wanted.rows(); ++i) {
      Random random(options_.seed, Purpose::evaluation, 2, i);
      std::vector<std::int64_t> found =
          matcher.find(wanted.row(i), trial.sure.row(i), kCandidates, random);
      for (std::size_t k = 0; k < std::min(found.size(), kMostMatches); ++k) {
        std::swap(found[k], found[k + random.bits() % (found.size() - k)]);
        trial.pairs[i].matches.push_back(scored_image(real_rows_[found[k]]));
      }
    }
  }

  void add_effect(Trial& trial, std::size_t score) {
    constexpr std::size_t kMostSheets = 4;
    constexpr std::size_t kOnSheet = 12;
    const std::span scores = book_.scores(score);
    AuditEffect& effect = trial.result.effects.emplace_back(
        measure_effect(trial.pairs, trial.sure, scores, options_.threshold));
    effect.score = book_.names()[score];
    judge_effect(effect, trial.result.quality.completeness);
    if (score >= kMostSheets) return;

    std::vector<std::int64_t> order(trial.pairs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) {
      return std::abs(scores[trial.pairs[i].direct] - scores[trial.pairs[i].original.number]);
    });
    order.resize(std::min(order.size(), kOnSheet));
    PairSheet& sheet = trial.result.most_changed.emplace_back("do " + trial.result.action);
    for (const std::int64_t i : order) {
      const auto loaded = images_.load({&trial.rows[i], 1});
      const auto edits = run_.editor->edit(loaded.framed, trial.before.row(i), trial.direct.row(i));
      sheet.add(loaded.shown.front(), images_.show(loaded, edits).front());
    }
  }

  void write_files() {
    const fs::path folder = options_.out;
    AtomicFile table(folder / "pairs.csv");
    table.write("action,score,source,before,direct,total,placebo\n");
    for (const Trial& trial : trials_) {
      for (std::size_t s = 0; s < book_.names().size(); ++s) {
        const std::span scores = book_.scores(s);
        for (std::size_t i = 0; const AuditedPair& pair : trial.pairs) {
          table.write(fmt::format(
              "{},{},{},{},{},{},{}\n", csv_field(trial.result.action), csv_field(book_.names()[s]),
              csv_field(images_.name(trial.rows[i++])), scores[pair.original.number],
              scores[pair.direct], scores[pair.total], scores[pair.placebo]));
        }
      }
      if (const std::string& mark = trial.individuals.actions().mark(); !mark.empty())
        mark_unidentified(folder, mark);
    }
    table.commit();
    mark_as_not_private(run_, folder);
    write_file_atomically(folder / "report.html", audit_page(audit_));
  }

  const TrainedRun& run_;
  const AuditOptions& options_;
  const Schema& schema_;
  ImagesToEdit images_;
  ScoreBook book_;
  std::vector<Trial> trials_;
  Column groups_;
  ImageSet real_;                                    // The images that edits are compared with,
  std::vector<std::int64_t> real_rows_;              // and their rows in the table.
  std::map<std::int64_t, std::vector<float>> sure_;  // The sure labels of each row that was read.
  std::map<std::int64_t, std::int64_t> numbers_;     // The place among the scores, for each row.
  Audit audit_;
};

}  // namespace

Audit audit_classifier(const TrainedRun& run, const AuditOptions& options,
                       const UsersClassifier& classifier) {
  require_outside_private_run(run, options.out);
  Auditor auditor(run, options, classifier);
  if (!options.out.empty()) make_empty_folder(options.out);
  return auditor.audit();
}

}  // namespace causalgan
