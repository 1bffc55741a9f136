#include <ATen/TensorOperators.h>

#include <numeric>

#include "causalgan/image/gan/start/image_release.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/scm/noisy/noisy_tables.h"
#include "privacy/watched_release.h"
#include "support/stages.h"

namespace causalgan {
namespace {

SecureKey release_key() {
  return SecureKey::from_seed(3, "test");
}

std::vector<std::int64_t> all_rows_but(std::int64_t count, std::int64_t absent) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  std::erase(rows, absent);
  return rows;
}

TEST(Release, EachRoundGetsNoiseOfItsOwnForItsShare) {
  Release release(release_key(), 2);
  std::vector<double> first(20'000, 7);
  std::vector<double> second(20'000, 7);
  EXPECT_NEAR(release.add_noise(first, 3, 0.25), 12, 1e-4);
  EXPECT_NEAR(release.add_noise(second, 1, 0.64), 2.5, 1e-4);
  const auto covariance = [](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - 7) * (b[i] - 7);
    return sum / static_cast<double>(a.size());
  };
  EXPECT_NEAR(covariance(first, first) / (12 * 12), 1, 0.04);
  EXPECT_NEAR(covariance(second, second) / (2.5 * 2.5), 1, 0.04);
  EXPECT_NEAR(covariance(first, second) / (12 * 2.5), 0, 0.03);
  EXPECT_THROW(release.add_noise(first, 1, 0.12), std::logic_error);
}

TEST(Release, OneRowMovesTheTablesByExactlyWhatIsCharged) {
  const Labels labels = nine_labels(50);
  const TablePlan plan(labels.schema, 4096);
  WatchedRelease with(release_key(), 2);
  const CountTables tables = release_tables(plan, labels, all_rows_but(50, -1), with);
  WatchedRelease without(&with);
  EXPECT_EQ(release_tables(plan, labels, all_rows_but(50, 17), without), tables);
  EXPECT_NEAR(without.squared_distance(), 1.0 / (2 * 2), 1e-5);
}

/// Dull images with a little noise, but for the first three, which are as unlike them as can be.
class ImagesWithCanaries final : public ImageSource {
 public:
  std::int64_t rows() const override { return 300; }
  std::string identity() const override { return "canaries"; }
  std::string fingerprint() const override { return ""; }
  std::string name(std::int64_t row) const override { return std::to_string(row); }
  Image load(std::int64_t row) const override {
    Image image(16, 16, 1);
    Random random(row);
    for (int i = 0; std::uint8_t& pixel : image.pixels) {
      const std::array<int, 3> extreme = {255, 0, i++ % 16 < 8 ? 255 : 0};
      pixel = row < 3 ? extreme.at(row) : static_cast<int>(100 + row % 7 + random.bits() % 9);
    }
    return image;
  }
};

TEST(Release, OneRowMovesTheImagesStatisticsByNoMoreThanIsCharged) {
  TinyImageData tiny(mixed_labels(300), 16, 1);
  tiny.images =
      std::make_unique<PackedImages>(ImagesWithCanaries(), Framing{16, 1}, tiny.cache.path(), 1);
  tiny.options.noise_size = 32;
  tiny.labels.values[0] = 1e4;  // The first image also has an age beyond all others.
  // The lower noise affords several components in each cell, which takes further rounds.
  for (const auto& [noise, rounds] : {std::pair(3.0, 10), {0.005, 13}}) {
    const auto fit = [&](std::int64_t absent, Release& release) {
      return release_image_model(tiny.data(), all_rows_but(300, absent), 300, tiny.options, 1,
                                 release)
          .to_file();
    };
    WatchedRelease with(release_key(), noise);
    const TensorFile model = fit(-1, with);
    EXPECT_EQ(with.rounds.size(), rounds);
    for (const std::int64_t absent : {0, 1, 2, 3}) {
      WatchedRelease without(&with);
      // Equal results of the rounds give an equal model, so no row reaches it in any other way.
      for (const auto& [name, tensor] : fit(absent, without).tensors)
        EXPECT_TRUE(tensor.equal(model.tensors.at(name))) << name;
      const double spent = without.squared_distance() * noise * noise;
      EXPECT_LE(spent, 1) << "row " << absent << ", noise " << noise;
      EXPECT_TRUE(absent != 0 || spent > 0.4) << "the canary tests too little: " << spent;
    }
  }
}

TEST(Receipt, IsCoveredOnlyByALedgerThatHasAllOfItsCharges) {
  Ledger ledger;
  ledger.units = 100;
  ledger.delta = 1e-5;
  ledger.charges = {{"controller", {0.1, 2, 50}, 1}, {"image", {0.2, 3, 10}, 1}};
  const auto covers_after = [&](const std::function<void(Ledger&)>& change) {
    Ledger other = ledger;
    change(other);
    return covers(other, receipt_of(ledger));
  };
  EXPECT_TRUE(covers_after([](Ledger& later) { later.add_updates("image", 5); }));
  EXPECT_FALSE(covers_after([](Ledger& older) { older.charges.pop_back(); }));
  EXPECT_FALSE(covers_after([](Ledger& older) { older.charges[0].mechanism.steps = 49; }));
  EXPECT_FALSE(covers_after([](Ledger& other) { other.charges[0].mechanism.noise = 20; }));
  EXPECT_FALSE(covers_after([](Ledger& other) { other.charges[0].mechanism.sample_rate = 0.01; }));
  EXPECT_FALSE(covers_after([](Ledger& other) { other.group_by = "patient"; }));
  Ledger seeded = ledger;
  seeded.insecure_seed = true;
  EXPECT_FALSE(covers(ledger, receipt_of(seeded)));
  EXPECT_FALSE(covers(ledger, "{}"));
}

}  // namespace
}  // namespace causalgan
