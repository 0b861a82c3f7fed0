#include "vision/correction.h"

#include <cmath>
#include <cstring>

#ifdef __ARM_NEON
#include <arm_neon.h>
#endif

namespace thermocount::vision {
namespace {

constexpr int kWeightBits = 7;
constexpr int kOne = 1 << kWeightBits;

/// In OpenCV's convention: whole numbers are the centres of pixels.
struct Position {
  double x;
  double y;
};

Position before_turning(int x, int y, Size source, int rotation_deg) {
  const auto at = [](int column, int row) { return Position{static_cast<double>(column), static_cast<double>(row)}; };
  switch (rotation_deg) {
    case 90:
      return at(y, source.height - 1 - x);
    case 180:
      return at(source.width - 1 - x, source.height - 1 - y);
    case 270:
      return at(source.width - 1 - y, x);
    default:
      return at(x, y);
  }
}

Lens scaled_to(Size size, Lens lens) {
  const double across = static_cast<double>(size.width) / lens.size.width;
  const double down = static_cast<double>(size.height) / lens.size.height;
  lens.fx *= across;
  lens.fy *= down;
  lens.cx = (lens.cx + 0.5) * across - 0.5;
  lens.cy = (lens.cy + 0.5) * down - 0.5;
  return lens;
}

/// Bends straight positions as the lens does. The factor depends on the radius alone, so it is
/// interpolated from a table: an arctangent for each pixel would delay the first count.
class Bend {
 public:
  Bend(const Lens& lens, Size size)
      : lens_(scaled_to(size, lens)), per_x_(1 / (lens_.fx * lens_.zoom)), per_y_(1 / (lens_.fy * lens_.zoom)) {
    const double widest = std::max(std::abs(lens_.cx), std::abs(size.width - lens_.cx)) * per_x_;
    const double tallest = std::max(std::abs(lens_.cy), std::abs(size.height - lens_.cy)) * per_y_;
    steps_per_square_ = kSteps / (widest * widest + tallest * tallest);
    factors_.push_back(1);
    for (int step = 1; step <= kSteps + 1; ++step) {
      const double radius = std::sqrt(step / steps_per_square_);
      const double angle = std::atan(radius);
      const double square = angle * angle;
      const auto& k = lens_.k;
      const double series = 1 + square * (k[0] + square * (k[1] + square * (k[2] + square * k[3])));
      factors_.push_back(angle * series / radius);
    }
  }

  Position operator()(Position straight) const {
    const double a = (straight.x - lens_.cx) * per_x_;
    const double b = (straight.y - lens_.cy) * per_y_;
    const double steps = (a * a + b * b) * steps_per_square_;
    const int step = static_cast<int>(steps);
    const double factor = factors_[step] + (steps - step) * (factors_[step + 1] - factors_[step]);
    return {lens_.fx * factor * (a + lens_.skew * b) + lens_.cx, lens_.fy * factor * b + lens_.cy};
  }

 private:
  static constexpr int kSteps = 8192;
  Lens lens_;
  double per_x_;
  double per_y_;
  double steps_per_square_;
  std::vector<double> factors_;
};

struct Sample {
  int first;
  uint8_t next_weight;
};

/// Positions outside the picture take its edge, which the network finds less exciting than black.
Sample sample(double position, int length) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a call for each pixel
  const int fixed = static_cast<int>(std::clamp(position, 0.0, length - 1.0) * kOne + 0.5);
  const int first = std::min(fixed >> kWeightBits, length - 2);
  return {first, static_cast<uint8_t>(fixed - first * kOne)};
}

int blend(int a, int b, int weight) { return (a * (kOne - weight) + b * weight + kOne / 2) >> kWeightBits; }

#ifdef __ARM_NEON
uint8x8_t blend(uint8x8_t a, uint8x8_t b, uint8x8_t weight) {
  return vrshrn_n_u16(vmlal_u8(vmull_u8(a, vsub_u8(vdup_n_u8(kOne), weight)), b, weight), kWeightBits);
}

/// Two neighbours at each of eight offsets. Whole registers are filled by the integer core, since
/// GCC shuffles registers around every load into a lane.
uint8x8x2_t gather(const uint8_t* row, const int32_t* offsets) {
  const auto two_pairs = [&](int index) {
    uint16_t first = 0;
    uint16_t second = 0;
    std::memcpy(&first, row + offsets[index], sizeof first);
    std::memcpy(&second, row + offsets[index + 1], sizeof second);
    return uint64_t{first | uint32_t{second} << 16};
  };
  return vuzp_u8(vcreate_u8(two_pairs(0) | two_pairs(2) << 32), vcreate_u8(two_pairs(4) | two_pairs(6) << 32));
}
#endif

}  // namespace

Size corrected_size(Size source, const Mounting& mounting) {
  const bool upright = mounting.rotation_deg == 90 || mounting.rotation_deg == 270;
  return upright ? Size{source.height, source.width} : source;
}

void Corrector::build_table(PictureView source) {
  source_size_ = source.size;
  source_stride_ = source.stride;
  corrected_ = Picture(corrected_size(source.size, mounting_));
  const size_t count = corrected_.pixels.size();
  offsets_.resize(count);
  std::optional<Bend> bend;
  if (mounting_.lens && std::min(source.size.width, source.size.height) > 1) {
    bend.emplace(*mounting_.lens, source.size);
  }
  right_weights_.resize(bend ? count : 0);
  lower_weights_.resize(bend ? count : 0);

  size_t index = 0;
  for (int y = 0; y < corrected_.size.height; ++y) {
    for (int x = 0; x < corrected_.size.width; ++x, ++index) {
      const Position straight = before_turning(x, y, source.size, mounting_.rotation_deg);
      if (!bend) {
        offsets_[index] = static_cast<int32_t>(straight.y * source.stride + straight.x);
        continue;
      }
      const Position bent = (*bend)(straight);
      const Sample across = sample(bent.x, source.size.width);
      const Sample down = sample(bent.y, source.size.height);
      offsets_[index] = down.first * source.stride + across.first;
      right_weights_[index] = across.next_weight;
      lower_weights_[index] = down.next_weight;
    }
  }
}

PictureView Corrector::correct(PictureView source) {
  if (!mounting_.lens && mounting_.rotation_deg == 0) return source;
  if (source.size != source_size_ || source.stride != source_stride_) build_table(source);

  const size_t count = offsets_.size();
  const int32_t* offsets = offsets_.data();
  const uint8_t* upper = source.data;
  uint8_t* target = corrected_.pixels.data();
  if (right_weights_.empty()) {
    std::transform(offsets, offsets + count, target, [upper](int32_t at) { return upper[at]; });
    return corrected_.view();
  }

  const uint8_t* lower = source.row(1);
  const uint8_t* right_weights = right_weights_.data();
  const uint8_t* lower_weights = lower_weights_.data();
  size_t i = 0;
#ifdef __ARM_NEON
  for (; i + 8 <= count; i += 8) {
    const uint8x8x2_t above = gather(upper, offsets + i);
    const uint8x8x2_t below = gather(lower, offsets + i);
    const uint8x8_t right = vld1_u8(right_weights + i);
    vst1_u8(target + i, blend(blend(above.val[0], above.val[1], right), blend(below.val[0], below.val[1], right),
                              vld1_u8(lower_weights + i)));
  }
#endif
  for (; i < count; ++i) {
    const int32_t at = offsets[i];
    target[i] = static_cast<uint8_t>(blend(blend(upper[at], upper[at + 1], right_weights[i]),
                                           blend(lower[at], lower[at + 1], right_weights[i]), lower_weights[i]));
  }
  return corrected_.view();
}

}  // namespace thermocount::vision
