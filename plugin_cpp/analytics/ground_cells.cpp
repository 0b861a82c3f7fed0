#include "analytics/ground_cells.h"

#include <cmath>

#include "analytics/polygon.h"

namespace thermocount::analytics {
namespace {

constexpr float kBlockSideM = 3;
constexpr float kStretchedSideM = 5;
constexpr float kHarmlessShare = 0.75F;  // Of the first threshold. Such a block moves no level.
constexpr float kLeastBlockM2 = 6;       // What a mask leaves of a block counts as no less.
// For one cell of 8 pixels: wider means people under 10 pixels tall, and deeper is more than a block.
constexpr float kLeastCellPx = 8;
constexpr float kWidestCellM = 1.4F;
constexpr float kDeepestCellM = 4;
constexpr float kBinsPerUnit = 16;  // Of people a square metre.
constexpr int kBins = 64;

struct Patch {
  float area_m2;
  Point size_m;  // As a whole cell would be, across and down the picture.
};

std::optional<Patch> resolved_patch(const GroundPlane& ground, const Box& box, Point cell_px) {
  Polygon corners;
  corners.reserve(4);
  for (const Point pixel :
       {Point{box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}}) {
    const auto place = ground.locate(pixel);
    if (!place) return std::nullopt;
    corners.push_back(place->metres);
  }
  const auto length = [](Point side) { return std::sqrt(dot(side, side)); };
  const float across = length(corners[2] - corners[3]) * cell_px.x / box.width();
  const float down = length(corners[3] - corners[0]) * cell_px.y / box.height();
  // A picture that was enlarged has smaller cells, but no more detail.
  const float coarser = std::max(1.F, kLeastCellPx / cell_px.x);
  if (!(across > 0 && across * coarser <= kWidestCellM && down > 0 && down * coarser <= kDeepestCellM))
    return std::nullopt;
  return Patch{area_of(corners), {across, down}};
}

Size block_size(float width_m, float depth_m, Point cell_m, Size most) {
  const auto cells = [](float wanted, int limit) {
    return static_cast<int>(std::clamp(std::round(wanted), 1.F, static_cast<float>(limit)));
  };
  const int rows = cells(depth_m / cell_m.y, most.height);
  const float widening = std::max(1.F, depth_m / (static_cast<float>(rows) * cell_m.y));
  return {cells(width_m * widening / cell_m.x, most.width), rows};
}

}  // namespace

GroundCells::GroundCells(const GroundPlane& ground, const Cells& cells, Size picture, const std::vector<float>& shown,
                         int piled_rows)
    : count_(cells.count),
      judged_rows_(std::max(1, count_.height - piled_rows)),
      too_far_(cells.total(), 1),
      people_(cells.total()) {
  const Size bounds{count_.width, judged_rows_};
  std::vector<float> areas(cells.total());
  for (int row = 0, cell = 0; row < count_.height; ++row) {
    for (int column = 0; column < count_.width; ++column, ++cell) {
      const auto patch = resolved_patch(ground, cell_box(cells, picture, column, row), cells.size_px);
      if (!patch) continue;
      too_far_[cell] = 0;
      const auto size = [&](float width_m, float depth_m) {
        return block_size(width_m, depth_m, patch->size_m, bounds);
      };
      blocks_.push_back({cell,
                         block_around(column, row, size(kBlockSideM, kBlockSideM), bounds),
                         0,
                         {size(kStretchedSideM, kBlockSideM), size(kBlockSideM, kStretchedSideM)}});
      if (row < judged_rows_) area_m2_ += areas[cell] = patch->area_m2 * shown[cell];
    }
  }
  areas_.assign(areas, count_);
  for (Block& block : blocks_) block.per_area = 1 / std::max(areas_.of(block.cells), kLeastBlockM2);
}

float GroundCells::stretched_density(const Block& block) const {
  float density = 0;
  for (const Size size : block.stretched) {
    const CellBlock cells =
        block_around(block.cell % count_.width, block.cell / count_.width, size, {count_.width, judged_rows_});
    density = std::max(density, sums_.of(cells) / std::max(areas_.of(cells), kLeastBlockM2));
  }
  return density;
}

GroundCells::Findings GroundCells::survey(const std::vector<float>& people, const Thresholds& per_m2,
                                          std::vector<Level>& levels) {
  Findings found;
  for (size_t cell = 0; cell < people.size(); ++cell) {
    const float far = people[cell] * too_far_[cell];
    people_[cell] = people[cell] - far;
    found.far_people += far;
  }
  sums_.assign(people_, count_);
  found.resolved_people = sums_.of({0, 0, count_.width, judged_rows_});
  const int first_piled = judged_rows_ * count_.width;
  for (auto block = blocks_.rbegin(); block != blocks_.rend() && block->cell >= first_piled; ++block) {
    const CellBlock below{block->cells.left, judged_rows_, block->cells.right, count_.height};
    found.piled_people = std::max(found.piled_people, sums_.of(below));
    people_[block->cell] = 0;
  }

  levels.assign(people.size(), Level::kUnknown);
  std::array<float, kBins> people_by_density{};
  const float harmless = kHarmlessShare * per_m2[0];
  for (const Block& block : blocks_) {
    const int cell = block.cell;
    float density = sums_.of(block.cells) * block.per_area;
    if (density > 1) people_by_density[std::min(static_cast<int>(density * kBinsPerUnit), kBins - 1)] += people_[cell];
    if (density > harmless && density < per_m2[1]) {
      const float on_its_own = std::max(harmless, density - (per_m2[1] - density));
      density = std::clamp(stretched_density(block), on_its_own, density);
    }
    found.peak_per_m2 = std::max(found.peak_per_m2, density);
    levels[cell] = density <= per_m2[0] ? Level::kNormal
                                        : level_above(density <= per_m2[1]   ? 1
                                                      : density <= per_m2[2] ? 2
                                                                             : 3);
  }
  float denser = 0;
  for (int bin = kBins - 1; bin > 0 && found.aggregate_per_m2 == 0; --bin) {
    denser += people_by_density[bin];
    if (denser > kAggregatedPeople) found.aggregate_per_m2 = (static_cast<float>(bin) + 0.5F) / kBinsPerUnit;
  }
  return found;
}

}  // namespace thermocount::analytics
