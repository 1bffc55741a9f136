// How networks with branches start, use memory, and refuse mistakes.

#include <c10/core/Storage.h>
#include <gmock/gmock.h>

#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/skips.h"
#include "causalgan/engine/nn/tensors.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Doubles its input in place, and shows a test each input and gradient. It does not override
/// `input_use`, so the network has to rely on the default.
class Doubling final : public Layer {
 public:
  explicit Doubling(std::function<void(const at::Tensor&)> look) : look_(std::move(look)) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& /*saved*/) const override {
    look_(input);
    return input.mul_(2);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    look_(output_gradient);
    return output_gradient.mul(2);
  }

 private:
  std::function<void(const at::Tensor&)> look_;
};

/// Copies its input, and hands each copy to a test.
class Copying final : public Layer {
 public:
  explicit Copying(std::function<void(const at::Tensor&)> look) : look_(std::move(look)) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& /*saved*/) const override {
    at::Tensor copy = input.clone();
    look_(copy);
    return copy;
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return output_gradient;
  }

  InputUse input_use() const override { return InputUse::reads; }

 private:
  std::function<void(const at::Tensor&)> look_;
};

at::Tensor starting_weights(const Network& network) {
  return to_tensor(network.layout().initial_values(Random(1)), {-1}, at::kCPU);
}

TEST(Branches, ModulationAndResidualBlocksStartAsTheIdentity) {
  for (const Start start : {Start::pytorch, Start::xavier, Start::dcgan}) {
    Network net{ParameterLayout(start)};
    add_modulation(net, "modulation", Network::condition(), 2, 3);
    add_residual(net, [&] {
      add_convolution(net, "first", 3, 4, 3);
      add_convolution(net, "last", 4, 3, 3, {.starts_at_zero = true});
    });
    const at::Tensor images = random_tensor({2, 3, 5, 5}, 2);
    EXPECT_TRUE(net.infer(starting_weights(net), images, random_tensor({2, 2}, 3)).equal(images));
  }
}

TEST(Branches, LayersWithoutABiasHaveNoParameterForIt) {
  Network net;
  add_convolution(net, "same", 1, 1, 3, {.bias = false});
  add_downsample(net, "down", 1, 1, 4, {.bias = false});
  add_upsample(net, "up", 1, 1, {4, 4}, 4, {.bias = false});
  add_flatten(net, 1, 4);
  add_projection_head(net, "head", Network::condition(), 2, 16);
  std::vector<std::string> names;
  for (const Parameter& parameter : net.layout().parameters()) names.push_back(parameter.name);
  EXPECT_THAT(names, ElementsAre("same.weight", "down.weight", "up.weight", "head.weight",
                                 "head.bias", "head.embedding.weight"));
}

TEST(Branches, AnActivationWorksInPlaceUnlessItsInputIsStillNeeded) {
  for (const bool is_needed : {false, true}) {
    const void* produced = nullptr;
    const void* consumed = nullptr;
    Network net;
    net.add(std::make_shared<Copying>([&](const at::Tensor& x) { produced = x.data_ptr(); }));
    const auto copy = net.current();
    add_unflatten(net, 1, 2);
    net.add(std::make_shared<Doubling>([&](const at::Tensor& x) { consumed = x.data_ptr(); }));
    add_flatten(net, 1, 2);
    if (is_needed) add_sum(net, copy);
    const at::Tensor input = random_tensor({3, 4}, 1);
    EXPECT_TRUE(net.forward(input, input).output.equal(input.mul(is_needed ? 3 : 2)));
    EXPECT_EQ(produced != consumed, is_needed);
  }
}

TEST(Branches, TheOutputSurvivesALaterBranch) {
  Network net;
  net.add(std::make_shared<Copying>([](const at::Tensor&) {}));
  add_branch(net, net.current(), [&] { add_tanh(net); });
  const at::Tensor input = random_tensor({3, 4}, 1);
  EXPECT_TRUE(net.infer(input, input).equal(input));
}

TEST(Branches, InferFreesEachValueAfterItsLastUse) {
  std::vector<c10::weak_intrusive_ptr<c10::StorageImpl>> made;
  std::vector<std::ptrdiff_t> alive;
  Network net;
  const auto add_copies = [&](int count) {
    for (int i = 0; i < count; ++i) {
      net.add(std::make_shared<Copying>([&](const at::Tensor& x) {
        made.push_back(x.storage().getWeakStorageImpl());
        alive.push_back(std::ranges::count(made, false, [](auto& s) { return s.expired(); }));
      }));
    }
  };
  add_copies(3);
  add_residual(net, [&] { add_copies(3); });
  add_copies(2);
  const at::Tensor input = random_tensor({3, 4}, 1);
  net.infer(input, input);
  // A step needs its input and its output. Inside the block, the skipped value lives as well.
  EXPECT_THAT(alive, ElementsAre(1, 2, 2, 2, 3, 3, 1, 2));
}

TEST(Branches, BackwardSkipsTheConditionsLayersUnlessTheyAreWanted) {
  int calls = 0;
  Network net;
  add_sum(net, add_branch(net, Network::condition(), [&] {
            net.add(std::make_shared<Doubling>([&](const at::Tensor&) { ++calls; }));
          }));
  const at::Tensor x = random_tensor({3, 4}, 1);
  const Pass pass = net.forward(x, x, x);
  net.backward(pass, x, {{}, /*input=*/true});
  EXPECT_EQ(calls, 1);
  at::Tensor by_condition;
  net.backward(pass, x, {}, nullptr, &by_condition);
  EXPECT_EQ(calls, 2);
}

TEST(Branches, ASideInputDoesNotShiftTheLayersPlacesInATrail) {
  Network net;
  add_linear(net, "first", 2, 3);
  net.add_side_input(3);
  add_linear(net, "second", 3 + 2, 4);
  const at::Tensor x = random_tensor({6, 2}, 1);
  const Pass pass = net.forward(starting_weights(net), x, x);
  std::vector<at::Tensor> trail;
  net.backward(pass, pass.output, {}, &trail);
  EXPECT_EQ(trail[0].size(1), 3);
  EXPECT_TRUE(trail[1].equal(pass.output));
}

TEST(Branches, CalibrateReadsTheCondition) {
  Network net;
  add_modulation(net, "modulation", Network::condition(), 2, 3);
  add_residual(net, [&] {
    add_leaky_relu(net, 0.2);
    add_batch_norm(net, "norm", 3);
  });
  const at::Tensor weights = random_tensor({net.layout().size()}, 1);
  const at::Tensor images = random_tensor({8, 3, 4, 4}, 2);
  const at::Tensor labels = random_tensor({8, 2}, 3);
  const at::Tensor in_training = net.forward(weights, images, labels).output;
  net.calibrate(weights, images, labels);
  EXPECT_LT(relative_error(net.infer(weights, images.slice(0, 7), labels.slice(0, 7)),
                           in_training.slice(0, 7)),
            1e-5);
}

TEST(Branches, MistakesAreNamed) {
  const at::Tensor x = random_tensor({3, 4}, 1);
  const auto refused = [](const char* text) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  };
  for (const auto join : {add_sum, add_concatenation, add_film}) {
    Network net;
    join(net, Network::condition());
    EXPECT_THAT([&] { net.infer(x, x); }, refused("reads a condition, but none was given"));
    // One row would be broadcast to the others, if nothing checked it.
    EXPECT_THAT([&] { net.forward(x, x, random_tensor({1, 8}, 2)); },
                refused("the shapes are [3, 4] and [1, 8]"));
  }

  Network net;
  add_projection_head(net, "head", Network::condition(), 4, 4);
  const at::Tensor weights = starting_weights(net);
  EXPECT_THAT([&] { net.infer(weights, x, x.slice(0, 2)); }, refused("[3, 4] and [1, 4]"));
  const Pass pass = net.forward(weights, x, x);
  EXPECT_THAT([&] { net.add_penalty_gradient(pass, {}, x, weights); }, refused("but got 0"));
  EXPECT_THAT([&] { net.add_weighted_gradient(pass, {}, x, weights); }, refused("but got 0"));
  EXPECT_THAT([&] { Network().continue_from(net.current()); }, refused("another network"));
}

TEST(Branches, APenaltyRefusesAProjectionOfTheInputOnItself) {
  Network net;
  add_projection_head(net, "head", Network::input(), 4, 4);
  const at::Tensor weights = starting_weights(net);
  const Pass pass = net.forward(weights, random_tensor({3, 4}, 1));
  std::vector<at::Tensor> trail;
  const at::Tensor slope = net.backward(pass, pass.output, {{}, /*input=*/true}, &trail);
  EXPECT_THAT([&] { net.add_penalty_gradient(pass, trail, slope, weights.clone()); },
              ThrowsMessage<std::logic_error>(HasSubstr("both depend on the input")));
}

}  // namespace
}  // namespace causalgan
