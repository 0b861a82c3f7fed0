#pragma once

#include <optional>

#include "vision/correction.h"
#include "vision/resize.h"

namespace thermocount::vision {

/// What a network takes.
struct InputRule {
  int pixel_budget = 0;  ///< The most pixels in the padded input.
  int stride = 32;       ///< Both sides are padded to a multiple of this.
  uint8_t pad_grey = 128;
  int pixel_floor = 0;  ///< A picture that fits in fewer pixels is enlarged to fill them, at most twofold.
};

/// Where a corrected picture lies in the network's input.
struct Layout {
  Size picture;  ///< Corrected, at the source's own resolution: what boxes and fractions refer to.
  Size content;  ///< The picture after resizing, in the input's top left corner.
  Size input;    ///< With padding.

  Box to_input(const Box& box) const;
  Box to_picture(const Box& box) const;
};

/// The picture's own size, unless that is over the budget or under the floor.
Layout plan_layout(Size picture, const InputRule& rule);

/// The one way from a frame to a network's input: correct, turn, resize, pad.
class Preparer {
 public:
  explicit Preparer(const InputRule& rule, const Mounting& mounting = {}) : rule_(rule), corrector_(mounting) {}

  /// Valid until the next call. Frames may change size.
  const Picture& prepare(PictureView frame);

  /// Of the last frame. `corrected` may point into that frame.
  const Layout& layout() const { return layout_; }
  PictureView corrected() const { return corrected_; }

 private:
  InputRule rule_;
  Corrector corrector_;
  PictureView corrected_;
  Layout layout_;
  std::optional<Resizer> resizer_;
  Picture input_;
};

}  // namespace thermocount::vision
