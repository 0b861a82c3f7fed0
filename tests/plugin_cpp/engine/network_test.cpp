#include "engine/network.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <numeric>

#include "engine/tiny_model.h"

using namespace thermocount::engine;

namespace {

int allocations = 0;

std::vector<int> values(const TensorView& view) { return {view.data, view.data + view.size()}; }

Model tiny_model() {
  const TinyModel tiny;
  return {tiny.json, tiny.tflite};
}

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return operator new(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

TEST_CASE("a worked example") {
  const Model model = tiny_model();
  CHECK(model.record_json() == R"({"classes":["person"]})");
  for (const Kernels kernels : {Kernels::kPlain, kFastestKernels}) {
    Network network(model, model.input_width(), model.input_height(), kernels);
    const std::int8_t picture[] = {1, 2, 3, -4, 50, 100};
    std::copy_n(picture, 6, network.input().data);
    network.run();
    CHECK(values(network.output("doubled")) == std::vector{2, -1, 4, -2, 6, 1, -8, -49, 100, -99, 127, 1});
    CHECK(values(network.output("sum")) == std::vector{4, 0, 8, 0, 12, 2, 0, 0, 127, 0, 127, 2});
  }
}

TEST_CASE("a run at another size allocates nothing, keeps its input and ignores old outputs") {
  const int before_planning = allocations;
  Network network(tiny_model(), 11, 9);
  CHECK(allocations > before_planning);
  const TensorView& input = network.input();
  const TensorView& output = network.output("sum");
  CHECK(output.size() == 11 * 9 * 2);
  std::iota(input.data, input.data + input.size(), -40);
  const std::vector<int> picture = values(input);

  const int before_running = allocations;
  network.run();
  CHECK(allocations == before_running);
  CHECK(values(input) == picture);

  const std::vector<int> first = values(output);
  std::fill_n(output.data, output.size(), 77);
  for (std::size_t i = 0; i < network.layers().size(); ++i) network.run_layer(i);
  CHECK(values(output) == first);
}

TEST_CASE("impossible sizes and unknown outputs are named") {
  const Model model = tiny_model();
  CHECK_THROWS_WITH_AS(Network(model, 0, 8), R"(The model cannot run at 0x8: "picture" would be empty.)", ModelError);
  CHECK_THROWS_WITH_AS(Network(model, 8, 5000), doctest::Contains("would be too large"), ModelError);
  CHECK_THROWS_WITH_AS(Network(model, 8, 8).output("boxes"), R"(The model has no output "boxes".)", ModelError);
}
