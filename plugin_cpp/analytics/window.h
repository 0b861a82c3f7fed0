#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analytics/time.h"

namespace thermocount::analytics {

inline constexpr int kHeatColumns = 25;
inline constexpr int kHeatRows = 19;
/// Person-seconds, row by row.
using Heat = std::array<float, size_t{kHeatColumns} * kHeatRows>;

struct Crossings {
  int left = 0;
  int right = 0;
};

struct LineTotals {
  std::string name;
  Crossings people;
  std::map<std::string, Crossings> others;  ///< By class; only those that crossed.
};

/// Of the whole picture (unnamed) or of one zone.
struct PresenceTotals {
  std::string name;
  double observed_s = 0;  ///< Time with usable video while this place existed.
  double person_s = 0;
  int max = 0;
  int visits = 0;      ///< Those that ended in the window,
  double visit_s = 0;  ///< and their whole length.
};

/// Sums only, so that windows merge by addition; means are taken when a message is written.
struct Window {
  int64_t sequence = 0;
  UtcTime from;
  UtcTime to;
  double tracked_s = 0;  ///< The part of `people.observed_s` with frames close enough to track.
  PresenceTotals people;
  std::vector<LineTotals> lines;
  std::vector<PresenceTotals> zones;
  double walked_m = 0;
  double walked_s = 0;
  double located_person_s = 0;  ///< With a known place on the ground,
  double distant_person_s = 0;  ///< and nobody within the distancing limit.
  Heat heat_s{};

  /// Covers both spans, and matches lines and zones by name. The later sequence number stays.
  Window& operator+=(const Window& other);
};

/// Where the totals of that name are; the list's size if there are none. They are usually at `likely`.
template <typename Totals>
size_t find_named(const std::vector<Totals>& list, const std::string& name, size_t likely) {
  if (likely < list.size() && list[likely].name == name) return likely;
  return std::find_if(list.begin(), list.end(), [&](const Totals& totals) { return totals.name == name; }) -
         list.begin();
}

/// The same, but they are added if there are none.
template <typename Totals>
size_t index_named(std::vector<Totals>& list, const std::string& name, size_t likely = 0) {
  const size_t index = find_named(list, name, likely);
  if (index == list.size()) list.emplace_back().name = name;
  return index;
}

}  // namespace thermocount::analytics
