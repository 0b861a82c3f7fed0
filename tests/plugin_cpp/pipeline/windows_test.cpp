#include <doctest/doctest.h>

#include <numeric>

#include "pipeline/messages.h"
#include "pipeline/street.h"

using namespace thermocount::pipeline;
using doctest::Approx;

namespace {

constexpr const char* kShortWindows = R"({"window_s": 10,
  "lines": [{"name": "gate", "from": [0.5, 0.1], "to": [0.5, 0.9]}],
  "zones": [{"name": "left", "polygon": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]}],
  "ground": {"height_m": 10, "tilt_deg": 90, "fov_deg": 90}})";

bool says(const Window& window, const char* text) { return to_json(window).find(text) != std::string::npos; }

}  // namespace

TEST_CASE("windows lie on the clock's edges, and each crossing is in exactly one") {
  Street street(kShortWindows);
  street.clock_s += 4;
  for (int lap = 0; lap < 7; ++lap) {
    street.walk(150, 240);
    street.walk(240, 150);
  }
  const Window total = street.finish();
  CHECK(total.lines[0].people.left == 7);
  CHECK(total.lines[0].people.right == 7);
  CHECK(total.people.observed_s == Approx(street.time_s));
  CHECK(total.people.visits == 1);
  CHECK(total.people.visit_s == Approx(street.time_s));
  REQUIRE(street.windows.size() == 6);
  CHECK(says(street.windows[0],
             R"({"sequence":1,"from":"2027-01-15T12:00:00Z","to":"2027-01-15T12:00:10Z","coverage":0.6,)"));
  CHECK(says(street.windows[1],
             R"({"sequence":2,"from":"2027-01-15T12:00:10Z","to":"2027-01-15T12:00:20Z","coverage":1.0,)"));
}

TEST_CASE("means, zones, distancing and the heat map weigh people by time") {
  Street street(kShortWindows, 10);
  street.see({person(10, 288), person(30, 288), person(300, 40)}, 40);  // Two stand 1.04 m apart.
  CHECK(street.last.zones[0].people == 2);
  CHECK(*street.last.zones[0].per_m2 == Approx(2.0 / (10 * 15)));
  street.fps = 5;
  street.see({person(300, 40)}, 30);
  const Window window = street.finish();
  CHECK(street.windows.size() == 1);
  CHECK(
      says(window, R"("people":{"mean":1.8,"max":3},"zones":{"left":{"mean":0.8,"max":2,"dwell_s":4.0,"visits":2}})"));
  CHECK(says(window, R"("speed_mps":null,"dwell_s":5.97,"visits":3,"distancing_pct":55.6)"));
  CHECK(window.heat_s[18 * 25] == Approx(4));
  CHECK(window.heat_s[2 * 25 + 19] == Approx(10));
  CHECK(std::accumulate(window.heat_s.begin(), window.heat_s.end(), 0.0) == Approx(18));
}

TEST_CASE("a gap in the video lowers coverage, not the mean, and is never zero people") {
  Street street(kShortWindows, 10);
  street.see({person(100)}, 41);
  street.lose_video(20);
  REQUIRE(street.windows.size() == 2);
  CHECK(says(street.windows[0], R"("coverage":0.5,)"));
  CHECK(says(street.windows[0], R"("people":{"mean":1.0,"max":1})"));
  CHECK(says(street.windows[1], R"("coverage":0.0,"tracking_coverage":0.0,"reason":"no usable video",)"
                                R"("lines":{"gate":{"left":null,"right":null}},"people":{"mean":null,"max":null})"));
  CHECK(says(street.windows[1], R"("heatmap":null)"));
}

TEST_CASE("too few frames to track give people, but no crossings, speed or time spent") {
  for (const double fps : {1.0, 0.1}) {
    Street street(kShortWindows, fps);
    street.walk(150, 240, 10);
    CHECK(street.last.health.too_slow_to_track);
    const Window total = street.finish();
    CHECK(says(total, R"("reason":"frame rate too low to track)"));
    CHECK(says(total, R"("gate":{"left":null,"right":null}},"people":{"mean":1.0,"max":1})"));
    CHECK(says(total, R"("speed_mps":null,"dwell_s":null)"));
    CHECK(total.people.observed_s == Approx(street.time_s));
  }
}

TEST_CASE("a clock that steps by years closes one window and loses neither track nor crossing") {
  for (const double step_s : {4e8, -4e8}) {
    Street street(kShortWindows);
    street.walk(150, 189);
    street.clock_s += step_s;
    street.walk(189, 240);
    const Window total = street.finish();
    CHECK(street.windows.size() == 2);
    CHECK(total.lines[0].people.right == 1);
    CHECK(total.people.visit_s == Approx(street.time_s));
  }
}

TEST_CASE("a clock that is set back a little repeats no window") {
  Street street(kShortWindows, 10);
  street.see({}, 105);
  street.clock_s -= 2;
  street.see({}, 60);
  street.finish();
  CHECK(street.windows.size() == 2);
}

TEST_CASE("a saved window carries on after a restart, or closes if its time has passed") {
  Street before(kShortWindows);
  before.walk(150, 240);
  for (const int down_s : {5, 500}) {
    Street after(kShortWindows);
    after.clock_s += down_s;
    after.scene.resume(1, before.scene.open_window());
    after.walk(150, 240);
    CHECK(after.finish().lines[0].people.right == 2);
    CHECK(after.windows.back().sequence == (down_s == 5 ? 1 : 2));
  }
}

TEST_CASE("changing the length of windows leaves no overlap and no gap") {
  Street street("{}", 2);
  street.see({}, 30);
  street.scene.apply(parse_site(kShortWindows), 0.5F);
  street.see({}, 30);
  street.scene.apply(parse_site("{}"), 0.5F);
  street.see({}, 600);
  street.finish();
  REQUIRE(street.windows.size() == 4);
  for (size_t i = 1; i < 4; ++i) CHECK(street.windows[i].from == street.windows[i - 1].to);
}
