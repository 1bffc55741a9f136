#pragma once

#include "causalgan/data/images/framing.h"

namespace causalgan {

/// Carries an edit over to the image from which `original` was framed, at that image's own size.
///
/// The change from `original` to `edited` is enlarged and added. The source's *detail*, which is
/// what framing loses, stays as far as the edit keeps what lies at that place, so the fine lines of
/// removed glasses go with them. Pixels outside the frame, or a few framed pixels away from any
/// change, stay exactly.
Image edit_at_full_size(const Image& source, const Framing& framing, const Image& original,
                        const Image& edited);

}  // namespace causalgan
