#include "app/counter.h"

#include <utility>

namespace thermocount::app {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 200ms;
constexpr auto kTickInterval = 1s;
/// Longer than the pause that a thermal camera's calibration shutter causes.
constexpr auto kStaleAfter = 4s;
constexpr auto kReopenAfter = 10s;

bool has_drawing(const pipeline::Site& site) {
  return !site.lines.empty() || !site.zones.empty() || !site.masks.empty() ||
         std::holds_alternative<analytics::GroundPoints>(site.ground);
}

}  // namespace

Counter::Counter(Detector& detector, service::Station& station)
    : detector_(detector),
      station_(station),
      settings_(station.settings.current()),
      pipeline_(detector.record(), settings_->site),
      outputs_(station) {
  pipeline_.scene().resume(station.history.last_sequence() + 1, station.history.open_window());
  pipeline_.set_reference_view(settings_->reference_view);
  outputs_.apply(settings_->site);
  thread_ = std::thread(&Counter::run, this);
}

Counter::~Counter() {
  wakeup_.stop();
  thread_.join();
}

void Counter::run() {
  while (!wakeup_.stopped()) {
    apply_settings();
    const bool have_frame = read_frame();
    const auto began = SteadyClock::now();
    clock_watch_.check(began, service::utc_now(), station_.problems);
    if (have_frame && count_frame()) {
      rest(began);
      waiting_since_ = SteadyClock::now();
    } else {
      pass_time();
      cpu_charged_ = cpu_time_used();
    }
  }
}

void Counter::apply_settings() {
  const auto latest = station_.settings.current();
  if (latest == settings_) return;
  if (latest->site.capture != settings_->site.capture) stream_.reset();
  pipeline_.apply(latest->site);
  pipeline_.set_reference_view(latest->reference_view);
  outputs_.apply(latest->site);
  settings_ = latest;
}

bool Counter::read_frame() {
  try {
    if (!stream_) {
      stream_.emplace(settings_->site.capture.width, settings_->site.capture.height);
      stream_active_ = SteadyClock::now();
    }
    if (stream_->read_newest(frame_, kPollInterval)) {
      stream_active_ = SteadyClock::now();
      station_.problems.clear("video", "The video is back.");
      return true;
    }
    if (SteadyClock::now() - stream_active_ < kReopenAfter) return false;
    station_.problems.raise("video", "The camera sends no video. Check its live view, or restart the camera.");
  } catch (const axis::VideoMaintenance&) {
    // Expected, for example when someone changes the camera's rotation.
  } catch (const axis::PlatformError& error) {
    station_.problems.raise("video", std::string("The camera's video cannot be read: ") + error.what());
  }
  stream_.reset();
  wakeup_.wait(kTickInterval);
  return false;
}

bool Counter::count_frame() {
  const int chroma_rows = static_cast<int>(frame_.chroma.size()) / frame_.width;
  const pipeline::Capture capture{
      {timeline_.of_frame(frame_.captured, SteadyClock::now()), service::utc_now()},
      {frame_.luma.data(), {frame_.width, frame_.height}, frame_.width},
      {chroma_rows > 0 ? frame_.chroma.data() : nullptr, {frame_.width, chroma_rows}, frame_.width}};
  try {
    auto [events, ran_network] = detector_.process(pipeline_, capture);
    station_.problems.clear("model");
    station_.history.record(events.window, pipeline_.scene().open_window());
    if (ran_network) station_.live.add_timing(events.frame);
    outputs_.deliver(std::move(events), capture.time.capture, pipeline_.picture());
    remember_view();
    return true;
  } catch (const std::exception& error) {
    // The page must stay up, so that an admin can undo the setting that caused this.
    station_.problems.raise("model", std::string("The model cannot run on this picture: ") + error.what());
    wakeup_.wait(kTickInterval);
    return false;
  }
}

void Counter::pass_time() {
  const auto now = SteadyClock::now();
  if (now - std::max(waiting_since_, last_tick_) < kTickInterval) return;
  last_tick_ = now;
  const pipeline::Moment moment{timeline_.between_frames(now), service::utc_now()};
  const auto finished = pipeline_.scene().tick(moment);
  station_.history.record(finished, pipeline_.scene().open_window());
  if (now - waiting_since_ < kStaleAfter) return;
  pipeline::Events nothing;
  nothing.frame.timestamp = moment.utc;
  nothing.frame.size = station_.live.snapshot()->frame->size;
  for (const auto& zone : settings_->site.zones) nothing.frame.zones.push_back({zone.name, 0, std::nullopt});
  outputs_.deliver(std::move(nothing), moment.capture, {});
}

void Counter::rest(SteadyClock::time_point began) {
  // The other threads' work since the last frame counts too, but a burst of it must not stop the counting.
  const auto elapsed = SteadyClock::now() - began;
  const auto used = cpu_time_used();
  const auto cpu = std::min<std::chrono::nanoseconds>(used - std::exchange(cpu_charged_, used), 2 * elapsed);
  const auto pause = rest_after(elapsed, cpu, settings_->site.max_fps, settings_->site.max_cpu);
  const auto until = SteadyClock::now() + std::chrono::duration_cast<SteadyClock::duration>(pause);
  while (SteadyClock::now() < until && station_.settings.current() == settings_) {
    if (!wakeup_.wait(std::min<SteadyClock::duration>(until - SteadyClock::now(), kTickInterval))) return;
  }
  // VDO's few buffers filled up long ago, so even the newest of them is old.
  if (pause > kTickInterval) read_frame();
}

void Counter::remember_view() {
  if (!settings_->reference_view.empty() || !has_drawing(settings_->site) || !pipeline_.health().usable()) return;
  if (auto view = pipeline_.current_view(); !view.empty()) station_.settings.set_reference_view(std::move(view));
}

}  // namespace thermocount::app
