#pragma once

#include <vector>

#include "analytics/cells.h"
#include "analytics/ground.h"
#include "analytics/level_watch.h"

namespace thermocount::analytics {

/// Finds the most crowded few square metres of the ground, which an average would hide.
///
/// Around every cell of the picture lies a block that spans about 3 by 3 m, so a crush cannot fall
/// between two of them. A smaller block would take a family for a crowd. Chance fills one of so many
/// blocks to the first threshold all day long, so a block that is under the second counts for less
/// unless the crowd goes on beside or behind it.
class GroundCells {
 public:
  static constexpr float kBlockM2 = 9;

  /// `shown` is the share of each cell that no mask hides. People whose feet are below the picture
  /// pile up in its last rows, so `piled_rows` of them are left out.
  GroundCells(const GroundPlane& ground, const Cells& cells, Size picture, const std::vector<float>& shown,
              int piled_rows);

  /// Of all ground that is near enough to resolve.
  float area_m2() const { return area_m2_; }

  /// 1 for each cell that is too far away to resolve, and 0 for the others.
  const std::vector<float>& too_far() const { return too_far_; }

  struct Findings {
    float resolved_people = 0;
    float far_people = 0;
    float piled_people = 0;  ///< The most in the rows that are left out, within one block's width.
    float peak_per_m2 = 0;
    float aggregate_per_m2 = 0;  ///< More than kAggregatedPeople stand at least this densely.
  };

  /// Takes the people in each cell, and gives each cell's level in `levels`.
  Findings survey(const std::vector<float>& people, const Thresholds& per_m2, std::vector<Level>& levels);

 private:
  struct Block {
    int cell;
    CellBlock cells;
    float per_area;
    std::array<Size, 2> stretched;  // Across the picture, and down it.
  };

  float stretched_density(const Block& block) const;

  Size count_;
  int judged_rows_;
  float area_m2_ = 0;
  std::vector<float> too_far_;
  std::vector<Block> blocks_;
  std::vector<float> people_;
  BlockSums sums_;
  BlockSums areas_;
};

}  // namespace thermocount::analytics
