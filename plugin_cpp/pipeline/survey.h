#pragma once

#include <optional>
#include <vector>

#include "analytics/blend.h"
#include "analytics/ground_cells.h"
#include "analytics/polygon.h"
#include "analytics/window_keeper.h"
#include "pipeline/events.h"
#include "pipeline/site.h"
#include "vision/grid.h"

namespace thermocount::pipeline {

/// How many people are where in one frame, from its boxes and its density map together. It serves
/// one site, one size of picture and one kind of map.
class Survey {
 public:
  Survey(const Site& site, vision::Size size, const vision::DensityMap& like);

  bool fits(vision::Size size, const vision::DensityMap& map) const;

  /// `people` are the unmasked boxes of that class. It fills in the frame's count and zones.
  analytics::Census count(const std::vector<vision::Box>& people, const vision::DensityMap& map, Frame& frame);

  /// For the scene, each zone, and the grid if there is a ground plane.
  const std::vector<analytics::Rules>& rules() const { return rules_; }

  /// Of the last count, in the order of `rules`. Without a ground plane, `map` gets no levels.
  std::vector<analytics::Reading> read(CrowdMap& map);

 private:
  struct Zone {
    std::string name;
    analytics::Region region;
    std::vector<analytics::CellShare> cells;
    std::optional<float> area_m2{};             // Masked parts included.
    std::vector<analytics::CellShare> piled{};  // Those in which people from below the picture pile up,
    float piled_share = 0;                      // and their share of its area.
    bool judged_on_ground = false;
    bool out_of_sight = false;
    float people = 0;
  };

  std::vector<analytics::CellShare> cells_of(const analytics::Region& region) const;
  void add_zone(const analytics::Area& area, const Site& site);
  float ground_m2_of(const analytics::CellShare& part) const;
  float shown_share(const Zone& zone) const;
  void find_piled_cells(Zone& zone, float area_m2) const;
  void add_density(analytics::Census& census);
  std::vector<float> people_behind_boxes();
  int count_distant(const std::vector<vision::Point>& places);

  vision::Size size_;
  vision::Cells cells_;
  bool at_heads_;
  float distancing_m_;
  bool has_typed_area_;
  std::optional<analytics::GroundPlane> ground_;
  std::optional<analytics::GroundPlane> mapped_plane_;  // The ground, or the level of people's heads.
  std::vector<float> shown_;
  std::vector<int> heat_cells_;
  std::optional<analytics::GroundCells> grid_;
  std::vector<Zone> zones_;
  std::vector<analytics::Rules> rules_;

  analytics::Blend blend_;
  std::vector<int> box_cells_;
  std::vector<vision::Box> unmapped_boxes_;  // All of them, if the model lacks a map.
  float people_ = 0;
  vision::PointGrid neighbours_;
};

}  // namespace thermocount::pipeline
