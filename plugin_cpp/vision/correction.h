#pragma once

#include <array>
#include <optional>
#include <tuple>
#include <vector>

#include "vision/picture.h"

namespace thermocount::vision {

/// OpenCV's fisheye model, in pixels of an unrotated picture of `size`; other sizes are scaled.
struct Lens {
  Size size;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  double skew = 0;
  std::array<double, 4> k{};
  double zoom = 1;  ///< The corrected picture's focal length over the lens's own.
};

struct Mounting {
  int rotation_deg = 0;  ///< Clockwise: 0, 90, 180 or 270.
  std::optional<Lens> lens;
};

inline bool operator==(const Lens& a, const Lens& b) {
  return std::tie(a.size, a.fx, a.fy, a.cx, a.cy, a.skew, a.k, a.zoom) ==
         std::tie(b.size, b.fx, b.fy, b.cx, b.cy, b.skew, b.k, b.zoom);
}
inline bool operator==(const Mounting& a, const Mounting& b) {
  return a.rotation_deg == b.rotation_deg && a.lens == b.lens;
}

Size corrected_size(Size source, const Mounting& mounting);

/// Straightens and turns pictures in one pass over a table, which is built for the first picture
/// and again whenever the size or the row stride changes.
class Corrector {
 public:
  explicit Corrector(const Mounting& mounting) : mounting_(mounting) {}

  /// Valid until the next call. With nothing to correct, it is `source` itself.
  PictureView correct(PictureView source);

 private:
  void build_table(PictureView source);

  Mounting mounting_;
  Size source_size_;
  int source_stride_ = 0;
  std::vector<int32_t> offsets_;  // Of the top left of the four pixels that are blended.
  std::vector<uint8_t> right_weights_;
  std::vector<uint8_t> lower_weights_;
  Picture corrected_;
};

}  // namespace thermocount::vision
