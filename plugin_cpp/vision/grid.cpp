#include "vision/grid.h"

#include <numeric>

namespace thermocount::vision {

void PointGrid::assign(const std::vector<Point>& points) {
  entries_.resize(points.size());
  if (points.empty()) return;
  origin_ = points.front();
  Point far = origin_;
  for (const Point& point : points) {
    origin_ = {std::min(origin_.x, point.x), std::min(origin_.y, point.y)};
    far = {std::max(far.x, point.x), std::max(far.y, point.y)};
  }
  columns_ = static_cast<int>(std::sqrt(static_cast<float>(points.size()))) + 1;
  const auto count = static_cast<float>(columns_);
  cells_per_unit_ = {count / (far.x - origin_.x + 1e-3F), count / (far.y - origin_.y + 1e-3F)};

  const auto cell_of = [this](Point point) { return row(point.y) * columns_ + column(point.x); };
  starts_.assign(static_cast<size_t>(columns_) * columns_ + 1, 0);
  for (const Point& point : points) ++starts_[cell_of(point)];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (int index = static_cast<int>(points.size()) - 1; index >= 0; --index) {
    entries_[--starts_[cell_of(points[index])]] = {points[index], index};
  }
}

}  // namespace thermocount::vision
