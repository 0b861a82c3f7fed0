#pragma once

#include <optional>
#include <thread>

#include "app/clocks.h"
#include "app/detector.h"
#include "app/outputs.h"
#include "axis/video.h"

namespace thermocount::app {

/// The one thread that owns the video and the core. It takes the newest frame, counts, rests, and
/// opens the stream again whenever it breaks.
class Counter {
 public:
  Counter(Detector& detector, service::Station& station);
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  /// Waits for the frame in hand.
  ~Counter();

 private:
  void run();
  void apply_settings();
  bool read_frame();
  bool count_frame();
  void pass_time();
  void rest(SteadyClock::time_point began);
  void remember_view();

  Detector& detector_;
  service::Station& station_;
  std::shared_ptr<const service::Settings> settings_;
  pipeline::Pipeline pipeline_;
  Outputs outputs_;

  std::optional<axis::VideoStream> stream_;
  axis::VideoFrame frame_;
  Timeline timeline_;
  ClockWatch clock_watch_;
  SteadyClock::time_point waiting_since_ = SteadyClock::now();
  SteadyClock::time_point stream_active_;
  SteadyClock::time_point last_tick_;
  std::chrono::nanoseconds cpu_charged_ = cpu_time_used();

  service::Wakeup wakeup_;
  std::thread thread_;
};

}  // namespace thermocount::app
