#include "pipeline/pipeline.h"

#include <doctest/doctest.h>

#include <random>

#include "pipeline/messages.h"

using namespace thermocount;
using namespace thermocount::pipeline;

namespace {

constexpr vision::Size kSize{192, 160};
constexpr int kColumns = kSize.width / 4;
constexpr int kRows = kSize.height / 4;
constexpr int kSecond = 8;  // Frames, nearly.
constexpr const char* kRecord = R"({"version": 1, "classes": ["person"], "reported": ["person"],
  "input": {"pad": 128}, "pixel_budget": 172032, "stride": 32, "confidence": 0.5,
  "heads": [{"type": "centre", "stride": 4, "scores": "scores", "boxes": "boxes"}]})";

/// Films roofs and walls with a noisy sensor. Its network takes any white spot for a person.
struct Camera {
  Pipeline pipeline;
  std::chrono::microseconds time{0};
  std::vector<vision::Picture> takes;
  vision::Picture chroma{{kSize.width, kSize.height / 2}, 128};
  float person_log_size = 1.5F;
  float logit = 3;
  int frames = 0;
  int network_runs = 0;

  explicit Camera(const char* site = "{}", Feed feed = Feed::kLive)
      : pipeline(parse_model_record(kRecord), parse_site(site), feed) {
    aim(0);
  }

  template <typename Grey>
  void film(Grey grey_at) {
    std::minstd_rand noise(1);
    takes.assign(3, vision::Picture(kSize));
    for (vision::Picture& take : takes) {
      for (int y = 0; y < kSize.height; ++y) {
        for (int x = 0; x < kSize.width; ++x) take.row(y)[x] = static_cast<uint8_t>(grey_at(x, y) + noise() % 9);
      }
    }
  }

  void aim(int shift_px, bool inverted = false) {
    film([=](int x, int y) {
      const int across = x + shift_px + 20;
      const unsigned block = across * across / 3000 * 7919 + (y + 30) * (y + 30) / 2500 * 104729;
      const unsigned grey = 40 + block * 2654435761U / 65536 % 140;
      return inverted ? 220 - grey : grey;
    });
  }

  void add_person(int x, int y) {
    for (vision::Picture& take : takes) {
      for (int row = y - 4; row <= y + 4; ++row) std::fill_n(take.row(row) + x - 1, 3, row == y ? 255 : 254);
    }
  }

  Frame run(int count) {
    Frame last;
    for (; count > 0; --count, time += std::chrono::microseconds(120'482)) {
      const NetworkInput input =
          pipeline.prepare({{CaptureTime(time), UtcTime(time)}, takes[frames++ % takes.size()].view(), chroma.view()});
      std::vector<float> scores(size_t{kColumns} * kRows, -9);
      const std::vector<float> box{0, 0, person_log_size, person_log_size};
      for (int cell = 0; input.needed && cell < kColumns * kRows; ++cell) {
        if (input.data[cell / kColumns * 4 * kSize.width + cell % kColumns * 4] == 127) scores[cell] = logit;
      }
      network_runs += input.needed ? 1 : 0;
      last = pipeline
                 .finish({{nullptr, scores.data(), kRows, kColumns, 1, 1, kColumns},
                          {nullptr, box.data(), kRows, kColumns, 4, 0, 0}})
                 .frame;
    }
    return last;
  }
};

}  // namespace

TEST_CASE("an empty scene skips the network, but is checked every second") {
  Camera camera;
  CHECK(camera.run(4 * kSecond + 1).count == 0);
  CHECK(camera.network_runs == 5);

  Camera never_idle(R"({"idle": false})");
  never_idle.run(kSecond);
  CHECK(never_idle.network_runs == kSecond);
}

TEST_CASE("a standing crowd that only the density map sees keeps the network running") {
  const char* record = R"({"version": 2, "classes": ["person"], "reported": ["person"], "input": {"pad": 128},
    "pixel_budget": 172032, "stride": 32, "confidence": 0.5, "heads": [],
    "density": {"tensor": "density", "stride": 4, "log": false, "point": "feet"}})";
  Pipeline pipeline(parse_model_record(record), {});
  const Camera camera;
  const std::vector<float> map(size_t{kColumns} * kRows, 0.05F);
  for (int frame = 0; frame < 3 * kSecond; ++frame) {
    const std::chrono::milliseconds time(125 * frame);
    REQUIRE(pipeline.prepare({{CaptureTime(time), UtcTime(time)}, camera.takes[frame % 3].view(), {}}).needed);
    const Frame result = pipeline.finish({{nullptr, map.data(), kRows, kColumns, 1, 1, kColumns}}).frame;
    REQUIRE(result.count == 96);
    REQUIRE(result.level == Level::kElevated);
  }
  // With no boxes, no crossings is not a count of zero.
  CHECK(pipeline.scene().open_window().value_or(Window{}).people.observed_s > 2);
  CHECK(pipeline.scene().open_window().value_or(Window{}).tracked_s == 0);
}

TEST_CASE("a strict confidence leaves out a crowd's boxes, but not the crowd") {
  std::string record = kRecord;
  record.insert(1, R"("density": {"tensor": "density", "stride": 4, "log": false, "point": "feet"},)");
  const std::vector<float> map(size_t{kColumns} * kRows, 0.1F);
  const std::vector<float> box{0, 0, 0, 0};
  std::vector<float> scores(map.size(), -9);
  for (size_t cell = 0; cell < scores.size(); cell += 100) scores[cell] = 0.5F;
  const Camera camera;
  for (const Feed feed : {Feed::kLive, Feed::kPictures}) {
    Pipeline pipeline(parse_model_record(record), parse_site(R"({"confidence": 0.9})"), feed);
    pipeline.prepare({{}, camera.takes[0].view(), {}});
    const Events events = pipeline.finish({{nullptr, scores.data(), kRows, kColumns, 1, 1, kColumns},
                                           {nullptr, box.data(), kRows, kColumns, 4, 0, 0},
                                           {nullptr, map.data(), kRows, kColumns, 1, 1, kColumns}});
    CHECK(events.frame.results.empty());
    CHECK(events.frame.count == 192);
  }
}

TEST_CASE("company decides whether a doubtful box counts, in pictures as in video") {
  const auto with_company = [](const char* factors) {
    return parse_model_record(std::string(kRecord).insert(1, std::string(R"("company": )") + factors + ","));
  };
  const auto count = [&](Feed feed, int sure_people, float doubtful_logit) {
    const std::vector<float> box{0, 0, 0, 0};
    std::vector<float> scores(size_t{kColumns} * kRows, -9);
    for (int person = 1; person <= sure_people; ++person) scores[size_t{50} * person] = 3;
    scores[0] = doubtful_logit;
    Pipeline pipeline(with_company(R"({"alone": 0.5, "crowded": 4})"), {}, feed);
    pipeline.prepare({{}, Camera().takes[0].view(), {}});
    return pipeline
        .finish({{nullptr, scores.data(), kRows, kColumns, 1, 1, kColumns},
                 {nullptr, box.data(), kRows, kColumns, 4, 0, 0}})
        .frame.count;
  };
  for (const Feed feed : {Feed::kLive, Feed::kPictures}) {
    CHECK(count(feed, 0, 0.1F) == 0);
    CHECK(count(feed, 20, -0.2F) == 21);
  }
  CHECK_THROWS_WITH(with_company(R"({"alone": 0, "crowded": 4})"), "The model's record has an impossible company.");
}

TEST_CASE("a warm thing under a mask does not keep the network running") {
  Camera camera(R"({"masks": [{"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}]})");
  camera.add_person(100, 80);
  CHECK(camera.run(kSecond).count == 0);
  CHECK(camera.network_runs == 1);
}

TEST_CASE("a tiny newcomer is counted at once, and stays counted while standing still") {
  Camera camera;
  camera.run(3);
  camera.add_person(100, 80);
  for (int frame = 0; frame < 3 * kSecond; ++frame) REQUIRE(camera.run(1).count == 1);
}

TEST_CASE("a doubtful box that never stirs stops counting, and lets the network rest") {
  Camera camera;
  camera.logit = 0.2F;
  camera.add_person(100, 80);
  CHECK(camera.run(9 * kSecond).count == 1);
  const Frame later = camera.run(5 * kSecond);
  CHECK(later.count == 0);
  CHECK(to_json(later).find(R"("results":[],"fixtures":[[)") != std::string::npos);
  camera.network_runs = 0;
  camera.run(2 * kSecond);
  CHECK(camera.network_runs == 2);
  camera.pipeline.apply(parse_site(R"({"ignore_fixtures": false})"));
  CHECK(camera.run(12 * kSecond).count == 1);
}

TEST_CASE("nobody is a fixture in a photograph that repeats, or among different ones") {
  for (const bool different : {false, true}) {
    Camera camera("{}", Feed::kRecording);
    camera.logit = 0.2F;
    camera.takes[1] = camera.takes[0];
    camera.takes.resize(2);
    for (uint8_t& grey : camera.takes[1].pixels) grey = different ? 220 - grey : grey ^ 1;
    camera.add_person(100, 80);
    camera.run(11 * kSecond);
    for (int frame = 0; frame < 2; ++frame) CHECK(camera.run(1).count == 1);
  }
}

TEST_CASE("a confident box counts although it never stirs") {
  Camera camera;
  camera.add_person(100, 80);
  CHECK(camera.run(12 * kSecond).count == 1);
}

TEST_CASE("frozen video has no count, but the shutter and a recording's still scene do") {
  for (const Feed feed : {Feed::kLive, Feed::kRecording}) {
    Camera camera("{}", feed);
    camera.add_person(100, 80);
    camera.takes.resize(1);
    CHECK(camera.run(3 * kSecond).count == 1);
    CHECK(camera.run(2 * kSecond).count.has_value() == (feed == Feed::kRecording));
    camera.aim(0);
    CHECK(camera.run(1).count == 0);
  }
}

TEST_CASE("fog has no count, but one person on bare ground has") {
  Camera camera(R"({"zones": [{"name": "a", "polygon": [[0, 0], [1, 0], [1, 1]]}]})");
  camera.film([](int x, int) { return 120 + x / 8; });
  const std::string message = to_json(camera.run(1));
  CHECK(message.find(R"("count":null,"count_from":null,"level":"unknown","results":[],)"
                     R"("zones":{"a":{"people":null,"per_m2":null,"level":"unknown"}},"warnings":["featureless"])") !=
        std::string::npos);
  camera.add_person(100, 80);
  CHECK(camera.run(1).count == 1);
}

TEST_CASE("U26: a colour palette is reported, and a coloured caption is not") {
  Camera camera;
  std::fill_n(camera.chroma.row(0), 8 * kSize.width, 200);
  CHECK_FALSE(camera.run(1).health.colour_palette);
  std::fill(camera.chroma.pixels.begin(), camera.chroma.pixels.end(), 200);
  CHECK(camera.run(1).health.colour_palette);
}

TEST_CASE("a turned camera is reported, and neither sway nor nightfall is") {
  Camera camera;
  CHECK(camera.pipeline.current_view().empty());
  camera.run(1);
  camera.pipeline.set_reference_view(camera.pipeline.current_view());
  camera.aim(2, /*inverted=*/true);
  CHECK_FALSE(camera.run(12 * kSecond).health.view_shifted);
  camera.aim(12);
  CHECK(camera.run(12 * kSecond).health.view_shifted);
  camera.aim(0);
  CHECK_FALSE(camera.run(12 * kSecond).health.view_shifted);
  camera.film([](int x, int y) { return (x + y) / 9 % 5 * 40; });
  CHECK(camera.run(16 * kSecond).health.view_shifted);
  camera.pipeline.set_reference_view({1, 2, 3});
  CHECK_FALSE(camera.pipeline.health().view_shifted);
}

TEST_CASE("a reference taken just after a change of rotation is of the turned view") {
  Camera camera;
  camera.run(2 * kSecond);
  camera.pipeline.apply(parse_site(R"({"rotation": 180})"));
  camera.run(1);
  REQUIRE_FALSE(camera.pipeline.current_view().empty());
  camera.pipeline.set_reference_view(camera.pipeline.current_view());
  CHECK_FALSE(camera.run(16 * kSecond).health.view_shifted);
}

TEST_CASE("people who are too small to count well are reported") {
  Camera camera;
  for (int x = 8; x < 190; x += 16) camera.add_person(x, 80);
  CHECK_FALSE(camera.run(3 * kSecond).health.people_too_small);
  camera.person_log_size = 0.7F;
  CHECK(camera.run(3 * kSecond).health.people_too_small);
}

TEST_CASE("pictures on their own get no ids") {
  Camera camera("{}", Feed::kPictures);
  camera.add_person(100, 80);
  CHECK(camera.run(3).results.at(0).id == 0);
}

TEST_CASE("settings with a class that the model lacks leave the old ones in place") {
  Camera camera;
  camera.add_person(100, 80);
  CHECK_THROWS_AS(camera.pipeline.apply(parse_site(R"({"classes": ["person", "car"], "confidence": 1})")), SiteError);
  CHECK(camera.run(1).count == 1);
  CHECK_THROWS_AS(parse_model_record("{}"), std::invalid_argument);
}
