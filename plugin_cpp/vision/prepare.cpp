#include "vision/prepare.h"

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>

namespace thermocount::vision {
namespace {

constexpr int kLongestSide = 16384;

Box rescale(const Box& box, Size from, Size to) {
  const float across = static_cast<float>(to.width) / static_cast<float>(from.width);
  const float down = static_cast<float>(to.height) / static_cast<float>(from.height);
  return {box.left * across, box.top * down, box.right * across, box.bottom * down};
}

}  // namespace

Box Layout::to_input(const Box& box) const { return rescale(box, picture, content); }
Box Layout::to_picture(const Box& box) const { return rescale(box, content, picture); }

Layout plan_layout(Size picture, const InputRule& rule) {
  const int cells = std::max(1, rule.pixel_budget / (rule.stride * rule.stride));
  double scale = 0;
  for (int columns = 1; columns <= cells; ++columns) {
    const int rows = cells / columns;
    const double fit = std::min(static_cast<double>(columns) * rule.stride / picture.width,
                                static_cast<double>(rows) * rule.stride / picture.height);
    scale = std::max(scale, std::min(fit, 1.0));
  }
  const auto shrunk = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  const auto padded = [&](int side) { return (side + rule.stride - 1) / rule.stride * rule.stride; };
  const Size content{shrunk(picture.width), shrunk(picture.height)};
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
    shrinker_.reset();
    if (layout_.content != layout_.picture) shrinker_.emplace(layout_.picture, layout_.content);
  }
  if (shrinker_) {
    shrinker_->shrink(corrected_, input_);
  } else {
    for (int y = 0; y < corrected_.size.height; ++y) {
      std::memcpy(input_.row(y), corrected_.row(y), corrected_.size.width);
    }
  }
  return input_;
}

}  // namespace thermocount::vision
