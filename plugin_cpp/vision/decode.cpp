#include "vision/decode.h"

#include <array>
#include <cmath>
#include <stdexcept>

#include "vision/suppress.h"

namespace thermocount::vision {
namespace {

constexpr float kLargestLogSize = 8;  // Keeps a damaged model's boxes finite.
constexpr Point kEchoCells{0.4F, 0.8F};
// Under this logit, a confidence of 0.18, scores are ripples in the background. Only their peaks are worth a box.
constexpr float kFaintLogit = -1.5F;
constexpr float kEchoLogits = 2;  // An echo that is further under its peak has no say in the box.

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

float value_at(const Tensor& tensor, int x, int y, int channel) {
  const int at = y * tensor.row_stride + x * tensor.cell_stride + channel;
  if (tensor.real != nullptr) return tensor.real[at];
  return static_cast<float>(tensor.quantized[at] - tensor.zero_point) * tensor.scale;
}

/// Whether `found` holds for the step to any of a cell's neighbours, or to the cell itself.
template <typename Found>
bool any_around(int x, int y, Size cells, const Found& found) {
  for (int dy = y > 0 ? -1 : 0; dy <= (y + 1 < cells.height ? 1 : 0); ++dy) {
    for (int dx = x > 0 ? -1 : 0; dx <= (x + 1 < cells.width ? 1 : 0); ++dx) {
      if (found(dx, dy)) return true;
    }
  }
  return false;
}

bool has_same_centre(const Tensor& boxes, int x, int y, int dx, int dy) {
  const auto agrees = [&](int channel, int apart, float most) {
    const float theirs = static_cast<float>(apart) + value_at(boxes, x + dx, y + dy, channel);
    return std::abs(theirs - value_at(boxes, x, y, channel)) <= most;
  };
  return agrees(0, dx, kEchoCells.x) && agrees(1, dy, kEchoCells.y);
}

/// Whether a better neighbour puts its centre at the same place. Most of a person's cells are such
/// echoes, and suppression would drop them too, at far more cost. A cell that merely has a better
/// neighbour must stay: it is how people who stand shoulder to shoulder are told apart.
template <typename Value>
bool is_echo(const Value* cell, const Head& head, int x, int y, int class_index, Size cells) {
  const bool faint = value_at(head.scores, x, y, class_index) < kFaintLogit;
  return any_around(x, y, cells, [&](int dx, int dy) {
    const int offset = dy * head.scores.row_stride + dx * head.scores.cell_stride;
    // Of equal cells, the first in reading order is the better.
    const bool better = offset < 0 ? cell[offset] >= *cell : cell[offset] > *cell;
    return better && (faint || has_same_centre(head.boxes, x, y, dx, dy));
  });
}

using BoxChannels = std::array<float, 4>;

BoxChannels box_channels(const Tensor& boxes, int x, int y) {
  return {value_at(boxes, x, y, 0), value_at(boxes, x, y, 1), value_at(boxes, x, y, 2), value_at(boxes, x, y, 3)};
}

/// The mean of a cell's box and its echoes' boxes, which fits better and shakes less than any one.
BoxChannels with_echoes(const Head& head, int x, int y, int class_index, Size cells) {
  BoxChannels sums = box_channels(head.boxes, x, y);
  float boxes = 1;
  const float least = std::max(kFaintLogit, value_at(head.scores, x, y, class_index) - kEchoLogits);
  any_around(x, y, cells, [&](int dx, int dy) {
    if ((dx != 0 || dy != 0) && value_at(head.scores, x + dx, y + dy, class_index) >= least &&
        has_same_centre(head.boxes, x, y, dx, dy)) {
      const BoxChannels echo = box_channels(head.boxes, x + dx, y + dy);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += echo[i];
      sums[0] += static_cast<float>(dx);
      sums[1] += static_cast<float>(dy);
      ++boxes;
    }
    return false;
  });
  for (float& sum : sums) sum *= 1 / boxes;
  return sums;
}

/// Reads the box that one cell of a head describes, in the input's pixels.
class BoxReader {
 public:
  BoxReader(const Head& head, int class_index, Size cells)
      : head_(head), class_index_(class_index), cells_(cells), stride_(static_cast<float>(head.stride)) {
    if (head.type != HeadType::kDistances) return;
    const float step = std::exp(-head.boxes.scale);
    shares_[0] = 1;
    for (size_t i = 1; i < shares_.size(); ++i) shares_[i] = shares_[i - 1] * step;
  }

  Box at(int x, int y) const {
    const Point middle{(static_cast<float>(x) + 0.5F) * stride_, (static_cast<float>(y) + 0.5F) * stride_};
    if (head_.type == HeadType::kDistances) {
      return {middle.x - distance(x, y, 0), middle.y - distance(x, y, 1), middle.x + distance(x, y, 2),
              middle.y + distance(x, y, 3)};
    }
    const BoxChannels values = head_.type == HeadType::kCentre ? with_echoes(head_, x, y, class_index_, cells_)
                                                               : box_channels(head_.boxes, x, y);
    const auto shift = [&](int channel) {
      const float value = values[channel];
      return (head_.type == HeadType::kAnchor ? 2 * sigmoid(value) - 1 : value) * stride_;
    };
    const auto half = [&](int channel, float anchor) {
      const float value = values[channel];
      if (head_.type == HeadType::kCentre) return std::exp(std::min(value, kLargestLogSize)) * stride_ * 0.5F;
      const float root = sigmoid(value);
      return 2 * root * root * anchor;
    };
    const Point centre{middle.x + shift(0), middle.y + shift(1)};
    const Point reach{half(2, head_.anchor.x), half(3, head_.anchor.y)};
    return {centre.x - reach.x, centre.y - reach.y, centre.x + reach.x, centre.y + reach.y};
  }

 private:
  float distance(int x, int y, int side) const {
    const Tensor& boxes = head_.boxes;
    const int first = y * boxes.row_stride + x * boxes.cell_stride + side * kDistanceBins;
    if (boxes.real != nullptr) return mean_bin(boxes.real + first, [](float drop) { return std::exp(-drop); });
    return mean_bin(boxes.quantized + first, [&](int drop) { return shares_[drop]; });
  }

  /// The mean of the bins' numbers under a softmax, in pixels.
  template <typename Value, typename Share>
  float mean_bin(const Value* bins, const Share& share_at) const {
    const Value highest = *std::max_element(bins, bins + kDistanceBins);
    float shares = 0;
    float weighted = 0;
    for (int bin = 0; bin < kDistanceBins; ++bin) {
      const float share = share_at(highest - bins[bin]);
      shares += share;
      weighted += share * static_cast<float>(bin);
    }
    return weighted / shares * stride_;
  }

  const Head& head_;
  int class_index_;
  Size cells_;
  float stride_;
  std::array<float, 256> shares_{};  // exp(-real) for each number of int8 steps.
};

Box clipped(const Box& box, Size size) {
  return {std::max(box.left, 0.F), std::max(box.top, 0.F), std::min(box.right, static_cast<float>(size.width)),
          std::min(box.bottom, static_cast<float>(size.height))};
}

/// `least` is the threshold in the tensor's own units, so most cells cost one comparison.
template <typename Value, typename Least>
void find_boxes(const Value* data, Least least, float min_confidence, const Head& head, const Layout& layout,
                int class_index, std::vector<Detection>& found) {
  const Tensor& scores = head.scores;
  const auto covering = [&](int pixels) { return (pixels + head.stride - 1) / head.stride; };
  // Cells that lie wholly in the padding hold nobody.
  const Size cells{std::min(scores.width, covering(layout.content.width)),
                   std::min(scores.height, covering(layout.content.height))};
  const int step = scores.cell_stride;
  const BoxReader boxes(head, class_index, cells);
  // A confidence is at most its objectness, which rules out far more cells than the class does.
  const bool has_objectness = head.type == HeadType::kAnchor;
  const int channel = has_objectness ? scores.channels - 1 : class_index;
  for (int y = 0; y < cells.height; ++y) {
    const Value* cell = data + static_cast<ptrdiff_t>(y) * scores.row_stride + channel;
    for (int x = 0; x < cells.width; ++x, cell += step) {
      if (!(*cell >= least) || (head.type == HeadType::kCentre && is_echo(cell, head, x, y, channel, cells))) continue;
      float confidence = sigmoid(value_at(scores, x, y, channel));
      if (has_objectness) {
        confidence *= sigmoid(value_at(scores, x, y, class_index));
        if (!(confidence >= min_confidence)) continue;
      }
      const Box box = clipped(layout.to_picture(boxes.at(x, y)), layout.picture);
      if (!(box.width() > 0 && box.height() > 0)) continue;
      found.push_back({box, confidence, class_index});
    }
  }
}

void check(const Head& head, const std::vector<int>& classes) {
  const Tensor& scores = head.scores;
  const int class_count = scores.channels - (head.type == HeadType::kAnchor ? 1 : 0);
  const int per_box = head.type == HeadType::kDistances ? 4 * kDistanceBins : 4;
  const bool has_classes =
      std::all_of(classes.begin(), classes.end(), [&](int index) { return index >= 0 && index < class_count; });
  if (head.stride < 1 || !has_classes || head.boxes.channels != per_box || !(scores.scale > 0) ||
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
        find_boxes(scores.real, least_logit, confidence, head, layout, class_index, found);
      } else {
        const float steps = std::clamp(std::ceil(least_logit / scores.scale), -512.F, 512.F);
        find_boxes(scores.quantized, static_cast<int>(steps) + scores.zero_point, confidence, head, layout, class_index,
                   found);
      }
    }
  }
  suppress_doubles(found);
  return found;
}

}  // namespace thermocount::vision
