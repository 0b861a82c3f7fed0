#pragma once

#include "analytics/places.h"

namespace thermocount::analytics {

float area_of(const Polygon& polygon);

/// Whether any two edges that are not neighbours meet.
bool crosses_itself(const Polygon& polygon);

/// A drawn polygon in pixels.
class Region {
 public:
  Region(const Polygon& fractions, Size picture);

  bool contains(Point point) const {
    return point.x >= bounds_.left && point.x <= bounds_.right && point.y >= bounds_.top && point.y <= bounds_.bottom &&
           encloses(point);
  }
  const Polygon& corners() const { return corners_; }

 private:
  bool encloses(Point point) const;

  Polygon corners_;
  Box bounds_;
};

/// Where someone stands, moved just inside the picture if the box runs over its edge, so that a zone
/// or a line drawn up to that edge includes them.
inline Point feet_within(const Box& box, Size picture) {
  constexpr float kInset = 0.01F;
  const Point feet = box.feet();
  return {std::clamp(feet.x, kInset, static_cast<float>(picture.width) - kInset),
          std::clamp(feet.y, kInset, static_cast<float>(picture.height) - kInset)};
}

}  // namespace thermocount::analytics
