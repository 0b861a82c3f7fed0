// U1 to U10 and U24 are faults that users reported in other people counters.
#include <doctest/doctest.h>

#include <random>

#include "pipeline/street.h"

using namespace thermocount::pipeline;

namespace {

void check_counts(const Street& street, int left, int right) {
  CHECK(street.left == left);
  CHECK(street.right == right);
}

}  // namespace

TEST_CASE("U1: blips over the line are not crossings") {
  Street street;
  for (int frame = 1; frame <= 40; ++frame) street.see({person(frame % 10 == 0 && frame < 40 ? 194 : 189)});
  check_counts(street, 0, 0);
  CHECK(street.ids.size() == 1);
}

TEST_CASE("U2: someone who wobbles on the line is counted once") {
  for (const int period : {1, 3, 8}) {
    Street street;
    street.walk(150, 192);
    for (int frame = 0; frame < 83; ++frame) street.see({person(frame / period % 2 == 0 ? 194 : 190)});
    street.walk(192, 240);
    check_counts(street, 0, 1);
  }
}

TEST_CASE("U3: passing beyond a line's end is no crossing, and coming back through it is") {
  Street street;
  street.walk(150, 240, 3, 280);
  check_counts(street, 0, 0);
  for (int y = 280; y > 200; y -= 2) street.see({person(240, static_cast<float>(y))});
  street.walk(240, 150, 3, 200);
  check_counts(street, 1, 0);
}

TEST_CASE("U4: direction follows the movement, and turns with the line") {
  const auto cross_twice = [](Street street) {
    for (float x = 150; x < 240; x += 3) street.see({person(x, 70), person(x, 240)});
    return street;
  };
  check_counts(cross_twice(Street()), 0, 2);
  check_counts(cross_twice(Street(R"({"lines": [{"from": [0.5, 0.9], "to": [0.5, 0.1]}]})")), 2, 0);

  Street street(R"({"lines": [{"from": [0.1, 0.5], "to": [0.9, 0.5]}]})");
  for (float y = 190; y > 100; y -= 3) street.see({person(100, y)});
  check_counts(street, 0, 1);
}

TEST_CASE("U5: people who stand either side of the line are two people") {
  Street street;
  for (int frame = 0; frame < 20; ++frame) {
    street.see({person(100), person(300)});
    street.see({person(300), person(100)});
  }
  check_counts(street, 0, 0);
  CHECK(street.ids.size() == 2);
}

TEST_CASE("U6: a fast mover cannot step over the line") {
  Street street;
  for (float x = 122; x <= 262; x += 20) street.see({{{x - 15, 120, x + 15, 150}, 0.9F}});
  check_counts(street, 0, 1);
}

TEST_CASE("U7: a bike is counted apart from people") {
  Street street;
  for (float x = 150; x < 240; x += 3) street.see({person(x), {person(x + 1).box, 0.9F, 1}});
  CHECK(street.last.count == 1);
  const auto gate = street.finish().lines.at(0);
  CHECK(gate.people.right == 1);
  CHECK(gate.others.at("bike").right == 1);
}

TEST_CASE("U8: boxes that never overlap keep one id") {
  for (const auto& [fps, step] : {std::pair(4.5, 14), std::pair(2.0, 16), std::pair(8.3, 14)}) {
    Street street(kGate, fps);
    street.walk(30, 30 + 20 * step, step);
    CHECK(street.ids == std::set{1});
    check_counts(street, 0, 1);
  }
}

TEST_CASE("U9: a newcomer does not inherit an old id") {
  Street street;
  street.see({person(100)}, 20);
  SUBCASE("after empty frames") { street.see({}, 479); }
  SUBCASE("after no frames") { street.time_s += 60; }
  street.see({person(100)}, 20);
  CHECK(street.ids.size() == 2);
}

TEST_CASE("U10: someone missed at the line is still counted") {
  Street street;
  street.walk(150, 186);
  SUBCASE("with no box") { street.see({}, 4); }
  SUBCASE("with weak boxes") {
    for (float x = 186; x < 198; x += 3) street.see({person(x, 150, 0.3F)});
    CHECK(street.last.count == 0);
  }
  street.walk(198, 240);
  CHECK(street.ids.size() == 1);
  check_counts(street, 0, 1);
}

TEST_CASE("U24: the calibration shutter loses no crossing and adds no speed") {
  // Straight down from 10 m, with 19.2 pixels to the metre.
  Street street(R"({"lines": [{"from": [0.5, 0.1], "to": [0.5, 0.9]}],
                    "ground": {"height_m": 10, "tilt_deg": 90, "fov_deg": 90}})");
  street.walk(120, 180, 2);
  street.see({person(180)}, 16);
  street.walk(212, 280, 2);
  CHECK(street.ids.size() == 1);
  check_counts(street, 0, 1);
  const Window total = street.finish();
  CHECK(total.walked_m / total.walked_s == doctest::Approx(2 * 8.3 / 19.2).epsilon(0.01));
}

TEST_CASE("someone who really stops dead keeps their id") {
  for (const int frames : {3, 20, 60}) {
    Street street;
    street.walk(60, 180, 6);
    street.see({person(180)}, frames);
    street.walk(180, 260, 4);
    CHECK(street.ids.size() == 1);
    check_counts(street, 0, 1);
  }
}

TEST_CASE("a pole that sways by 3 pixels adds no crossings") {
  for (const double hertz : {0.3, 1.0, 2.5}) {
    for (float x = 186; x <= 198; x += 0.5F) {
      Street street;
      for (int frame = 0; frame < 60; ++frame) {
        street.see({person(x + static_cast<float>(3 * std::cos(6.283 * hertz * street.time_s)))});
      }
      INFO(hertz, " ", x);
      check_counts(street, 0, 0);
    }
  }
}

TEST_CASE("two streams of people pass through each other at uneven frame rates") {
  std::minstd_rand random(1);
  const auto shake = [&] { return static_cast<float>(random() % 100) / 50 - 1; };
  Street street;
  while (street.time_s < 14) {
    const auto way = static_cast<float>(22 * street.time_s);
    std::vector<thermocount::vision::Detection> boxes;
    for (float y = 60; y < 250; y += 40) {
      boxes.push_back(person(30 + way + shake(), y + shake()));
      boxes.push_back(person(350 - way + shake(), y + 4 + shake()));
    }
    street.fps = static_cast<double>(3 + random() % 8);
    street.see(boxes);
  }
  check_counts(street, 5, 5);
  CHECK(street.ids.size() == 10);
}

TEST_CASE("weak boxes start no tracks, and masked ones are not seen at all") {
  Street street(
      R"({"lines": [{"from": [0.5, 0], "to": [0.5, 1]}], "masks": [{"polygon": [[0, 0], [1, 0], [1, 0.3], [0, 0.3]]}]})");
  for (float x = 150; x < 240; x += 3) street.see({person(x, 60), person(x, 200, 0.4F)});
  CHECK(street.last.results.empty());
  check_counts(street, 0, 0);
}

TEST_CASE("with a lower start, a doubtful walker crosses and a doubtful post pays no visit") {
  thermocount::analytics::TrackerTuning tuning;
  tuning.start_share = 0.7F;
  Street street;
  street.scene = Scene(parse_site(kGate), {"person"}, 0.5F, tuning);
  for (float x = 150; x < 240; x += 3) street.see({person(x, 150, 0.4F), person(20, 50, 0.4F)});
  check_counts(street, 0, 1);
  CHECK(street.last.count == 0);
  CHECK(street.finish().people.visits == 0);
}

TEST_CASE("new settings keep the tracks, and a line moved past someone is no crossing") {
  Street street;
  street.walk(150, 195);
  street.scene.apply(parse_site(kGate), 0.5F);
  street.walk(195, 240);
  check_counts(street, 0, 1);
  street.scene.apply(parse_site(R"({"lines": [{"name": "gate", "from": [0.9, 0.1], "to": [0.9, 0.9]}]})"), 0.5F);
  street.walk(240, 280);
  check_counts(street, 0, 1);
  CHECK(street.ids.size() == 1);
}
