#include "engine/model.h"

#include "engine/graph.h"

namespace thermocount::engine {

Model::Model(std::string_view model_json, std::string_view tflite) {
  Graph graph = read_graph(model_json, tflite);
  optimize(graph);
  graph_ = std::make_shared<const Graph>(std::move(graph));
}

const std::string& Model::record_json() const { return graph_->record_json; }
int Model::input_width() const { return graph_->input_width; }
int Model::input_height() const { return graph_->input_height; }

}  // namespace thermocount::engine
