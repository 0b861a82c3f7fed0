#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// Finds the points inside a box without looking at the rest, which keeps suppression, tracking and
/// distancing linear in a crowd. Points are sorted into cells, about one to a cell.
class PointGrid {
 public:
  /// The points must be finite. Memory is kept from one call to the next.
  void assign(const std::vector<Point>& points);

  /// Calls `visit(index)` for each point in `area`, until it returns true; says whether one did.
  template <typename Visit>
  bool any_in(const Box& area, Visit visit) const {
    if (entries_.empty()) return false;
    const int first_column = column(area.left);
    const int last_column = column(area.right);
    for (int y = row(area.top), last_row = row(area.bottom); y <= last_row; ++y) {
      const int end = starts_[y * columns_ + last_column + 1];
      for (int at = starts_[y * columns_ + first_column]; at < end; ++at) {
        const auto& [point, index] = entries_[at];
        if (point.x >= area.left && point.x <= area.right && point.y >= area.top && point.y <= area.bottom &&
            visit(index)) {
          return true;
        }
      }
    }
    return false;
  }

  template <typename Visit>
  void each_in(const Box& area, Visit visit) const {
    any_in(area, [&](int index) {
      visit(index);
      return false;
    });
  }

 private:
  struct Entry {
    Point point;
    int index = 0;
  };

  static int cell(float position, int count) {
    return position > 0 ? static_cast<int>(std::min(position, static_cast<float>(count - 1))) : 0;
  }
  int column(float x) const { return cell((x - origin_.x) * cells_per_unit_.x, columns_); }
  int row(float y) const { return cell((y - origin_.y) * cells_per_unit_.y, columns_); }

  Point origin_;
  Point cells_per_unit_;
  int columns_ = 0;  // And as many rows.
  std::vector<int> starts_;
  std::vector<Entry> entries_;
};

}  // namespace thermocount::vision
