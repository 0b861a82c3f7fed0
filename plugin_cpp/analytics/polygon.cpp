#include "analytics/polygon.h"

#include <cmath>

namespace thermocount::analytics {
namespace {

bool segments_meet(Point a, Point b, Point c, Point d) {
  const auto apart = [](float a1, float a2, float b1, float b2) {
    return std::max(a1, a2) < std::min(b1, b2) || std::max(b1, b2) < std::min(a1, a2);
  };
  if (apart(a.x, b.x, c.x, d.x) || apart(a.y, b.y, c.y, d.y)) return false;
  return cross(b - a, c - a) * cross(b - a, d - a) <= 0 && cross(d - c, a - c) * cross(d - c, b - c) <= 0;
}

}  // namespace

float area_of(const Polygon& polygon) {
  float twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) {
    twice += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  }
  return std::abs(twice) / 2;
}

bool crosses_itself(const Polygon& polygon) {
  const size_t count = polygon.size();
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i + 2; j < (i == 0 ? count - 1 : count); ++j) {
      const Point end = j + 1 < count ? polygon[j + 1] : polygon[0];
      if (segments_meet(polygon[i], polygon[i + 1], polygon[j], end)) return true;
    }
  }
  return false;
}

Region::Region(const Polygon& fractions, Size picture) : bounds_{1e9F, 1e9F, -1e9F, -1e9F} {
  for (const Point& fraction : fractions) {
    const Point corner = corners_.emplace_back(to_pixels(fraction, picture));
    bounds_ = {std::min(bounds_.left, corner.x), std::min(bounds_.top, corner.y), std::max(bounds_.right, corner.x),
               std::max(bounds_.bottom, corner.y)};
  }
}

bool Region::encloses(Point point) const {
  bool inside = false;
  Point from = corners_.back();
  for (const Point& to : corners_) {
    if ((from.y > point.y) != (to.y > point.y)) {
      // Always measured downwards, so zones that share an edge never both hold a point on it.
      const auto [upper, lower] = from.y < to.y ? std::pair(from, to) : std::pair(to, from);
      if (cross(lower - upper, point - upper) > 0) inside = !inside;
    }
    from = to;
  }
  return inside;
}

}  // namespace thermocount::analytics
