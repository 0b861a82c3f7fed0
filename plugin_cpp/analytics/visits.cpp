#include "analytics/visits.h"

#include <algorithm>

namespace thermocount::analytics {
namespace {

constexpr std::chrono::milliseconds kLongestStepOut{1000};
constexpr std::chrono::milliseconds kShortestVisit{400};

}  // namespace

void Visits::seen_inside(int id, CaptureTime now) {
  const auto [entry, is_new] = visits_.try_emplace(id, Visit{now, now});
  if (is_new) return;
  Visit& visit = entry->second;
  visit.step = std::min(visit.step, now - visit.last);
  visit.last = now;
}

void Visits::seen_outside(int id, CaptureTime now, PresenceTotals& totals) {
  const auto entry = visits_.find(id);
  if (entry != visits_.end() && now - entry->second.last > kLongestStepOut) end(id, totals);
}

void Visits::end(int id, PresenceTotals& totals) {
  const auto entry = visits_.extract(id);
  if (!entry) return;
  const Visit& visit = entry.mapped();
  if (visit.last - visit.first < kShortestVisit) return;
  // On average it began half a frame before the first sighting, and ended as long after the last.
  totals.visit_s += std::chrono::duration<double>(visit.last - visit.first + visit.step).count();
  ++totals.visits;
}

}  // namespace thermocount::analytics
