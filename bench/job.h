#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "engine/model.h"

namespace thermocount::bench {

/// The folder in which `bench` hands a program its model and other files.
struct Job {
  std::string folder;

  std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(folder + "/" + name, std::ios::binary).rdbuf();
    return content.str();
  }

  engine::Model model() const { return {read("model.json"), read("model.tflite")}; }
};

}  // namespace thermocount::bench
