#pragma once

#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// Sorts best first, and drops each box that overlaps a better one of its class by more than half
/// (intersection over union).
void suppress_doubles(std::vector<Detection>& detections);

}  // namespace thermocount::vision
