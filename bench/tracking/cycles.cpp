// Counts costs that whole frames do not show: the lens's pass alone, an empty night with and without the idle
// mode, a dense crowd's count and levels, and the search for fixtures. It prints a line of JSON for each counted
// stretch.
#include <cstring>
#include <iostream>
#include <random>

#include "analytics/fixtures.h"
#include "bench/job.h"
#include "pipeline/engine_tensor.h"
#include "pipeline/messages.h"
#include "pipeline/pipeline.h"
#include "toolchain/cycle_counter/markers.h"
#include "vision/picture_checks.h"

namespace thermocount::bench {
namespace {

constexpr vision::Size kSize{384, 288};
constexpr int kFrames = 16;

/// Dim roofs under sensor noise.
vision::Picture night(unsigned seed) {
  std::minstd_rand noise(seed);
  vision::Picture picture(kSize);
  for (int y = 0; y < kSize.height; ++y) {
    for (int x = 0; x < kSize.width; ++x) picture.row(y)[x] = 60 + 10 * ((x / 96 + y / 72) % 4) + noise() % 10;
  }
  return picture;
}

template <typename Work>
void count(const char* name, int units, Work work) {
  cycles_begin();
  work();
  cycles_end();
  std::cout << R"({"name":")" << name << R"(","units":)" << units << "}\n";
}

void count_correction(const char* name, const vision::Mounting& mounting) {
  const vision::Picture picture = night(1);
  vision::Corrector corrector(mounting);
  corrector.correct(picture.view());
  count(name, kSize.width * kSize.height, [&] { corrector.correct(picture.view()); });
}

void count_night(const char* name, const engine::Model& model, const pipeline::Site& site) {
  const pipeline::ModelRecord record = pipeline::parse_model_record(model.record_json());
  engine::Network network(model, kSize.width, kSize.height);
  std::vector<vision::Tensor> outputs;
  for (const std::string& output : record.outputs) outputs.push_back(pipeline::tensor_of(network.output(output)));
  pipeline::Pipeline pipeline(record, site);
  const std::array takes{night(1), night(2), night(3)};
  const auto process = [&](int frame) {
    const std::chrono::microseconds time(120'482 * frame);
    const auto input =
        pipeline.prepare({{pipeline::CaptureTime(time), pipeline::UtcTime(time)}, takes[frame % 3].view(), {}});
    if (input.needed) {
      std::memcpy(network.input().data, input.data, network.input().size());
      network.run();
    }
    pipeline::to_json(pipeline.finish(outputs).frame);
  };
  process(0);
  count(name, kFrames, [&] {
    for (int frame = 1; frame <= kFrames; ++frame) process(frame);
  });
}

/// At 640x480, where the map is largest, with so few people in every cell that no shortcut applies.
void count_crowding(const pipeline::Site& site) {
  const vision::Layout layout{{640, 480}, {469, 352}, {480, 352}};
  const std::vector<int8_t> values(size_t{60} * 44, -4);
  const vision::Tensor tensor{values.data(), nullptr, 44, 60, 1, 1, 60};
  const std::vector<vision::Detection> boxes{{{300, 200, 320, 250}, 0.9F}, {{340, 200, 360, 250}, 0.9F}};
  pipeline::Scene scene(site, {"person"}, 0.5F);
  const auto process = [&](int frame) {
    const std::chrono::microseconds time(120'482 * frame);
    scene.update({pipeline::CaptureTime(time), pipeline::UtcTime(time)}, layout.picture, boxes,
                 vision::decode_density(tensor, {8, true}, layout));
  };
  process(0);
  count("crowding", kFrames, [&] {
    for (int frame = 1; frame <= kFrames; ++frame) process(frame);
  });
}

/// At 640x480, with 20 doubtful boxes among 100, once the first ten seconds are over.
void count_fixtures() {
  vision::Thumbnail thumbnail;
  thumbnail.update(night(1).view(), {128, 96});
  std::vector<vision::Detection> boxes;
  for (int box = 0; box < 100; ++box) {
    const auto left = static_cast<float>(6 * box);
    boxes.push_back({{left, 200, left + 20, 250}, box < 80 ? 0.9F : 0.55F});
  }
  analytics::Fixtures fixtures;
  const auto process = [&](int frame) {
    auto detections = boxes;
    const pipeline::CaptureTime time(std::chrono::milliseconds(125 * frame));
    fixtures.take_out(time, thumbnail.picture(), {640, 480}, detections, 0.5F, 0.7F);
  };
  process(-100);
  process(0);
  count("fixtures", kFrames, [&] {
    for (int frame = 1; frame <= kFrames; ++frame) process(frame);
  });
}

}  // namespace
}  // namespace thermocount::bench

int main(int argc, char** argv) try {
  using namespace thermocount;
  if (argc != 2) throw std::invalid_argument("Usage: bench_core FOLDER");
  const bench::Job job{argv[1]};
  pipeline::Site site = pipeline::parse_site(job.read("site.json"));
  bench::count_correction("lens", {90, site.mounting.lens});
  bench::count_correction("rotation", {90, {}});
  bench::count_night("busy", job.model(), site);
  bench::count_crowding(site);
  bench::count_fixtures();
  site.idle = true;
  bench::count_night("idle", job.model(), site);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
