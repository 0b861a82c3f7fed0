// Runs models for the Python tests, which compare the results with LiteRT's and between processors.
//
//   engine_runner plain|neon FOLDER...
//
// A folder holds model.json, model.tflite and input.bin: one or more inputs of the model's own size.
// Each run's outputs go to output.bin, and the layers' kernels to layers.txt. For the cycle counter,
// the load and then each layer of each run lie between markers. A refusal is a line of output.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "engine/network.h"
#include "toolchain/cycle_counter/markers.h"

namespace {

using namespace thermocount::engine;

constexpr int kRefused = 3;

std::string read(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

void run(const std::string& folder, Kernels kernels) {
  const std::string description = read(folder + "/model.json");
  const std::string tflite = read(folder + "/model.tflite");
  cycles_begin();
  const Model model(description, tflite);
  Network network(model, model.input_width(), model.input_height(), kernels);
  cycles_end();

  std::ofstream layers(folder + "/layers.txt");
  for (const Layer& layer : network.layers()) layers << layer.macs << '\t' << layer.kernel << '\n';
  const std::string inputs = read(folder + "/input.bin");
  std::ofstream outputs(folder + "/output.bin", std::ios::binary);
  const TensorView& input = network.input();
  for (std::size_t start = 0; start + input.size() <= inputs.size(); start += input.size()) {
    std::copy_n(&inputs[start], input.size(), input.data);
    for (std::size_t i = 0; i < network.layers().size(); ++i) {
      cycles_begin();
      network.run_layer(i);
      cycles_end();
    }
    for (const TensorView& output : network.outputs()) {
      outputs.write(reinterpret_cast<const char*>(output.data), static_cast<std::streamsize>(output.size()));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  int status = 0;
  for (int i = 2; i < argc; ++i) {
    try {
      run(argv[i], std::string_view(argv[1]) == "neon" ? Kernels::kNeon : Kernels::kPlain);
    } catch (const ModelError& error) {
      std::cout << error.what() << '\n';
      status = kRefused;
    }
  }
  return status;
}
