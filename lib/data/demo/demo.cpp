#include "causalgan/data/demo/demo.h"

#include <fmt/format.h>

#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset_writer.h"

namespace causalgan {
namespace {

constexpr std::string_view kDemoHeader =
    "Young,Male,Eyeglasses,Bald,Mustache,Smiling,Wearing_Lipstick,"
    "Mouth_Slightly_Open,Narrow_Eyes\n";

std::string demo_line(const FaceLabels& f) {
  return fmt::format("{:d},{:d},{:d},{:d},{:d},{:d},{:d},{:d},{:d}\n", f.young, f.male,
                     f.eyeglasses, f.bald, f.mustache, f.smiling, f.lipstick, f.mouth_open,
                     f.narrow_eyes);
}

Image demo_face(std::int64_t row, const FaceLabels& labels) {
  return draw_face(labels, Random(0, Purpose::demo_style, 0, row));
}

class DemoImages final : public ImageSource {
 public:
  explicit DemoImages(std::int64_t rows) : rows_(rows) {}

  std::int64_t rows() const override { return rows_; }
  std::string identity() const override { return std::string(kDemoName); }
  std::string name(std::int64_t row) const override { return fmt::format("demo face {}", row); }

  /// Hashes only the first 200 faces. The images change only when the program does, and such a
  /// change will show in some of those.
  std::string fingerprint() const override {
    std::string pixels;
    for (int row = 0; row < 200; ++row) {
      const Image face = load(row);
      pixels += as_chars(std::span(face.pixels));
    }
    return hash_hex(pixels);
  }

  Image load(std::int64_t row) const override { return demo_face(row, demo_labels(row)); }

 private:
  std::int64_t rows_;
};

}  // namespace

std::vector<std::string> demo_names() {
  return split(kDemoHeader, ',');
}

FaceLabels demo_labels(std::int64_t row) {
  return demo_labels(row, {});
}

FaceLabels demo_labels(std::int64_t row, const DemoAction& action) {
  Random random(0, Purpose::demo_labels, 0, row);
  std::size_t label = 0;
  // The tables below hold CelebA's conditional frequencies, rounded. The parents' values, read as
  // binary digits, give the index into a table.
  const auto draw = [&](std::initializer_list<float> table, auto... parents) {
    int index = 0;
    ((index = 2 * index + (parents ? 1 : 0)), ...);
    return action.at(label++).value_or(random.uniform() < table.begin()[index]);
  };
  FaceLabels f;
  f.young = draw({0.77F});
  f.male = draw({0.42F});
  f.eyeglasses = draw({0.17F, 0.04F}, f.young);
  f.bald = draw({0, 0.11F, 0, 0.02F}, f.young, f.male);
  f.mustache = draw({0, 0.14F, 0, 0.08F}, f.young, f.male);
  f.smiling = draw({0.68F, 0.43F, 0.52F, 0.38F}, f.young, f.male);
  f.lipstick = draw({0.74F, 0.01F, 0.81F, 0.01F}, f.young, f.male);
  f.mouth_open = draw({0.23F, 0.75F, 0.22F, 0.77F}, f.young, f.smiling);
  f.narrow_eyes =
      draw({0.10F, 0.15F, 0.10F, 0.18F, 0.09F, 0.12F, 0.08F, 0.16F}, f.young, f.male, f.smiling);
  return f;
}

std::string demo_csv(std::int64_t rows) {
  std::string text(kDemoHeader);
  for (std::int64_t row = 0; row < rows; ++row) text += demo_line(demo_labels(row));
  return text;
}

Table demo_table() {
  return Table(demo_csv(kDemoRows), "the demo data");
}

void write_demo(const fs::path& folder, std::int64_t first, std::int64_t rows,
                const DemoAction& action) {
  DatasetWriter writer(folder, kDemoHeader);
  for (std::int64_t row = first; row < first + rows; ++row) {
    const FaceLabels labels = demo_labels(row, action);
    writer.add(demo_face(row, labels), demo_line(labels));
  }
  writer.commit();
}

std::unique_ptr<ImageSource> demo_images(std::int64_t rows) {
  return std::make_unique<DemoImages>(rows);
}

}  // namespace causalgan
