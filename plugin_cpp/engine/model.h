#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace thermocount::engine {

struct Graph;

/// A model that is corrupt, too large or beyond the engine. The message is one line for the user.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A checked int8 network, for any input size. Immutable, and cheap to copy.
class Model {
 public:
  /// `model_json` describes the operators and points into `tflite`, the file's bytes (see
  /// docs/engine.md). Throws ModelError.
  Model(std::string_view model_json, std::string_view tflite);

  /// The model's record (classes, heads, pixel budget) as JSON text; "null" if it has none.
  const std::string& record_json() const;

  /// The input shape that the file was written for.
  int input_width() const;
  int input_height() const;

  const Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<const Graph> graph_;
};

}  // namespace thermocount::engine
