#include "analytics/level_watch.h"

#include <doctest/doctest.h>

#include <cmath>
#include <vector>

using namespace thermocount::analytics;

namespace {

/// A place of 100 square metres, and the alerts that it gave.
struct Place {
  LevelWatch watch;
  std::chrono::milliseconds time{0};
  std::chrono::milliseconds step{500};
  std::vector<Crowding> alerts;

  explicit Place(const CrowdLimits& limits = {{}, {}, 100}) { watch.set_rules(Rules::of(limits, limits, {})); }

  template <typename People>
  Level follow(int length_s, People people_at) {
    for (const auto began = time; time < began + std::chrono::seconds(length_s); time += step) {
      const std::optional<float> people = people_at(seconds(time - began));
      const auto reading = people ? std::optional(Reading{*people, *people}) : std::nullopt;
      if (watch.update(CaptureTime(time), reading)) alerts.push_back(watch.crowding());
    }
    return watch.crowding().level;
  }
  Level hold(int length_s, std::optional<float> people) {
    return follow(length_s, [&](float) { return people; });
  }
};

}  // namespace

TEST_CASE("a level rises within 3 s, however slightly the threshold is passed, and skips those between") {
  Place place;
  CHECK(place.hold(60, 200) == Level::kNormal);
  CHECK(place.alerts.empty());
  CHECK(place.hold(3, 501) == Level::kCritical);
  REQUIRE(place.alerts.size() == 1);
  CHECK(place.alerts[0].per_m2 == doctest::Approx(5.01));
  CHECK(place.alerts[0].aggregated);
}

TEST_CASE("at one frame in 17 s, the first frame over the threshold raises the level") {
  Place place(CrowdLimits{});
  place.step = std::chrono::seconds(17);
  CHECK(place.hold(170, 70) == Level::kNormal);
  CHECK(place.hold(1, 71) == Level::kElevated);
  CHECK_FALSE(place.alerts.at(0).per_m2);
}

TEST_CASE("a second of wrong counts raises nothing") {
  Place place;
  place.hold(10, 20);
  place.hold(1, 900);
  place.hold(10, 20);
  CHECK(place.alerts.empty());
}

TEST_CASE("a level falls a minute after the crowd has gone, or a quarter of an hour after it has eased") {
  Place place;
  place.hold(10, 400);
  CHECK(place.hold(58, 0) == Level::kHigh);
  CHECK(place.hold(5, 0) == Level::kNormal);
  CHECK(place.alerts.size() == 2);
  place.hold(10, 400);
  CHECK(place.hold(890, 330) == Level::kHigh);
  CHECK(place.hold(20, 330) == Level::kElevated);
}

TEST_CASE("an hour of hovering gives one alert, although the flag hovers with the level") {
  Place place;
  place.follow(3600, [](float s) { return 200 - 15 * std::sin(s / 40) + 10 * std::sin(s * 7); });
  CHECK(place.alerts.size() == 1);
}

TEST_CASE("a peak that keeps coming back stays elevated, and a single one falls after a minute") {
  Place place;
  place.watch.set_rules({std::nullopt, kUsualPerM2, 9, /*is_peak=*/true});
  place.hold(10, 20);
  CHECK(place.hold(65, 5) == Level::kNormal);
  for (int knot = 0; knot < 15; ++knot) {
    place.hold(10, 20);
    place.hold(240, 5);
  }
  CHECK(place.alerts.size() == 3);
  CHECK(place.hold(65, 5) == Level::kNormal);
}

TEST_CASE("lost video is unknown, and a short loss clears nothing") {
  Place place;
  place.hold(10, 400);
  CHECK(place.hold(20, std::nullopt) == Level::kUnknown);
  CHECK_FALSE(place.alerts.back().people);
  CHECK(place.hold(1, 100) == Level::kHigh);
  CHECK(place.hold(3600, std::nullopt) == Level::kUnknown);
  CHECK(place.hold(4, 100) == Level::kNormal);
  CHECK(place.alerts.size() == 5);
}

TEST_CASE("blank frames after a long loss or a restart give no all-clear") {
  Place lost;
  lost.hold(10, 400);
  Place restarted;
  restarted.watch.resume(lost.watch.crowding());
  lost.hold(600, std::nullopt);
  for (Place* place : {&lost, &restarted}) {
    CHECK(place->hold(1, 0) == Level::kUnknown);
    CHECK(place->hold(3, 400) == Level::kHigh);
  }
  CHECK(lost.alerts.size() == 3);
  CHECK(restarted.alerts.empty());
}

TEST_CASE("a restart does not lower the level of a count that hovers at its threshold") {
  Place before;
  before.hold(10, 210);
  Place after;
  after.watch.resume(before.watch.crowding());
  CHECK(after.hold(60, 190) == Level::kElevated);
  CHECK(after.alerts.empty());
}

TEST_CASE("the flag needs both over 50 people and over 2 a square metre") {
  Place small({{}, {}, 10});
  CHECK(small.hold(5, 50) == Level::kHigh);
  CHECK_FALSE(small.watch.crowding().aggregated);
  small.hold(5, 51);
  CHECK(small.watch.crowding().aggregated);
  Place large;
  large.hold(5, 199);
  CHECK_FALSE(large.watch.crowding().aggregated);
}

TEST_CASE("a steady rise is announced once, with the time that is left") {
  Place place;
  place.hold(400, 20);
  CHECK(place.follow(350, [](float s) { return 20 + s / 2; }) == Level::kNormal);
  REQUIRE(place.alerts.size() == 1);
  const Crowding& warning = place.alerts[0];
  CHECK(warning.next_level_s > 100);
  CHECK(warning.next_level_s == doctest::Approx(2 * (200 - warning.people.value_or(0))).epsilon(0.1));
  place.hold(400, 195);
  CHECK_FALSE(place.watch.crowding().next_level_s);
  CHECK(place.alerts.size() == 1);
}

TEST_CASE("one large arrival is no trend") {
  Place place;
  place.hold(400, 60);
  place.hold(400, 190);
  CHECK(place.alerts.empty());
}

TEST_CASE("typed head counts apply beside an area, and new thresholds apply at once") {
  Place place({{}, Thresholds{10, 20, 30}, 100});
  CHECK(place.hold(5, 25) == Level::kHigh);
  place.watch.set_rules(Rules::of({}, {}, 100));
  CHECK(place.hold(1, 25) == Level::kNormal);
}
