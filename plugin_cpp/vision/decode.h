#pragma once

#include <cstdint>
#include <vector>

#include "vision/prepare.h"

namespace thermocount::vision {

/// A view of one network output, with the channels of a cell side by side.
struct Tensor {
  const int8_t* quantized = nullptr;  ///< Exactly one of the two pointers is set.
  const float* real = nullptr;
  int height = 0;
  int width = 0;
  int channels = 0;
  int cell_stride = 0;  ///< Elements from one cell to the next; at least `channels`.
  int row_stride = 0;   ///< Elements from one row to the next.
  float scale = 1;
  int zero_point = 0;
};

inline constexpr int kDistanceBins = 16;

/// How a head's channels describe a box; docs/models.md gives the formulas.
enum class HeadType : uint8_t {
  kCentre,     ///< Ours: dx, dy, log width and log height, in cells.
  kDistances,  ///< Ultralytics': the distance to each side, as logits over 0 to 15 cells.
  kAnchor,     ///< YOLOv5's: logits of a shift, and of a size relative to `anchor`.
};

/// One output level of a detector.
struct Head {
  int stride = 0;
  Tensor scores;  ///< A logit for each class; for kAnchor, then one of objectness.
  Tensor boxes;
  HeadType type = HeadType::kCentre;
  Point anchor{};  ///< Width and height, in the input's pixels.
};

/// Boxes of the listed classes that have at least `min_confidence`, best first, with
/// doubles suppressed, clipped to the corrected picture and in its pixels. There is no cap on their
/// number. Throws std::invalid_argument if the tensors do not fit together.
std::vector<Detection> decode(const std::vector<Head>& heads, const Layout& layout, const std::vector<int>& classes,
                              float min_confidence);

}  // namespace thermocount::vision
