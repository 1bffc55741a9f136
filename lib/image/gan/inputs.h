#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/image/gan/label_loss.h"
#include "causalgan/image/gan/options.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// What the image stage learns from.
struct ImageData {
  const Labels& labels;
  const PackedImages& images;
  const Scm& scm;     ///< gives generated rows their labels
  bool flip = false;  ///< mirror half of the real images
};

/// The names of the real term's inputs. Each has its own place in TermInputs, whichever others a
/// model has. A model numbers further inputs from kFirstOwnRealInput.
enum RealInput : std::size_t {
  kImages,       ///< Bytes, [rows, side, side, channels], or if the data is resident, places in it.
  kMirrored,     ///< [rows, 1, 1, 1]: whether the image is to be mirrored.
  kRealTargets,  ///< The labels, as LabelLoss::targets gives them.
  kFirstOwnRealInput,
};

/// The names of the generated term's inputs.
enum GeneratedInput : std::size_t {
  kGeneratorInput,
  kGeneratedTargets,
  kNatural,            ///< [rows, 1]: 1 if a row has the SCM's labels, 0 if they were altered.
  kBlurredLogits,      ///< [rows, nodes]: the logits of blurred_label, if the model blurs labels.
  kTwinInput,          ///< The generator's input with other noise, if there is a variety weight.
  kAntiLabelerWeight,  ///< [rows, 1, 1, 1], if there is an anti-labeler.
  kFirstOwnGeneratedInput,
};

/// Puts a tensor at the place of its name. Earlier places that are unused get tensors without
/// columns, so that towers can cut and copy all inputs alike.
void put_input(TermInputs& inputs, std::size_t name, const at::Tensor& tensor);

TermInputs load_real_inputs(const ImageData& data, const LabelLoss& label_loss, const Slice& slice,
                            bool resident);
TermInputs load_generated_inputs(const ImageData& data, const LabelLoss& label_loss,
                                 const GanOptions& options, const Slice& slice);

/// The whole pack as bytes, [rows, side, side, channels], without a copy. It is read-only.
at::Tensor all_images(const PackedImages& images);

/// The images that real inputs stand for: channels-last, from -1 to 1, on the inputs' device.
/// `resident` is `all_images` on that device, or undefined.
at::Tensor real_images(const ImageData& data, const TermInputs& inputs, const at::Tensor& resident);

}  // namespace causalgan
