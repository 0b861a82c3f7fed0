#include "vision/suppress.h"

#include "vision/grid.h"

namespace thermocount::vision {
namespace {

constexpr float kMostlyInside = 0.7F;
constexpr float kAstrideIou = 0.2F;
// Boxes of one size that overlap so much have their centres at most this share of a side outside each other.
constexpr float kAstrideReach = 0.17F;

PointGrid grid_of_centres(const std::vector<Detection>& detections) {
  std::vector<Point> centres;
  centres.reserve(detections.size());
  for (const Detection& detection : detections) centres.push_back(detection.box.centre());
  PointGrid grid;
  grid.assign(centres);
  return grid;
}

}  // namespace

void suppress_doubles(std::vector<Detection>& detections) {
  std::stable_sort(detections.begin(), detections.end(), is_surer);
  const PointGrid grid = grid_of_centres(detections);

  // Boxes that overlap by more than half hold each other's centres, so only those are compared.
  std::vector<Detection> kept;
  kept.reserve(detections.size());
  std::vector<uint8_t> dropped(detections.size());
  for (int best = 0; best < static_cast<int>(detections.size()); ++best) {
    if (dropped[best] != 0) continue;
    const Detection& winner = kept.emplace_back(detections[best]);
    grid.each_in(winner.box, [&](int other) {
      const Detection& rival = detections[other];
      if (other > best && rival.class_index == winner.class_index &&
          3 * shared_area(winner.box, rival.box) > winner.box.area() + rival.box.area()) {
        dropped[other] = 1;
      }
    });
  }
  detections = std::move(kept);
}

std::vector<uint8_t> parts_among(const std::vector<Detection>& detections) {
  const PointGrid grid = grid_of_centres(detections);
  std::vector<uint8_t> nested(detections.size());
  for (int outer = 0; outer < static_cast<int>(detections.size()); ++outer) {
    const Detection& whole = detections[outer];
    const auto [left, top, right, bottom] = whole.box;
    const Point reach{kAstrideReach * whole.box.width(), kAstrideReach * whole.box.height()};
    grid.each_in({left - reach.x, top - reach.y, right + reach.x, bottom + reach.y}, [&](int inner) {
      const Detection& part = detections[inner];
      if (inner == outer || part.class_index != whole.class_index) return;
      const float shared = shared_area(whole.box, part.box);
      if (shared > kMostlyInside * part.box.area() ||
          shared > kAstrideIou * (whole.box.area() + part.box.area() - shared)) {
        nested[std::max(inner, outer)] = 1;
      }
    });
  }
  return nested;
}

void suppress_weak_parts(std::vector<Detection>& detections, float confidence) {
  if (detections.empty() || detections.back().confidence >= confidence) return;
  const std::vector<uint8_t> nested = parts_among(detections);
  size_t kept = 0;
  for (size_t i = 0; i < detections.size(); ++i) {
    if (nested[i] == 0 || detections[i].confidence >= confidence) detections[kept++] = detections[i];
  }
  detections.resize(kept);
}

}  // namespace thermocount::vision
