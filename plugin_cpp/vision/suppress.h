#pragma once

#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// Sorts best first, and drops each box that overlaps a better one of its class by more than half
/// (intersection over union).
void suppress_doubles(std::vector<Detection>& detections);

/// Of two boxes of one class that lie mostly one inside the other, or well astride, drops the worse if
/// it is under `confidence`: it is a torso, a pair of legs or half of each of two people, and would
/// be followed as a further person. The boxes are best first.
void suppress_weak_parts(std::vector<Detection>& detections, float confidence);

}  // namespace thermocount::vision
