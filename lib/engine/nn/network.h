#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <memory>
#include <optional>
#include <vector>

#include "causalgan/engine/nn/layout.h"
#include "causalgan/engine/nn/row_gradients.h"

namespace causalgan {

/// What one layer keeps of a forward pass for the backward pass.
using Saved = std::vector<at::Tensor>;

/// Which gradients a backward pass should compute. It skips the work for the others.
struct Wanted {
  at::Tensor sums;     ///< a flat buffer to add the weights' gradient to; undefined for none
  bool input = false;  ///< whether to return the input's gradient
  /// The sums of the output's gradient over each row's pixels, if the network has them already.
  at::Tensor channel_sums = {};
};

/// See engine/nn/description.h.
struct Operation;

/// One step of a network. It holds no weights and no state, so towers share it.
///
/// Layers run their own backward pass and do not use autograd. Each then sees its input and its
/// output's gradient together, which is all that is needed for the norm of one row's gradient.
class Layer {
 public:
  /// What `forward` and `infer` do with the memory of their input.
  enum class InputUse {
    reads,       ///< The output is new memory, which the backward pass does not need.
    views,       ///< The output may share the input's memory. The backward pass needs neither.
    overwrites,  ///< The output may replace the input, and the backward pass may need it.
  };

  virtual ~Layer() = default;

  /// `weights` is the network's flat buffer. An activation overwrites `input`.
  virtual at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                             Saved& saved) const = 0;

  /// Must not change `output_gradient`, which other layers may share.
  virtual at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                              const at::Tensor& output_gradient, const Wanted& wanted) const = 0;

  /// The output for sampling, in which no row depends on another.
  virtual at::Tensor infer(const at::Tensor& weights, const at::Tensor& input) const;

  /// Stores in `weights` whatever `infer` uses in place of a batch's statistics.
  virtual void calibrate(const at::Tensor& /*weights*/, const at::Tensor& /*input*/) const {}

  virtual bool has_weights() const { return false; }

  /// Gives each row's own gradient of the weights to `rows`. The default throws for a layer with
  /// weights, which is right for one that mixes rows, because it has no such gradient.
  virtual void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                                 const at::Tensor& sums, RowGradients& rows) const;

  /// One layer of Network::add_penalty_gradient: adds output_gradient * tangent^T to the weight's
  /// part of `sums`, and returns the tangent at the output. Only piecewise-linear layers can do
  /// this; the default throws.
  virtual at::Tensor push_tangent(const at::Tensor& weights, const Saved& saved,
                                  const at::Tensor& tangent, const at::Tensor& output_gradient,
                                  const at::Tensor& sums) const;

  /// Tells the network whether this layer needs its own copy of an input that others still use.
  /// By default, a layer without weights is taken to be an activation that works in place.
  virtual InputUse input_use() const {
    return has_weights() ? InputUse::reads : InputUse::overwrites;
  }

  /// Does `forward` and then a leaky ReLU, at once. It returns an undefined tensor, and does
  /// nothing, if the layer has no faster way to do that for this input.
  virtual at::Tensor forward_activated(const at::Tensor& /*weights*/, const at::Tensor& /*input*/,
                                       Saved& /*saved*/, float /*leak*/) const {
    return {};
  }

  /// The slope below zero if this layer is a leaky ReLU, which saves nothing but its output.
  virtual std::optional<float> leak() const { return std::nullopt; }

  /// Says what `infer` computes. By default the operation is named "unknown".
  virtual Operation describe() const;
};

/// A step that combines two values into one, such as a sum. See engine/nn/junction.h.
class Junction;

/// The result of a forward pass, and all that a backward pass needs of it.
struct Pass {
  at::Tensor output;
  at::Tensor weights;
  std::vector<Saved> saved;  ///< an entry for each layer, followed by one for each junction
};

/// Layers that map an input, and optionally a *condition* such as labels, to one output.
///
/// A network is built like a chain: each `add_...` function reads the current value, and its result
/// becomes the current value. The last current value is the output. To branch, remember a value and
/// use it again later. This is a small conditional U-Net with a residual block at its bottom:
///
///     Network net;
///     const auto style = add_branch(net, Network::condition(), [&] {  // an MLP of the labels
///       add_linear(net, "style", labels, 64);
///       add_leaky_relu(net, 0.2);
///     });
///     add_convolution(net, "in", 3, 16, 3);
///     const auto fine = net.current();
///     add_downsample(net, "down", 16, 32);
///     add_residual(net, [&] {
///       add_modulation(net, "block.modulation", style, 64, 32);
///       add_leaky_relu(net, 0.2);
///       add_convolution(net, "block.out", 32, 32, 3, {.bias = false, .starts_at_zero = true});
///     });
///     add_upsample(net, "up", 32, 16, side);
///     add_concatenation(net, fine);
///     add_convolution(net, "out", 16 + 16, 3, 3);
///
///     const Pass pass = net.forward(weights, images, their_labels);
///     net.backward(pass, gradient_of_loss_by_output, {.sums = gradient_of_weights});
///
/// Those functions are in engine/nn/layers.h, nn/layer_options.h, engine/nn/skips.h and
/// engine/nn/conditioning.h.
///
/// A network treats each row on its own, unless it has BatchNorm or minibatch features. It never
/// changes the input, the condition or the gradients that it is given. `forward` and the backward
/// passes compute in the weights' type, and return the type that they were given.
class Network {
 public:
  /// Names the input, the condition or the result of a step, while the network is being built.
  enum class Value : std::size_t {};

  explicit Network(ParameterLayout layout) : layout_(std::move(layout)) {}
  Network() = default;

  static constexpr Value input() { return Value{0}; }
  static constexpr Value condition() { return Value{1}; }

  /// The value that the next step will read. In an empty network, it is the input.
  Value current() const { return current_; }

  /// Makes an earlier value of this network the current one.
  void continue_from(Value value);

  /// Appends a layer that reads the current value.
  void add(std::shared_ptr<const Layer> layer);

  /// Appends a junction whose first input is the current value, and whose second is `other`.
  void join(std::shared_ptr<const Junction> junction, Value other);

  /// Makes the next layer read the condition after its own input. This is the same as
  /// add_concatenation(network, Network::condition()), which finds that input's `width` by itself.
  void add_side_input(std::int64_t width);

  /// The network's steps in order. The output is the value `current()`.
  std::vector<Operation> describe() const;

  ParameterLayout& layout() { return layout_; }
  const ParameterLayout& layout() const { return layout_; }

  /// Here and below, `condition` has a row for each row of `input`. A network that reads a
  /// condition throws std::invalid_argument without one, and any other network ignores it.
  Pass forward(const at::Tensor& weights, const at::Tensor& input,
               const at::Tensor& condition = {}) const;

  /// Computes only the output, and frees each activation after its last use. Autograd can
  /// differentiate the result by all three arguments, which must have the same type.
  at::Tensor infer(const at::Tensor& weights, const at::Tensor& input,
                   const at::Tensor& condition = {}) const;

  /// Stores the statistics of the batch `input` in `weights`, so that `infer` normalises every row
  /// as `forward` normalises the rows of that batch.
  void calibrate(const at::Tensor& weights, const at::Tensor& input,
                 const at::Tensor& condition = {}) const;

  /// Returns the input's gradient, if that is wanted. With `trail`, it also keeps the gradient at
  /// each step's output there, in the order of Pass::saved. With `by_condition`, it stores the
  /// condition's gradient there. A gradient is undefined if the output does not depend on that
  /// value.
  at::Tensor backward(const Pass& pass, const at::Tensor& output_gradient, const Wanted& wanted,
                      std::vector<at::Tensor>* trail = nullptr,
                      at::Tensor* by_condition = nullptr) const;

  /// A backward pass that gives each row's own gradient of the weights to `rows`.
  /// RowGradients::add_clipped later clips them and adds them to `sums`.
  void add_row_gradients(const Pass& pass, at::Tensor gradient, const at::Tensor& sums,
                         RowGradients& rows) const;

  /// Adds to `sums` each row's gradient of the weights, times that row's entry of `row_weights`.
  /// `trail` comes from `backward`, which need not be run again for other row weights.
  void add_weighted_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                             const at::Tensor& row_weights, const at::Tensor& sums) const;

  /// Adds to `sums` the weights' gradient of a penalty on the input gradient that `backward`
  /// returned with `trail`. `tangent` is the penalty's derivative by that input gradient.
  ///
  /// The network must be piecewise linear in its input, or this throws std::logic_error. Layers
  /// that read only the condition may be of any kind, and their weights get their gradient too. It
  /// takes one forward sweep and a backward pass through those layers, and no second derivative.
  void add_penalty_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                            at::Tensor tangent, const at::Tensor& sums) const;

 private:
  /// A value, and the step that computes it. The input and the condition have no step.
  struct Node {
    std::shared_ptr<const Layer> layer = nullptr;        // a step is a layer,
    std::shared_ptr<const Junction> junction = nullptr;  // or a junction
    std::size_t first = 0;                               // the node that it reads
    std::size_t second = 0;                              // the other one that a junction reads
    std::size_t number = 0;                              // how many of its kind come before it
    bool depends_on_input = false;
    bool depends_on_condition = false;
    int readers = 0;
    std::size_t last_reader = 0;
  };

  /// The values whose gradients a backward pass must compute.
  struct Targets {
    bool input = false;
    bool condition = false;
    bool all_steps = false;
  };

  static constexpr std::size_t kInput = 0;
  static constexpr std::size_t kCondition = 1;
  static constexpr std::size_t kFirstStep = 2;

  std::size_t index_of(Value value) const;
  std::size_t output() const { return static_cast<std::size_t>(current_); }
  std::size_t steps() const { return nodes_.size() - kFirstStep; }
  /// A step's place in Pass::saved and in a trail.
  std::size_t slot(const Node& node) const { return node.number + (node.layer ? 0 : layers_); }

  void append(Node node);

  /// Whether the one step that reads this value may overwrite it.
  bool is_disposable(std::size_t index) const;

  /// The leak of the step after the one at `index`, if that is a leaky ReLU and its only reader.
  std::optional<float> leak_after(std::size_t index) const;

  /// Frees the values that no step after the one at `index` reads.
  void release_inputs(std::size_t index, std::vector<at::Tensor>& values) const;

  /// Computes each value in order, and returns the output. `apply` runs one layer. With `saved`,
  /// junctions keep there what their backward pass needs.
  at::Tensor run(const at::Tensor& weights, at::Tensor input, at::Tensor condition,
                 std::vector<Saved>* saved,
                 c10::function_ref<at::Tensor(const Node&, const at::Tensor&)> apply) const;

  /// Carries `gradients`, which has an entry for each node, back to the targets. It calls `visit`
  /// with the whole gradient at each step that it reaches, and adds the weights' gradient to `sums`
  /// if that is defined.
  void propagate(const Pass& pass, std::vector<at::Tensor>& gradients, Targets targets,
                 const at::Tensor& sums,
                 c10::function_ref<void(const Node&, const at::Tensor&)> visit) const;

  void require_trail(const std::vector<at::Tensor>& trail) const;

  ParameterLayout layout_;
  std::vector<Node> nodes_ = std::vector<Node>(kFirstStep);
  std::size_t layers_ = 0;
  Value current_ = input();
};

/// Each row of `rows` times its entry of `factors`.
at::Tensor scale_rows(const at::Tensor& rows, const at::Tensor& factors);

}  // namespace causalgan
