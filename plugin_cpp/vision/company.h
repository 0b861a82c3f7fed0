#pragma once

#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// A doubtful box is usually a post where it is alone, and a half-hidden person in a crowd, so no one
/// threshold counts both pictures well. These are the factors on its odds at the two extremes.
struct CompanyRule {
  int class_index = 0;
  float alone = 1;
  float crowded = 1;
};

/// Confidences up to this neither count as company nor change.
inline constexpr float kLeastDoubtful = 0.2F;

/// Raises or lowers the confidences of the rule's class by how many sure boxes of it there are; docs/models.md
/// gives the formula. The boxes are best first, and stay so. They must include all over kLeastDoubtful.
void weigh_by_company(std::vector<Detection>& detections, const CompanyRule& rule);

}  // namespace thermocount::vision
