#include "causalgan/image/scores/edit_judge.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/stages.h"

namespace causalgan {
namespace {

/// Noisy images of 16 x 16, in which `left` brightens the left half and `right` the right one, by
/// 40 each. The two labels mostly agree, and `unseen` does not show.
class Halves {
 public:
  explicit Halves(std::uint64_t seed) : random_(seed) {}

  ImageSet draw(int count, std::optional<int> left = std::nullopt) {
    ImageSet set{{}, {schema_, {}}};
    for (int i = 0; i < count; ++i) {
      const int own = left.value_or(i % 2);
      const int right = random_.uniform() < 0.8F ? own : 1 - own;
      const float light = 10 * random_.normal();
      Image& image = set.images.emplace_back(16, 16, 1);
      for (int p = 0; p < 256; ++p) {
        image.pixels[p] = static_cast<std::uint8_t>(
            100 + light + static_cast<float>(40 * (p % 16 < 8 ? own : right)) +
            8 * random_.normal());
      }
      for (const int value : {own, right, static_cast<int>(random_.bits() % 2)})
        set.labels.values.push_back(static_cast<float>(value));
    }
    return set;
  }

  /// Flips the label of `node`, and adds what `change` gives for each pixel's column.
  static ImageSet edited(ImageSet set, int node, const std::function<int(int)>& change) {
    for (std::int64_t r = 0; r < set.size(); ++r) {
      float& label = set.labels.values[3 * r + node];
      label = 1 - label;
      for (int p = 0; p < 256; ++p) set.images[r].pixels[p] += change(p % 16);
    }
    return set;
  }

 private:
  Random random_;
  Schema schema_ =
      labels_from("digraph { left; right; unseen }", "left,right,unseen\n0,0,0\n1,1,1\n").schema;
};

TEST(EditJudge, MeasuresTheShareOfTheTrueChangeWithAnHonestInterval) {
  int covered = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Halves halves(seed);
    const ImageSet real = halves.draw(300);
    const ImageSet originals = halves.draw(40, 0);
    const Measured share =
        EditJudge(real)
            .judge(originals, Halves::edited(originals, 0, [](int x) { return x < 8 ? 24 : 0; }), 0)
            .completeness;
    EXPECT_LT(share.high - share.low, 0.3);
    covered += share.low < 0.6 && 0.6 < share.high ? 1 : 0;
  }
  EXPECT_GE(covered, 17);
}

TEST(EditJudge, GivesNoCreditForAnotherLabelsChangeAndNoticesNoise) {
  Halves halves(1);
  const ImageSet real = halves.draw(2000);
  const ImageSet originals = halves.draw(200, 0);
  const EditJudge judge(real);
  const auto quality = [&](int node, const std::function<int(int)>& change) {
    return judge.judge(originals, Halves::edited(originals, node, change), 0);
  };
  const EditQuality whole = quality(0, [](int x) { return x < 8 ? 40 : 0; });
  EXPECT_NEAR(whole.completeness.value, 1, 0.1);
  EXPECT_NEAR(whole.feature_completeness.value, 1, 0.1);
  EXPECT_GT(whole.realism.value, 0.85);
  EXPECT_NEAR(quality(0, [](int x) { return x < 8 ? 0 : 40; }).completeness.value, 0, 0.1);
  EXPECT_LT(quality(0, [](int x) { return x < 8 ? 80 * (x % 2) : 0; }).realism.value, 0.1);
  EXPECT_TRUE(std::isnan(quality(2, [](int /*x*/) { return 0; }).completeness.value));
}

}  // namespace
}  // namespace causalgan
