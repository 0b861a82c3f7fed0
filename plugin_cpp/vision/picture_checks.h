#pragma once

#include <optional>

#include "vision/resize.h"

namespace thermocount::vision {

/// Keeps a shrunken copy of each picture of a stream.
class Thumbnail {
 public:
  const Picture& update(PictureView picture, Size size);
  const Picture& picture() const { return picture_; }

 private:
  Size source_;
  std::optional<Resizer> resizer_;
  Picture picture_;
};

// The checks below take thumbnails whose pixels each average 4x4 of the network's, or of the sensor's if
// those are larger. That quarters the sensor's noise, and the smallest person still fills one.
inline constexpr int kThumbnailStep = 4;

/// Fog, or a covered lens: nothing but noise.
bool is_featureless(const Picture& thumbnail);

/// Whether any spot changed by more than the noise, and more than the picture's brightness did.
bool has_changed(const Picture& before, const Picture& after);

/// Whether two whole pictures look like frames of one video: neither the same photograph again, with
/// no noise but in the last bit, nor another scene.
bool is_next_take(const Picture& before, const Picture& after);

/// Whether much of NV12's interleaved U and V is far from grey. A coloured caption is not enough.
bool is_coloured(PictureView chroma);

}  // namespace thermocount::vision
