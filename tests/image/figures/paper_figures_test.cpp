#include "causalgan/image/figures/paper_figures.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/figures/figures.h"
#include "support/stages.h"

namespace causalgan {
namespace {

class Figures : public testing::Test {
 protected:
  void build(Labels labels) {
    tiny = std::make_unique<TinyImageData>(std::move(labels));
    generator = std::make_unique<Generator>(tiny->labels.schema, tiny->options);
    generator->weights =
        to_tensor(generator->network.layout().initial_values(Random(1)), {-1}, at::kCPU);
  }

  std::map<std::string, Image> of_node(int node) const {
    std::map<std::string, Image> images;
    for (Figure& figure : PaperFigures(tiny->scm, *generator, 7).of_node(node))
      images[figure.file_name] = std::move(figure.image);
    return images;
  }

  std::unique_ptr<TinyImageData> tiny;
  std::unique_ptr<Generator> generator;
};

TEST_F(Figures, ShowTheQueriesThatTheirNamesSay) {
  build(labels_from("digraph { a -> b }", "a,b\n0,0\n1,1\n"));
  const std::map<std::string, Image> images = of_node(1);
  const Assignment one{1, 1, "1"}, zero{1, 0, "0"};
  const auto sheet = [&](const Query& left, const Query& right) {
    return draw_samples(tiny->scm, *generator, std::array{left, right}, 36, 7);
  };
  EXPECT_TRUE(images.at("b-do.png") == sheet({{one}, {}}, {{zero}, {}}));
  EXPECT_TRUE(images.at("b-given.png") == sheet({{}, {one}}, {{}, {zero}}));
  EXPECT_TRUE(images.at("b-do-vs-given-1.png") == sheet({{one}, {}}, {{}, {one}}));
  EXPECT_TRUE(images.at("b-do-vs-given-0.png") == sheet({{zero}, {}}, {{}, {zero}}));
}

TEST_F(Figures, ASweepKeepsEachRowsNoiseAndLetsChildrenFollow) {
  build(labels_from("digraph { a -> b }", "a,b\n0,0\n1,1\n"));
  Panel expected{"do a=0 to 1", {}, 8};
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column) {
      const std::array<std::optional<float>, 2> set = {static_cast<float>(column) / 7,
                                                       std::nullopt};
      const std::vector<float> values = tiny->scm.generate(
          1, [&](std::int64_t) { return Random(7, Purpose::sampled_labels, 0, row); }, set);
      expected.images.push_back(generator->draw(values, 7, row).front());
    }
  }
  const std::vector<std::uint8_t> actual = of_node(0).at("a-sweep.png").pixels;
  const std::vector<std::uint8_t> exact = draw_grid({&expected, 1}).pixels;
  // Another batch size may round a pixel the other way.
  EXPECT_TRUE(std::ranges::equal(actual, exact, [](int a, int b) { return std::abs(a - b) <= 1; }));
}

TEST_F(Figures, HaveSafeNamesAndLeaveOutWhatCannotBeGiven) {
  build(labels_from(R"(digraph { "../x" -> rare })", "../x,rare\n0.5,0\n1.5,1\n"));
  if (const auto& bias = tiny->scm.model.mechanisms[1].back().bias)
    tiny->scm.weights[bias->offset] = -30;
  using testing::Key;
  EXPECT_THAT(of_node(0), testing::ElementsAre(Key("___x.0-do.png"), Key("___x.0-sweep.png")));
  EXPECT_THAT(of_node(1), testing::ElementsAre(Key("rare-do-vs-given-0.png"), Key("rare-do.png"),
                                               Key("rare-sweep.png")));
}

}  // namespace
}  // namespace causalgan
