#pragma once

#include <chrono>

namespace thermocount::analytics {

/// Never steps, and starts anywhere. Tracking, dwell and coverage use it alone.
struct CaptureClock {};
using CaptureTime = std::chrono::time_point<CaptureClock, std::chrono::microseconds>;

/// May step by years. It only labels messages and places the edges of windows.
using UtcTime = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

/// One instant on both clocks.
struct Moment {
  CaptureTime capture;
  UtcTime utc;
};

inline float seconds(std::chrono::microseconds span) { return static_cast<float>(span.count()) * 1e-6F; }

}  // namespace thermocount::analytics
