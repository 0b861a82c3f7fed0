#pragma once

#include <vector>

#include "analytics/places.h"
#include "analytics/time.h"
#include "vision/picture.h"

namespace thermocount::analytics {

/// Finds boxes that show only what has always been there, such as a warm post or a window.
///
/// A box that stands still is usually a person, so boxes do not tell. Pixels do: whoever walked in
/// differs from the background, and whoever was there from the start soon shifts a little.
class Fixtures {
 public:
  /// Takes each frame's thumbnail and boxes, however weak, in a picture of that size. Boxes with a
  /// confidence from `least` up to `sure` that show a fixture are taken out, and returned.
  std::vector<Detection> take_out(CaptureTime now, const vision::Picture& thumbnail, Size picture,
                                  std::vector<Detection>& detections, float least, float sure);

 private:
  bool shows_background(const vision::Picture& thumbnail, const Box& box, Size picture) const;
  void learn(float step_s, const vision::Picture& thumbnail, Size picture, const std::vector<Detection>& detections);

  Size size_;
  std::vector<float> background_;
  std::vector<uint8_t> occupied_;
  float gain_ = 1;  // Of the whole picture against the background.
  CaptureTime began_;
  CaptureTime learnt_;
};

}  // namespace thermocount::analytics
