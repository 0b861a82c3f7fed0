#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/events.h"

namespace thermocount::service {

using analytics::Heat;
using analytics::UtcTime;
using analytics::Window;
using pipeline::Alert;

/// A window as stored: variable-length integers, so that a year of them fits a camera's flash.
/// Times are rounded to a hundredth of a second, and in heat maps to a tenth.
struct PackedWindow {
  int64_t sequence = 0;
  int64_t time_ms = 0;  ///< Of its start.
  std::string names;    ///< Of its lines and zones. They seldom change, so the database stores them once.
  std::string sums;
  std::string heat;  ///< Empty once merged into its day.
};

struct PackedAlert {
  int64_t sequence = 0;
  int64_t time_ms = 0;
  std::string place;
  std::string state;
};

int64_t milliseconds_of(UtcTime time);
inline UtcTime time_of(int64_t milliseconds) { return UtcTime(std::chrono::milliseconds(milliseconds)); }

PackedWindow pack(const Window& window);
PackedAlert pack(const Alert& alert);
std::string pack(const Heat& heat);

// Both throw DamagedData.
Window unpack(const PackedWindow& packed);
Alert unpack(const PackedAlert& packed);

/// Unset if empty or damaged: a heat map is not worth its window, let alone the history.
std::optional<Heat> unpack_heat(std::string_view packed);
void add_heat(std::string_view packed, Heat& total);

}  // namespace thermocount::service
