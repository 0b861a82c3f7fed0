#pragma once

#include <vector>

#include "engine/layout.h"

namespace thermocount::engine {

/// One output row of one node.
struct Step {
  int node;
  int y;
};

/// Consecutive nodes that take turns row by row, so that what passes between them stays in the L1 cache.
struct Stage {
  int first_node;
  int end_node;
  std::vector<Step> steps;
};

/// Cuts the graph into the stages that promise the fewest cache misses.
std::vector<Stage> schedule(const Graph& graph, const std::vector<Plane>& planes);

}  // namespace thermocount::engine
