#include "vision/prepare.h"

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>

namespace thermocount::vision {
namespace {

constexpr int kLongestSide = 16384;
constexpr double kMostEnlargement = 2;

Box rescale(const Box& box, Size from, Size to) {
  const float across = static_cast<float>(to.width) / static_cast<float>(from.width);
  const float down = static_cast<float>(to.height) / static_cast<float>(from.height);
  return {box.left * across, box.top * down, box.right * across, box.bottom * down};
}

/// The largest scale at which the picture, padded to the stride, has at most that many pixels.
double scale_to_fill(int pixels, Size picture, int stride) {
  const int cells = pixels / (stride * stride);
  double scale = 0;
  for (int columns = 1; columns <= cells; ++columns) {
    const int rows = cells / columns;
    scale = std::max(scale, std::min(static_cast<double>(columns) * stride / picture.width,
                                     static_cast<double>(rows) * stride / picture.height));
  }
  return scale;
}

}  // namespace

Box Layout::to_input(const Box& box) const { return rescale(box, picture, content); }
Box Layout::to_picture(const Box& box) const { return rescale(box, content, picture); }

Layout plan_layout(Size picture, const InputRule& rule) {
  const int budget = std::max(rule.pixel_budget, rule.stride * rule.stride);
  const double wanted = std::clamp(scale_to_fill(rule.pixel_floor, picture, rule.stride), 1.0, kMostEnlargement);
  const double scale = std::min(wanted, scale_to_fill(budget, picture, rule.stride));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const auto padded = [&](int side) { return (side + rule.stride - 1) / rule.stride * rule.stride; };
  const Size content{scaled(picture.width), scaled(picture.height)};
  return {picture, content, {padded(content.width), padded(content.height)}};
}

const Picture& Preparer::prepare(PictureView frame) {
  const auto [width, height] = frame.size;
  if (std::min(width, height) < 1 || std::max(width, height) > kLongestSide) {
    throw std::invalid_argument("A picture's sides must be 1 to " + std::to_string(kLongestSide) + " pixels, not " +
                                std::to_string(width) + "x" + std::to_string(height) + ".");
  }
  corrected_ = corrector_.correct(frame);
  if (corrected_.size != layout_.picture) {
    layout_ = plan_layout(corrected_.size, rule_);
    input_ = Picture(layout_.input, rule_.pad_grey);
    resizer_.reset();
    if (layout_.content != layout_.picture) resizer_.emplace(layout_.picture, layout_.content);
  }
  if (resizer_) {
    resizer_->resize(corrected_, input_);
  } else {
    for (int y = 0; y < corrected_.size.height; ++y) {
      std::memcpy(input_.row(y), corrected_.row(y), corrected_.size.width);
    }
  }
  return input_;
}

}  // namespace thermocount::vision
