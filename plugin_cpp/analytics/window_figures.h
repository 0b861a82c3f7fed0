#pragma once

#include <optional>

#include "analytics/window.h"

namespace thermocount::analytics {

/// What a window's sums come to. A figure that cannot be known is unset.
class WindowFigures {
 public:
  using Figure = std::optional<double>;
  using Count = std::optional<int>;

  explicit WindowFigures(const Window& window) : window_(window) {}

  double coverage() const { return share_of_length(window_.people.observed_s); }
  double tracking_coverage() const { return share_of_length(window_.tracked_s); }
  bool observed() const { return window_.people.observed_s > 0; }
  bool tracked() const { return observed() && 2 * window_.tracked_s >= window_.people.observed_s; }

  Figure speed_mps() const { return ratio(window_.walked_m, tracked() ? window_.walked_s : 0); }
  Figure distancing_pct() const { return ratio(100 * window_.distant_person_s, window_.located_person_s); }

  /// Crossings and visits.
  Count followed(int count) const { return tracked() ? Count(count) : std::nullopt; }
  Figure dwell_s(const PresenceTotals& place) const { return ratio(place.visit_s, tracked() ? place.visits : 0); }
  static Figure mean(const PresenceTotals& place) { return ratio(place.person_s, place.observed_s); }
  static Count max(const PresenceTotals& place) { return place.observed_s > 0 ? Count(place.max) : std::nullopt; }

 private:
  static Figure ratio(double sum, double count) { return count > 0 ? Figure(sum / count) : std::nullopt; }
  double share_of_length(double span_s) const {
    return std::min(1.0, span_s / std::chrono::duration<double>(window_.to - window_.from).count());
  }

  const Window& window_;
};

}  // namespace thermocount::analytics
