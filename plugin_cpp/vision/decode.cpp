#include "vision/decode.h"

#include <cmath>
#include <stdexcept>

#include "vision/suppress.h"

namespace thermocount::vision {
namespace {

constexpr float kLargestLogSize = 8;  // Keeps a damaged model's boxes finite.

float value_at(const Tensor& tensor, int x, int y, int channel) {
  const int at = y * tensor.row_stride + x * tensor.cell_stride + channel;
  if (tensor.real != nullptr) return tensor.real[at];
  return static_cast<float>(tensor.quantized[at] - tensor.zero_point) * tensor.scale;
}

/// Of equal neighbours only the first in reading order is a peak.
template <typename Value>
bool is_peak(const Value* cell, const Tensor& scores, int x, int y, Size cells) {
  for (int dy = y > 0 ? -1 : 0; dy <= (y + 1 < cells.height ? 1 : 0); ++dy) {
    for (int dx = x > 0 ? -1 : 0; dx <= (x + 1 < cells.width ? 1 : 0); ++dx) {
      const int offset = dy * scores.row_stride + dx * scores.cell_stride;
      if (offset < 0 ? cell[offset] >= *cell : cell[offset] > *cell) return false;
    }
  }
  return true;
}

Box box_at(const Head& head, int x, int y) {
  const auto stride = static_cast<float>(head.stride);
  const auto half = [&](int channel) {
    return std::exp(std::min(value_at(head.boxes, x, y, channel), kLargestLogSize)) * stride * 0.5F;
  };
  const float centre_x = (static_cast<float>(x) + 0.5F + value_at(head.boxes, x, y, 0)) * stride;
  const float centre_y = (static_cast<float>(y) + 0.5F + value_at(head.boxes, x, y, 1)) * stride;
  const float half_width = half(2);
  const float half_height = half(3);
  return {centre_x - half_width, centre_y - half_height, centre_x + half_width, centre_y + half_height};
}

Box clipped(const Box& box, Size size) {
  return {std::max(box.left, 0.F), std::max(box.top, 0.F), std::min(box.right, static_cast<float>(size.width)),
          std::min(box.bottom, static_cast<float>(size.height))};
}

/// `least` is the threshold in the tensor's own units, so most cells cost one comparison.
template <typename Value, typename Least>
void find_peaks(const Value* data, Least least, const Head& head, const Layout& layout, int class_index,
                std::vector<Detection>& found) {
  const Tensor& scores = head.scores;
  const auto covering = [&](int pixels) { return (pixels + head.stride - 1) / head.stride; };
  // Cells that lie wholly in the padding hold nobody.
  const Size cells{std::min(scores.width, covering(layout.content.width)),
                   std::min(scores.height, covering(layout.content.height))};
  const int step = scores.cell_stride;
  for (int y = 0; y < cells.height; ++y) {
    const Value* cell = data + static_cast<ptrdiff_t>(y) * scores.row_stride + class_index;
    for (int x = 0; x < cells.width; ++x, cell += step) {
      if (!(*cell >= least) || !is_peak(cell, scores, x, y, cells)) continue;
      const Box box = clipped(layout.to_picture(box_at(head, x, y)), layout.picture);
      if (!(box.width() > 0 && box.height() > 0)) continue;
      const float confidence = 1 / (1 + std::exp(-value_at(scores, x, y, class_index)));
      found.push_back({box, confidence, class_index});
    }
  }
}

void check(const Head& head, const std::vector<int>& classes) {
  const Tensor& scores = head.scores;
  const bool has_classes =
      std::all_of(classes.begin(), classes.end(), [&](int index) { return index >= 0 && index < scores.channels; });
  if (head.stride < 1 || !has_classes || head.boxes.channels != 4 || !(scores.scale > 0) ||
      head.boxes.width != scores.width || head.boxes.height != scores.height) {
    throw std::invalid_argument("The model's outputs do not fit the heads and classes it lists.");
  }
}

}  // namespace

std::vector<Detection> decode(const std::vector<Head>& heads, const Layout& layout, const std::vector<int>& classes,
                              float min_confidence) {
  const float confidence = std::clamp(min_confidence, 1e-6F, 1 - 1e-6F);
  const float least_logit = std::log(confidence / (1 - confidence));
  std::vector<Detection> found;
  for (const Head& head : heads) {
    check(head, classes);
    const Tensor& scores = head.scores;
    for (const int class_index : classes) {
      if (scores.real != nullptr) {
        find_peaks(scores.real, least_logit, head, layout, class_index, found);
      } else {
        const float steps = std::clamp(std::ceil(least_logit / scores.scale), -512.F, 512.F);
        find_peaks(scores.quantized, static_cast<int>(steps) + scores.zero_point, head, layout, class_index, found);
      }
    }
  }
  suppress_doubles(found);
  return found;
}

}  // namespace thermocount::vision
