#include "causalgan/data/demo/demo.h"
#include "causalgan/image/scores/distances.h"
#include "causalgan/image/scores/random_features.h"
#include "causalgan/image/scores/readability.h"
#include "support/stages.h"

namespace causalgan {
namespace {

std::vector<Image> demo_faces(int first, int count, int noise = 0) {
  const auto source = demo_images(first + count);
  std::vector<Image> faces;
  Random random(first);
  for (int r = first; r < first + count; ++r) {
    for (std::uint8_t& value : faces.emplace_back(frame_image(source->load(r), {32, 3})).pixels)
      value = static_cast<std::uint8_t>(std::clamp(value + noise * random.normal(), 0.0F, 255.0F));
  }
  return faces;
}

TEST(Copies, AreFoundThroughNoiseButNotAmongNewImages) {
  const std::vector<Image> training = demo_faces(0, 100);
  EXPECT_EQ(share_of_copies(demo_faces(0, 40, 4), training, false), 1);
  EXPECT_LE(share_of_copies(demo_faces(100, 40), training, true), 0.05);
}

TEST(RandomFeatures, GiveADistanceThatGrowsWithTheDamage) {
  const RandomFeatures features(3);
  const at::Tensor real = features(demo_faces(0, 150));
  const auto distance = [&](int noise) {
    return frechet_distance(features(demo_faces(150, 150, noise)), real);
  };
  EXPECT_LT(2 * distance(0), distance(20));
  EXPECT_LT(2 * distance(20), distance(60));
}

TEST(Readability, AsksMoreOfAClassifierWhereALevelHasFewRows) {
  const auto labels = [](int ones) {
    std::string csv = "x\n";
    for (int r = 0; r < 1000; ++r) csv += r < ones ? "1\n" : "0\n";
    return labels_from("digraph { x }", csv);
  };
  EXPECT_FALSE(is_readable(labels(500), 0, 0.55));
  EXPECT_TRUE(is_readable(labels(500), 0, 0.7));
  // A coin reads 4 rows at a balanced accuracy of 0.75 one time in 16.
  EXPECT_FALSE(is_readable(labels(4), 0, 0.75));
  EXPECT_TRUE(is_exaggerated(labels(500), 0, 0.87, 0.98));
  EXPECT_FALSE(is_exaggerated(labels(500), 0, 0.87, 0.9));
  EXPECT_FALSE(is_exaggerated(labels(4), 0, 0.87, 0.98));
}

}  // namespace
}  // namespace causalgan
