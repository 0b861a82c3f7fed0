#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// Someone else's 8-bit plane, whose rows may be padded.
struct PictureView {
  const uint8_t* data = nullptr;
  Size size;
  int stride = 0;  ///< Bytes from one row to the next.

  const uint8_t* row(int y) const { return data + static_cast<ptrdiff_t>(y) * stride; }
};

/// A grey picture with unpadded rows.
struct Picture {
  Size size;
  std::vector<uint8_t> pixels;

  Picture() = default;
  explicit Picture(Size dimensions, uint8_t grey = 0)
      : size(dimensions), pixels(static_cast<size_t>(size.width) * size.height, grey) {}

  uint8_t* row(int y) { return pixels.data() + static_cast<ptrdiff_t>(y) * size.width; }
  PictureView view() const { return {pixels.data(), size, size.width}; }
};

}  // namespace thermocount::vision
