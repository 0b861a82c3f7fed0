#include "analytics/speed_meter.h"

#include <cmath>

namespace thermocount::analytics {
namespace {

constexpr float kShortestStretchS = 1;
constexpr float kPixelSlipMps = 0.15F;  // Far away, stretches grow until a pixel matters this little.
constexpr float kStandingMps = 0.25F;
constexpr float kFastestMps = 8;  // Anything faster is two people taken for one.

}  // namespace

void SpeedMeter::update(int id, CaptureTime now, const GroundPlace& place, Window& window) {
  Start& start = starts_.try_emplace(id, Start{now, place.metres}).first->second;
  const float duration_s = seconds(now - start.time);
  if (duration_s < kShortestStretchS || duration_s * kPixelSlipMps < place.metres_per_pixel) return;
  const Point moved = place.metres - start.metres;
  const float distance_m = std::sqrt(dot(moved, moved));
  if (distance_m >= kStandingMps * duration_s && distance_m <= kFastestMps * duration_s) {
    window.walked_m += distance_m;
    window.walked_s += duration_s;
  }
  start = {now, place.metres};
}

}  // namespace thermocount::analytics
