#pragma once

#include <vector>

#include "vision/decode.h"

namespace thermocount::vision {

/// How a model's density output is read.
struct DensityRule {
  int stride = 0;
  bool log = false;       ///< It holds the logarithm of the people in a cell.
  bool at_heads = false;  ///< People count where their heads are, not their feet.
};

/// Equal cells over the corrected picture, from its top left. The last may reach beyond it.
struct Cells {
  Size count;
  Point size_px;

  size_t total() const { return static_cast<size_t>(count.width) * count.height; }
};
inline bool operator==(const Cells& a, const Cells& b) { return a.count == b.count && a.size_px == b.size_px; }

/// The people in each cell, row by row. Empty for a model that gives only boxes.
struct DensityMap {
  Cells cells;
  bool at_heads = false;
  bool alone = false;  ///< The model gives no boxes.
  std::vector<float> people;
  /// The feet of people whom the model boxes, but not at the site's `confidence`. They still bear out a crowd.
  std::vector<Point> witnesses{};
  bool lacking = false;  ///< The model gives no map, so boxes that are packed together may hide a crush.
};

/// Leaves out the padding. Throws std::invalid_argument if the tensor does not cover the picture.
DensityMap decode_density(const Tensor& tensor, const DensityRule& rule, const Layout& layout);

}  // namespace thermocount::vision
