#include "causalgan/image/gan/models.h"

#include "causalgan/image/gan/model_table.h"

namespace causalgan {

std::unique_ptr<ImageObjective> make_image_objective(const ImageData& data,
                                                     const GanOptions& options, std::uint64_t seed,
                                                     at::Device device) {
  return recipe_of(options).make_objective(data, options, seed, device);
}

double batches_per_step(const GanOptions& options) {
  if (options.discriminator_updates > 0) return options.discriminator_updates;
  return 1.0 / recipe_of(options).steps_per_batch;
}

}  // namespace causalgan
