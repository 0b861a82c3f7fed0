#include "analytics/blend.h"

#include <array>

namespace thermocount::analytics {
namespace {

/// The map takes over as the people without a box, in a block of this size, grow from `few` to `many`.
struct Reach {
  Size block;
  float few;
  float many;
};
// A far crowd fills the small block. A near one is too large for it, and shows in the other.
constexpr std::array<Reach, 2> kReaches{{{{14, 13}, 4, 9}, {{30, 31}, 8, 16}}};

constexpr float kNobody = 0.002F;  // In a cell. Most are under it, and need no weight.

// Even at 7 a square metre a tenth or more of a crowd gets boxes. Foliage that looks like one gets none.
constexpr float kBoxedInNoCrowd = 0.015F;
constexpr float kBoxedInAnyCrowd = 0.05F;

}  // namespace

/// Two cells side by side share a weight, which halves the cost.
float Blend::weight_at(int column, int row, Size cells) const {
  float weight = 0;
  for (const auto& [block, few, many] : kReaches) {
    const float unboxed = unboxed_sums_.of(block_around(column | 1, row, block, cells));
    if (unboxed >= many) return 1;
    weight = std::max(weight, (unboxed - few) * (1 / (many - few)));
  }
  return weight;
}

float Blend::weigh_cells(Size cells, const std::vector<int>& box_cells) {
  unboxed_ = cell_people_;
  for (const int cell : box_cells) unboxed_[cell] -= 1;
  unboxed_sums_.assign(unboxed_, cells);
  float total = 0;
  for (int row = 0; row < cells.height; ++row) {
    float* people = &cell_people_[static_cast<size_t>(row) * cells.width];
    for (int column = 0; column < cells.width; column += 2) {
      const bool has_pair = column + 1 < cells.width;
      const float both = people[column] + (has_pair ? people[column + 1] : 0);
      if (both == 0) continue;
      const float weight = weight_at(column, row, cells);
      people[column] *= weight;
      if (has_pair) people[column + 1] *= weight;
      total += both * weight;
    }
  }
  return total;
}

void Blend::weigh_boxes(const vision::DensityMap& map, const std::vector<float>& shown,
                        const std::vector<int>& box_cells) {
  float boxed = 0;
  for (size_t box = 0; box < box_cells.size(); ++box) {
    const float weight = weight_at(box_cells[box], map.cells.count);
    box_shares_[box] -= weight;
    boxed += weight;
  }
  for (const Point feet : map.witnesses) {
    const int cell = cell_at(map.cells, feet);
    boxed += shown[cell] * weight_at(cell, map.cells.count);
  }
  const float belief = std::max(0.F, boxed / from_density_ - kBoxedInNoCrowd) / (kBoxedInAnyCrowd - kBoxedInNoCrowd);
  if (belief >= 1) return;
  for (float& share : box_shares_) share = 1 - (1 - share) * belief;
  for (float& people : cell_people_) {
    doubted_.push_back(people * (1 - belief));
    people *= belief;
  }
  from_density_ *= belief;
}

void Blend::update(const vision::DensityMap& map, const std::vector<float>& shown, const std::vector<int>& box_cells) {
  box_shares_.assign(box_cells.size(), 1);
  doubted_.clear();
  cell_people_.resize(map.people.size());
  const float least = map.alone ? 0 : kNobody;
  float total = 0;
  for (size_t cell = 0; cell < cell_people_.size(); ++cell) {
    total += cell_people_[cell] = map.people[cell] > least ? map.people[cell] * shown[cell] : 0;
  }
  from_density_ = total;
  if (map.alone) return;

  from_density_ = total > kReaches.front().few ? weigh_cells(map.cells.count, box_cells) : 0;
  if (from_density_ > 0) weigh_boxes(map, shown, box_cells);
  if (from_density_ == 0) cell_people_.clear();
}

}  // namespace thermocount::analytics
