#pragma once

#include <cstdint>
#include <vector>

#include "vision/geometry.h"

namespace thermocount::vision {

/// Sorts best first, and drops each box that overlaps a better one of its class by more than half
/// (intersection over union).
void suppress_doubles(std::vector<Detection>& detections);

/// Of two boxes of one class that lie mostly one inside the other, or well astride, marks the worse: it may
/// be a torso, a pair of legs or half of each of two people. The boxes are best first.
std::vector<uint8_t> parts_among(const std::vector<Detection>& detections);

/// Drops such parts if they are under `confidence`, or they would be followed as further people.
void suppress_weak_parts(std::vector<Detection>& detections, float confidence);

}  // namespace thermocount::vision
