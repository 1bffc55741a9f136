#include "causalgan/image/gan/image_objective.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/softplus.h>
#include <cmath>
#include "causalgan/image/gan/model_table.h"
#include "causalgan/scm/mechanisms/reference_labels.h"

namespace causalgan {
namespace {

/// Class weights come from the SCM, so that only the real term ever reads real rows.
LabelLoss make_label_loss(const Scm& scm, const GanOptions& options, std::uint64_t seed) {
  const std::int64_t rows = options.paper ? 0 : 20'000;  // the paper does not balance
  return LabelLoss(scm.model.schema, reference_labels(scm, rows, seed), options.label_loss);
}

}  // namespace

std::vector<Network> make_image_networks(const GanOptions& options, int label_features) {
  std::vector<Network> networks;
  for (NamedNetwork& named : recipe_of(options).make_networks(options, label_features))
    networks.push_back(std::move(named.network));
  return networks;
}

ImageObjective::ImageObjective(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                               at::Device device)
    : data(data),
      options(options),
      label_loss(make_label_loss(data.scm, options, seed)),
      networks(make_image_networks(options, data.scm.model.features())) {
  const std::vector<NamedNetwork> named =
      recipe_of(options).make_networks(options, data.scm.model.features());
  phases.emplace_back();
  for (std::size_t g = 0; g < networks.size(); ++g) {
    AdamOptions adam{options.discriminator_rate, options.beta1, options.beta2,
                     options.paper ? 1e-8 : 1e-7};
    adam.soap = options.soap;
    if (g == kGenerator) {
      adam.rate = options.generator_rate;
      adam.ema_decay = options.ema_decay;
    }
    groups.emplace_back(named[g].name, networks[g].layout(), adam,
                        Random(seed, Purpose::initial_weights, 1, g), device);
    phases.front().groups.push_back(g);
  }
  scalar_names = {"generator", "discriminator", "labeler", "generated_labels"};
  if (has_anti_labeler()) scalar_names.emplace_back("anti_labeler");
  private_scalar_names = scalar_names;
  private_scalar_names[kDiscriminatorLoss] = private_scalar_names[kLabelerLoss] = "";
  if (!alternates()) return;

  Phase of_discriminators{};
  Phase of_others{{}, /*has_real_term=*/false};
  for (std::size_t g = 0; g < networks.size(); ++g) {
    const bool discriminators = named[g].name == "discriminator" || named[g].name == "labeler";
    (discriminators ? of_discriminators : of_others).groups.push_back(g);
  }
  of_discriminators.clipped_groups = of_discriminators.groups;
  phases.assign(options.discriminator_updates, of_discriminators);
  phases.push_back(of_others);
}

bool ImageObjective::has_network(const std::string& name) const {
  return std::ranges::count(groups, name, &ParameterGroup::name) > 0;
}

ImageObjective::Group ImageObjective::group_named(const std::string& name) const {
  if (!has_network(name)) throw std::logic_error("this model has no network named " + name);
  return static_cast<Group>(std::ranges::find(groups, name, &ParameterGroup::name) -
                            groups.begin());
}

std::int64_t ImageObjective::real_batch(std::int64_t step, std::size_t phase) const {
  return (step - 1) * std::max(options.discriminator_updates, 1) +
         static_cast<std::int64_t>(phase) + 1;
}

double ImageObjective::rate_factor(std::int64_t step, std::int64_t /*steps*/) const {
  const std::int64_t halvings = options.halving_steps > 0 ? (step - 1) / options.halving_steps : 0;
  return std::pow(0.5, halvings);
}

double ImageObjective::anti_labeler_weight(std::int64_t step) const {
  const double decay = std::exp(static_cast<double>(1 - step) / options.anti_labeler_decay);
  // A weight this small does nothing but make slow subnormal numbers.
  return decay < 1e-9 ? 0 : options.anti_labeler_weight * decay;
}

// Runs that update their networks in turns have large batches. Cutting those into pieces keeps the
// activations in a CPU's cache, and leaves LibTorch few sizes to build kernels for.
std::int64_t ImageReplica::most_rows(bool clips) const {
  return objective_.alternates() && state_.weights.front().is_cpu() ? kRowsInCache
                                                                    : Replica::most_rows(clips);
}

Inputs ImageReplica::load(const Batch& batch) const {
  const Slice& fake = batch.generated;
  GanOptions wanted = options();
  if (objective_.is_discriminators_phase(fake.phase))
    wanted.altered_share = wanted.variety_weight = 0;
  Inputs inputs = {load_real_inputs(objective_.data, objective_.label_loss, batch.real,
                                    state_.resident.defined()),
                   load_generated_inputs(objective_.data, objective_.label_loss, wanted, fake)};
  // The weight changes with every step, so a recorded step must read it from a tensor.
  if (objective_.has_anti_labeler()) {
    put_input(
        inputs.generated, kAntiLabelerWeight,
        at::full({fake.count, 1, 1, 1}, objective_.anti_labeler_weight(fake.step), at::kFloat));
  }
  return inputs;
}

at::Tensor ImageReplica::read_labels(Group labeler, const at::Tensor& images,
                                     const at::Tensor& targets, float weight,
                                     const at::Tensor& loss_sum, const Wanted& wanted) const {
  const Pass pass = forward(labeler, images);
  const auto [loss, gradient] = objective_.label_loss(pass.output, targets, weight);
  loss_sum.add_(loss);
  return backward(labeler, pass, gradient, wanted);
}

at::Tensor ImageReplica::add_labeler_rows(const at::Tensor& images, const at::Tensor& targets,
                                          const ClippedSums& sums, RowGradients& rows) const {
  const Pass pass = forward(Group::kLabeler, images);
  const auto [losses, gradient] = objective_.label_loss.by_output(pass.output, targets, 1);
  add_row_gradients(Group::kLabeler, pass, gradient, sums.gradient(Group::kLabeler), rows);
  return losses.sum(1);
}

void ImageReplica::learn_from_fakes(Group discriminator, const Pass& pass,
                                    const at::Tensor& gradient, const Slice& slice,
                                    const at::Tensor& sums) const {
  if (slice.clip == 0) {
    backward(discriminator, pass, gradient * slice.weight, {sums});
    return;
  }
  RowGradients rows;
  add_row_gradients(discriminator, pass, gradient, sums, rows);
  rows.add_clipped(slice.clip, slice.weight);
}

void ImageReplica::discriminate_reals(const Slice& slice, const TermInputs& inputs,
                                      Sums& sums) const {
  using enum ImageObjective::Group;
  using enum ImageObjective::Scalar;
  const at::Tensor images = images_of(inputs);
  {
    const Pass scored = forward(kDiscriminator, images);
    sums.scalars[kDiscriminatorLoss].add_(at::softplus(-scored.output).sum(), slice.weight);
    backward(kDiscriminator, scored, (-scored.output).sigmoid() * -slice.weight,
             {sums.gradients[kDiscriminator]});
  }
  read_labels(kLabeler, images, inputs[kRealTargets], slice.weight, sums.scalars[kLabelerLoss],
              {sums.gradients[kLabeler]});
}

}  // namespace causalgan
