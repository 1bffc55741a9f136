// Building a network, and its forward passes. The backward passes are in network_gradients.cpp.

#include "causalgan/engine/nn/network.h"

#include <fmt/format.h>

#include <span>
#include <stdexcept>

#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/junction.h"
#include "causalgan/engine/nn/skips.h"

namespace causalgan {

at::Tensor Layer::infer(const at::Tensor& weights, const at::Tensor& input) const {
  Saved dropped;
  return forward(weights, input, dropped);
}

Operation Layer::describe() const {
  return {"unknown"};
}

std::vector<Operation> Network::describe() const {
  std::vector<Operation> operations;
  for (const Node& node : std::span(nodes_).subspan(kFirstStep)) {
    Operation& step =
        operations.emplace_back(node.layer ? node.layer->describe() : node.junction->describe());
    step.inputs = {node.first};
    if (node.junction) step.inputs.push_back(node.second);
  }
  return operations;
}

std::size_t Network::index_of(Value value) const {
  const auto index = static_cast<std::size_t>(value);
  if (index >= nodes_.size()) {
    throw std::invalid_argument(fmt::format(
        "value {} belongs to another network: this one has only {} values", index, nodes_.size()));
  }
  return index;
}

void Network::continue_from(Value value) {
  current_ = Value{index_of(value)};
}

void Network::add(std::shared_ptr<const Layer> layer) {
  append({.layer = std::move(layer), .first = output(), .number = layers_});
  ++layers_;
}

void Network::join(std::shared_ptr<const Junction> junction, Value other) {
  append({.junction = std::move(junction),
          .first = output(),
          .second = index_of(other),
          .number = steps() - layers_});
}

void Network::add_side_input(std::int64_t /*width*/) {
  add_concatenation(*this, condition());
}

void Network::append(Node node) {
  const auto read = [&](std::size_t index) {
    Node& source = nodes_[index];
    ++source.readers;
    source.last_reader = nodes_.size();
    node.depends_on_input |= index == kInput || source.depends_on_input;
    node.depends_on_condition |= index == kCondition || source.depends_on_condition;
  };
  read(node.first);
  if (node.junction) read(node.second);
  current_ = Value{nodes_.size()};
  nodes_.push_back(std::move(node));
}

bool Network::is_disposable(std::size_t index) const {
  const Node& node = nodes_[index];
  // Even the last of several readers must not overwrite a value, as the others may have saved it.
  if (index < kFirstStep || node.readers > 1 || index == output()) return false;
  if (node.junction) return true;
  const Layer::InputUse use = node.layer->input_use();
  return use == Layer::InputUse::reads ||
         (use == Layer::InputUse::views && is_disposable(node.first));
}

std::optional<float> Network::leak_after(std::size_t index) const {
  const Node& node = nodes_[index];
  if (index < kFirstStep || index == output() || node.readers != 1 ||
      node.last_reader != index + 1 || !nodes_[index + 1].layer)
    return std::nullopt;
  return nodes_[index + 1].layer->leak();
}

void Network::release_inputs(std::size_t index, std::vector<at::Tensor>& values) const {
  for (const std::size_t source : {nodes_[index].first, nodes_[index].second}) {
    if (nodes_[source].last_reader == index && source != output()) values[source].reset();
  }
}

at::Tensor Network::run(const at::Tensor& weights, at::Tensor input, at::Tensor condition,
                        std::vector<Saved>* saved,
                        c10::function_ref<at::Tensor(const Node&, const at::Tensor&)> apply) const {
  if (nodes_[kCondition].readers > 0 && !condition.defined())
    throw std::invalid_argument("this network reads a condition, but none was given");

  std::vector<at::Tensor> values(nodes_.size());
  values[kInput] = std::move(input);
  values[kCondition] = std::move(condition);
  for (std::size_t i = kFirstStep; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const at::Tensor& first = values[node.first];
    Saved dropped;
    Saved& kept = saved != nullptr ? (*saved)[slot(node)] : dropped;
    if (const std::optional<float> leak = leak_after(i)) {
      values[i + 1] = node.junction ? node.junction->forward_activated({first, values[node.second]},
                                                                       kept, *leak)
                                    : node.layer->forward_activated(weights, first, kept, *leak);
      if (values[i + 1].defined()) {
        release_inputs(i++, values);
        if (saved != nullptr) (*saved)[slot(nodes_[i])] = {values[i]};
        continue;
      }
    }
    if (node.junction) {
      values[i] = node.junction->forward({first, values[node.second]}, kept);
    } else {
      const bool needs_copy =
          node.layer->input_use() == Layer::InputUse::overwrites && !is_disposable(node.first);
      values[i] = apply(node, needs_copy ? first.clone() : first);
    }
    release_inputs(i, values);
  }
  return values[output()];
}

Pass Network::forward(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& condition) const {
  const at::ScalarType type = weights.scalar_type();
  Pass pass{{}, weights, std::vector<Saved>(steps())};
  const auto apply = [&](const Node& node, const at::Tensor& x) {
    return node.layer->forward(weights, x, pass.saved[slot(node)]);
  };
  pass.output = run(weights, input.to(type), condition.defined() ? condition.to(type) : condition,
                    &pass.saved, apply)
                    .to(input.scalar_type());
  return pass;
}

at::Tensor Network::infer(const at::Tensor& weights, const at::Tensor& input,
                          const at::Tensor& condition) const {
  return run(weights, input, condition, nullptr,
             [&](const Node& node, const at::Tensor& x) { return node.layer->infer(weights, x); });
}

void Network::calibrate(const at::Tensor& weights, const at::Tensor& input,
                        const at::Tensor& condition) const {
  run(weights, input, condition, nullptr, [&](const Node& node, const at::Tensor& x) {
    node.layer->calibrate(weights, x);
    return node.layer->infer(weights, x);
  });
}

}  // namespace causalgan
