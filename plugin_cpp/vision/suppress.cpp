#include "vision/suppress.h"

#include "vision/grid.h"

namespace thermocount::vision {

void suppress_doubles(std::vector<Detection>& detections) {
  std::stable_sort(detections.begin(), detections.end(),
                   [](const Detection& a, const Detection& b) { return a.confidence > b.confidence; });
  std::vector<Point> centres;
  centres.reserve(detections.size());
  for (const Detection& detection : detections) centres.push_back(detection.box.centre());
  PointGrid grid;
  grid.assign(centres);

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

}  // namespace thermocount::vision
