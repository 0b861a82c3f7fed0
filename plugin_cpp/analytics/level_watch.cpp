#include "analytics/level_watch.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace thermocount::analytics {
namespace {

using namespace std::chrono_literals;

constexpr auto kSteadyOver = 3s;
constexpr size_t kMostRecent = 16;
constexpr float kNear = 0.8F;  // Of a threshold.
constexpr auto kFallWhenClearFor = 60s;
constexpr auto kFallWhenBelowFor = 15min;
constexpr auto kComesBackWithin = 30min;
constexpr auto kLingersFor = 5min;
constexpr auto kForecastHolds = 30s;
constexpr auto kSameForecastWithin = 10min;
constexpr float kUnjudgedCrowd = 25;

}  // namespace

Rules Rules::of(const CrowdLimits& own, const CrowdLimits& site, std::optional<float> ground_m2) {
  Rules rules{own.people, own.per_m2.value_or(site.per_m2.value_or(kUsualPerM2)),
              own.area_m2 ? own.area_m2 : ground_m2};
  if (!rules.area_m2 && !rules.people) rules.people = site.people.value_or(kUsualPeople);
  return rules;
}

bool LevelWatch::Latch::update(CaptureTime now, float value, float threshold, bool lingers) {
  if (value > kNear * threshold) near_at_ = now;
  if (value > threshold) {
    if (!on_) came_back_ = lingers && off_at_ && now - *off_at_ < kComesBackWithin;
    on_ = true;
    above_at_ = now;
  } else if (on_ && (now - near_at_ >= (came_back_ ? kLingersFor : kFallWhenClearFor) ||
                     now - above_at_ >= kFallWhenBelowFor)) {
    on_ = false;
    off_at_ = now;
  }
  return on_;
}

void LevelWatch::Latch::resume(CaptureTime now) {
  on_ = true;
  above_at_ = now;
  near_at_ = now - kFallWhenClearFor;
}

int LevelWatch::Gauge::passed(CaptureTime now, float people, const Thresholds& thresholds, bool is_peak) {
  trend.add(now, people);
  int highest = 0;
  for (int i = 0; i < 3; ++i) {
    // In a busy hour, one knot of people after another is the peak.
    if (latches[i].update(now, people, thresholds[i], /*lingers=*/is_peak && i == 0)) highest = i + 1;
  }
  return highest;
}

void LevelWatch::set_rules(const Rules& rules) {
  const auto terms = [](const Rules& of) { return std::tie(of.people, of.per_m2, of.area_m2); };
  if (terms(rules) != terms(rules_)) {
    const Memory memory = memory_;
    *this = {};
    memory_ = memory;
  }
  rules_ = rules;
}

void LevelWatch::resume(const Crowding& told) { memory_ = {told, told.level, true, true, std::nullopt}; }

void LevelWatch::resume_latches(CaptureTime now, const Crowding& told) {
  for (int i = 0; i < 3 && level_above(i + 1) <= memory_.last_seen; ++i) {
    heads_.latches[i].resume(now);
    density_.latches[i].resume(now);
  }
  if (told.aggregated) aggregated_.resume(now);
}

/// More could raise the level by themselves.
float LevelWatch::most_unjudged() const {
  float most = kUnjudgedCrowd;
  if (rules_.people) most = std::min(most, rules_.people->front());
  if (rules_.area_m2) most = std::min(most, rules_.per_m2.front() * *rules_.area_m2);
  return std::max(most, 1.F);
}

/// The median of the last seconds, which one bad frame does not move.
Reading LevelWatch::steadied(CaptureTime now, const Reading& reading) {
  while (!recent_.empty() && (now - recent_.front().first >= kSteadyOver || recent_.size() == kMostRecent)) {
    recent_.pop_front();
  }
  recent_.emplace_back(now, reading);
  Reading steady = reading;
  for (const auto field : {&Reading::people, &Reading::on_area, &Reading::aggregate_per_m2, &Reading::unjudged}) {
    std::array<float, kMostRecent> values{};
    float* const end = std::transform(recent_.begin(), recent_.end(), values.data(),
                                      [field](const auto& entry) { return entry.second.*field; });
    float* const middle = values.data() + recent_.size() / 2;
    std::nth_element(values.data(), middle, end);
    steady.*field = *middle;
  }
  return steady;
}

void LevelWatch::look_ahead(CaptureTime now, int passed, const Thresholds& on_area) {
  // Any group that stops to talk makes a peak rise quickly, so its trend counts only in a crowd.
  if (passed == 3 || (rules_.is_peak && !crowding_.aggregated)) return;
  auto left_s = rules_.people ? heads_.trend.seconds_to((*rules_.people)[passed], now, passed > 0) : std::nullopt;
  if (const auto other = rules_.area_m2 ? density_.trend.seconds_to(on_area[passed], now, passed > 0) : std::nullopt) {
    left_s = std::min(*other, left_s.value_or(*other));
  }
  const auto made_within = [&](auto span) {
    return forecast_ && forecast_->passed == passed && now - forecast_->made_at < span;
  };
  if (left_s) {
    forecast_is_news_ = !made_within(kSameForecastWithin);
    forecast_ = Forecast{passed, now, *left_s};
  }
  if (forecast_ && made_within(kForecastHolds)) {
    crowding_.next_level_s = std::lround(std::max(0.F, forecast_->left_s - seconds(now - forecast_->made_at)));
  }
}

void LevelWatch::judge(CaptureTime now, const Reading& reading) {
  crowding_.people = std::lround(reading.people);
  int passed = rules_.people ? heads_.passed(now, reading.people, *rules_.people) : 0;
  Thresholds on_area = rules_.per_m2;
  if (const auto area = rules_.area_m2) {
    for (float& threshold : on_area) threshold *= *area;
    passed = std::max(passed, density_.passed(now, reading.on_area, on_area, rules_.is_peak));
    crowding_.per_m2 = reading.on_area / *area;
    const float as_a_whole =
        std::min(reading.on_area / kAggregatedPeople, reading.on_area / (kAggregatedPerM2 * *area));
    crowding_.aggregated =
        aggregated_.update(now, std::max(as_a_whole, reading.aggregate_per_m2 / kAggregatedPerM2), 1);
  }
  const bool out_of_sight = unjudged_crowd_.update(now, reading.unjudged, most_unjudged()) || reading.out_of_sight;
  crowding_.level = std::max(level_above(passed), out_of_sight ? Level::kUnknown : Level::kNormal);
  look_ahead(now, passed, on_area);
}

std::optional<Level> LevelWatch::update(CaptureTime now, const std::optional<Reading>& reading) {
  crowding_ = {};
  if (reading) {
    if (std::exchange(memory_.restarted, false) && memory_.told) resume_latches(now, *memory_.told);
    judge(now, steadied(now, *reading));
    if (std::exchange(memory_.in_gap, false)) memory_.gap_ended = now;
    // The first frames after a gap are the least to be trusted, so they end no warning.
    const bool falls = memory_.last_seen > Level::kUnknown && crowding_.level < memory_.last_seen;
    if (falls && memory_.gap_ended && std::chrono::abs(now - *memory_.gap_ended) < kSteadyOver) {
      crowding_ = {};
      return std::nullopt;
    }
    memory_.last_seen = crowding_.level;
  } else {
    memory_.in_gap = true;
  }
  const bool forecast_began = std::exchange(forecast_is_news_, false);
  if (!memory_.told && !reading) return std::nullopt;
  const auto before = std::exchange(memory_.told, crowding_);
  // A first look that finds nothing is no news.
  const bool changed = before ? before->level != crowding_.level || before->aggregated != crowding_.aggregated
                              : crowding_.level > Level::kUnknown || crowding_.aggregated;
  if (!changed && !forecast_began) return std::nullopt;
  return before ? before->level : Level::kUnknown;
}

}  // namespace thermocount::analytics
