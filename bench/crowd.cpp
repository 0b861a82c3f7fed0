#include "bench/crowd.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <stdexcept>

namespace thermocount::bench {
namespace {

constexpr float kBackgroundLogit = -6;
/// A real peak has a shoulder: its neighbours pass the threshold too, and repeat its box.
constexpr float kShoulderDrop = 2;
constexpr std::size_t kHiddenPeople = 100;
constexpr vision::Point kBoxInPitches{0.85F, 1.75F};

std::int8_t stored(float real, const engine::TensorView& tensor) {
  return static_cast<std::int8_t>(std::clamp(std::lround(real / tensor.scale) + tensor.zero_point, -128L, 127L));
}

std::int8_t* cell_at(const engine::TensorView& tensor, int x, int y) {
  return tensor.data + static_cast<std::ptrdiff_t>(y * tensor.width + x) * tensor.channels;
}

/// The channels of a cell that describe a box; `shift` leads from the cell's middle to the box's. Both are in cells.
std::vector<float> box_channels(const vision::Head& head, vision::Point shift, vision::Point size) {
  const auto logit = [](float share) { return std::log(share / (1 - share)); };
  if (head.type == vision::HeadType::kCentre) return {shift.x, shift.y, std::log(size.x), std::log(size.y)};
  if (head.type == vision::HeadType::kAnchor) {
    const auto scaled = [&](float cells, float anchor) {
      return logit(std::sqrt(cells * static_cast<float>(head.stride) / anchor) / 2);
    };
    return {logit((shift.x + 1) / 2), logit((shift.y + 1) / 2), scaled(size.x, head.anchor.x),
            scaled(size.y, head.anchor.y)};
  }
  std::vector<float> bins;
  for (const float side : {size.x / 2 - shift.x, size.y / 2 - shift.y, size.x / 2 + shift.x, size.y / 2 + shift.y}) {
    for (int bin = 0; bin < vision::kDistanceBins; ++bin) {
      bins.push_back(std::log(std::max(1 - std::abs(side - static_cast<float>(bin)), 1e-4F)));
    }
  }
  return bins;
}

}  // namespace

Crowd::Crowd(int people, vision::Size area)
    : width_px_(static_cast<float>(area.width)), pitch_{width_px_ / kColumns, static_cast<float>(area.height) / kRows} {
  if (people < 0 || people > kMostPeople) throw std::invalid_argument("A crowd holds 0 to 1,000 people.");
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same crowd in every run
  std::vector<int> places(kMostPeople);
  std::iota(places.begin(), places.end(), 0);
  std::shuffle(places.begin(), places.end(), random);
  places.resize(people);
  for (const int place : places) {
    const int row = place / kColumns;
    const vision::Point start{(static_cast<float>(place % kColumns) + 0.5F) * pitch_.x,
                              (static_cast<float>(row) + 0.5F) * pitch_.y};
    const float step_px = pitch_.x * (0.1F + 0.02F * static_cast<float>(row % 5)) * (row % 2 == 0 ? 1.F : -1.F);
    people_.push_back({start, step_px, std::uniform_real_distribution(0.8F, 2.F)(random)});
  }
}

void Crowd::clear(const engine::TensorView& scores) {
  std::fill_n(scores.data, scores.size(), stored(kBackgroundLogit, scores));
}

void Crowd::draw_density(const vision::DensityRule& rule, const engine::TensorView& map) const {
  const float in_cell = static_cast<float>(people_.size() + kHiddenPeople) / static_cast<float>(map.size());
  std::fill_n(map.data, map.size(), stored(rule.log ? std::log(in_cell) : in_cell, map));
}

void Crowd::draw(int frame, const vision::Head& head, int class_index, const engine::TensorView& scores,
                 const engine::TensorView& boxes) const {
  const auto cell_px = static_cast<float>(head.stride);
  const vision::Point size{kBoxInPitches.x * pitch_.x / cell_px, kBoxInPitches.y * pitch_.y / cell_px};
  // Only a centre head tells a peak from its shoulder; in the others each cell is a box of its own.
  const int shoulder = head.type == vision::HeadType::kCentre ? 1 : 0;
  for (const Person& person : people_) {
    const float walked = person.start.x + person.step_px * static_cast<float>(frame);
    const float x = (walked - width_px_ * std::floor(walked / width_px_)) / cell_px;
    const float y = person.start.y / cell_px;
    const int column = std::min(static_cast<int>(x), scores.width - 1);
    const int row = static_cast<int>(y);
    for (int v = std::max(row - shoulder, 0); v <= std::min(row + shoulder, scores.height - 1); ++v) {
      for (int u = std::max(column - shoulder, 0); u <= std::min(column + shoulder, scores.width - 1); ++u) {
        const std::int8_t score = stored(person.logit - (u == column && v == row ? 0 : kShoulderDrop), scores);
        if (score <= cell_at(scores, u, v)[class_index]) continue;
        cell_at(scores, u, v)[class_index] = score;
        const vision::Point shift{x - static_cast<float>(u) - 0.5F, y - static_cast<float>(v) - 0.5F};
        const std::vector<float> box = box_channels(head, shift, size);
        std::transform(box.begin(), box.end(), cell_at(boxes, u, v), [&](float real) { return stored(real, boxes); });
      }
    }
    if (head.type == vision::HeadType::kAnchor) cell_at(scores, column, row)[scores.channels - 1] = INT8_MAX;
  }
}

}  // namespace thermocount::bench
