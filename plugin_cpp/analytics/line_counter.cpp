#include "analytics/line_counter.h"

#include <cmath>

namespace thermocount::analytics {
namespace {

constexpr float kLeastMarginPx = 4;
constexpr float kLeastRunPx = 8;

}  // namespace

LineCounter::LineCounter(const Line& line, Size picture, const TrackerTuning& tuning)
    : from_(to_pixels(line.from, picture)), margin_(tuning.line_margin), run_(tuning.line_run) {
  const Point span = to_pixels(line.to, picture) - from_;
  length_ = std::hypot(span.x, span.y);
  along_ = span * (1 / length_);
}

std::optional<Passage> LineCounter::update(int id, CaptureTime now, Point feet, float body_height) {
  const Point place{cross(feet - from_, along_), dot(feet - from_, along_)};
  const auto [entry, is_new] = walkers_.try_emplace(id);
  Walker& walker = entry->second;
  if (is_new) walker.side = place.x < 0 ? -1 : 1;

  const float distance = place.x * walker.side;  // Negative beyond the line.
  const float last_distance = walker.last.x * walker.side;
  if (distance < 0 && last_distance >= 0) {
    const float share = last_distance / (last_distance - distance);
    const float way = walker.last.y + share * (place.y - walker.last.y);
    walker.through = way >= 0 && way <= length_;
    walker.stepped_over =
        walker.last_time + std::chrono::duration_cast<std::chrono::microseconds>((now - walker.last_time) * share);
  }
  walker.last = place;
  walker.last_time = now;
  walker.depth = std::max(walker.depth, distance);

  if (-distance < std::max(kLeastMarginPx, margin_ * body_height)) return std::nullopt;
  if (walker.depth - distance < std::max(kLeastRunPx, run_ * body_height)) return std::nullopt;
  walker.side = -walker.side;
  walker.depth = -distance;
  if (!walker.through) return std::nullopt;
  return Passage{walker.side > 0 ? Direction::kRight : Direction::kLeft, walker.stepped_over};
}

}  // namespace thermocount::analytics
