#pragma once

#include <array>
#include <vector>

#include "pipeline/site.h"

namespace thermocount::pipeline {

/// Lines a metre apart on the ground (or 2, 5, 10... where they would crowd), as pairs of ends in
/// fractions of the corrected picture, for the page to draw. Empty without a ground calibration.
struct GroundGrid {
  float step_m = 1;
  std::vector<std::array<vision::Point, 2>> lines;
};
GroundGrid ground_grid(const Site& site, vision::Size picture);

}  // namespace thermocount::pipeline
