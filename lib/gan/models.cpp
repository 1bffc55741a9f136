#include "gan/models.h"
#include "gan/causal_began.h"
#include "gan/causal_gan.h"
#include "gan/paper_gan.h"

namespace causalgan {

std::unique_ptr<ImageObjective> make_image_objective(const ImageData& data,
                                                     const GanOptions& options, std::uint64_t seed,
                                                     at::Device device) {
  if (options.model == ImageModel::began)
    return std::make_unique<CausalBegan>(data, options, seed, device);
  if (options.paper) return std::make_unique<PaperGan>(data, options, seed, device);
  return std::make_unique<CausalGan>(data, options, seed, device);
}

double batches_per_step(const GanOptions& options) {
  if (options.discriminator_updates > 0) return options.discriminator_updates;
  return options.paper && options.model == ImageModel::dcgan ? 1.0 / PaperGan::kStepsPerBatch : 1;
}

}  // namespace causalgan
