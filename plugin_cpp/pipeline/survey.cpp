#include "pipeline/survey.h"

#include <cmath>
#include <numeric>

namespace thermocount::pipeline {
namespace {

using analytics::CellShare;
using analytics::GroundCells;
using analytics::GroundPlane;
using analytics::Rules;
using vision::Box;
using vision::Point;
using vision::Size;

constexpr float kHeadHeightM = 1.6F;
constexpr int kPiledRows = 2;
constexpr Size kCellsWithoutMap{48, 36};
constexpr float kNegligible = 0.5F;    // People.
constexpr float kLeastShown = 0.1F;    // Of a zone.
constexpr int kPackedAmong = 2;        // Other boxes that overlap a box.
constexpr float kBehindPackedBox = 2;  // People.

vision::Cells cells_for(const vision::DensityMap& map, Size picture) {
  if (!map.people.empty()) return map.cells;
  return {kCellsWithoutMap, to_pixels(Point{1.F / kCellsWithoutMap.width, 1.F / kCellsWithoutMap.height}, picture)};
}

int heat_cell(Point feet, Size picture) {
  const auto cell = [](float position, int length, int cells) {
    return std::min(cells - 1, static_cast<int>(position * static_cast<float>(cells) / static_cast<float>(length)));
  };
  return cell(feet.y, picture.height, analytics::kHeatRows) * analytics::kHeatColumns +
         cell(feet.x, picture.width, analytics::kHeatColumns);
}

int whole(float people) { return static_cast<int>(std::lround(people)); }

}  // namespace

Survey::Survey(const Site& site, Size size, const vision::DensityMap& like)
    : size_(size),
      cells_(cells_for(like, size)),
      at_heads_(like.at_heads),
      distancing_m_(static_cast<float>(site.distancing_m)),
      has_typed_area_(site.crowding.area_m2.has_value()),
      ground_(GroundPlane::from(site.ground, size)),
      mapped_plane_(at_heads_ ? GroundPlane::from(site.ground, size, kHeadHeightM) : ground_),
      shown_(cells_.total(), 1) {
  for (const analytics::Area& mask : site.masks) {
    for (const auto& [cell, share] : cells_of({mask.polygon, size})) shown_[cell] = std::max(0.F, shown_[cell] - share);
  }
  if (mapped_plane_) grid_.emplace(*mapped_plane_, cells_, size, shown_, at_heads_ ? 0 : kPiledRows);
  const bool has_area = grid_ && grid_->area_m2() > 0;
  rules_.push_back(Rules::of(site.crowding, site.crowding, has_area ? std::optional(grid_->area_m2()) : std::nullopt));
  for (const analytics::Area& zone : site.zones) add_zone(zone, site);
  if (grid_) rules_.push_back({std::nullopt, rules_.front().per_m2, GroundCells::kBlockM2, /*is_peak=*/true});
}

bool Survey::fits(Size size, const vision::DensityMap& map) const {
  return size == size_ && cells_for(map, size) == cells_ && map.at_heads == at_heads_;
}

/// Places are drawn on the ground, so in a map of heads they lie higher up.
std::vector<CellShare> Survey::cells_of(const analytics::Region& region) const {
  analytics::Polygon corners = region.corners();
  for (Point& corner : corners) {
    if (!at_heads_ || !ground_ || !mapped_plane_) break;
    if (const auto place = ground_->locate(corner)) corner = mapped_plane_->to_pixel(place->metres).value_or(corner);
  }
  return analytics::cells_under(corners, cells_, size_);
}

float Survey::ground_m2_of(const CellShare& part) const {
  if (!mapped_plane_) return 0;
  const auto [left, top, right, bottom] =
      analytics::cell_box(cells_, size_, part.cell % cells_.count.width, part.cell / cells_.count.width);
  return part.share * mapped_plane_->area_m2({{left, top}, {right, top}, {right, bottom}, {left, bottom}}).value_or(0);
}

/// Of the zone's ground, or without a ground plane of its cells.
float Survey::shown_share(const Zone& zone) const {
  const auto is_shown = [this](const CellShare& part) { return shown_[part.cell] == 1; };
  if (std::all_of(zone.cells.begin(), zone.cells.end(), is_shown)) return 1;
  float in_all = 0;
  float shown = 0;
  for (const CellShare& part : zone.cells) {
    const float size = mapped_plane_ ? ground_m2_of(part) : part.share;
    in_all += size;
    shown += size * shown_[part.cell];
  }
  return in_all > 0 ? shown / in_all : 1;
}

void Survey::find_piled_cells(Zone& zone, float area_m2) const {
  for (const CellShare& part : zone.cells) {
    if (part.cell / cells_.count.width < cells_.count.height - kPiledRows) continue;
    zone.piled.push_back(part);
    zone.piled_share += ground_m2_of(part) * shown_[part.cell] / area_m2;
  }
  if (zone.piled_share > 0.5F) zone.piled.clear();
}

void Survey::add_zone(const analytics::Area& area, const Site& site) {
  Zone& zone = zones_.emplace_back(Zone{area.name, {area.polygon, size_}, {}});
  zone.cells = cells_of(zone.region);
  auto ground_m2 = ground_ ? ground_->area_m2(zone.region.corners()) : std::nullopt;
  zone.area_m2 = area.crowding.area_m2 ? area.crowding.area_m2 : ground_m2;
  // Nobody is counted under a mask, so that ground would only thin the crowd out.
  const float shown = shown_share(zone);
  zone.out_of_sight = shown < kLeastShown;
  if (ground_m2 && !zone.out_of_sight) *ground_m2 *= shown;
  rules_.push_back(Rules::of(area.crowding, site.crowding, ground_m2));
  if (ground_m2 && !area.crowding.area_m2 && !at_heads_) find_piled_cells(zone, *ground_m2);
  zone.judged_on_ground = grid_ && !area.crowding.area_m2 && !area.crowding.people;
  if (!grid_ || !zone.judged_on_ground) return;
  float in_all = 0;
  for (const CellShare& cell : zone.cells) in_all += cell.share;
  if (2 * sum_over(zone.cells, grid_->too_far()) > in_all) zone.out_of_sight = true;
}

int Survey::count_distant(const std::vector<Point>& places) {
  const float limit = distancing_m_;
  neighbours_.assign(places);
  int distant = 0;
  for (int index = 0; index < static_cast<int>(places.size()); ++index) {
    const Point at = places[index];
    const bool crowded = neighbours_.any_in({at.x - limit, at.y - limit, at.x + limit, at.y + limit}, [&](int other) {
      const Point gap = places[other] - at;
      return other != index && dot(gap, gap) < limit * limit;
    });
    if (!crowded) ++distant;
  }
  return distant;
}

/// Those who may stand unseen in each cell, where boxes are packed together and there is no map to ask.
std::vector<float> Survey::people_behind_boxes() {
  std::vector<Point> centres;
  centres.reserve(unmapped_boxes_.size());
  for (const Box& box : unmapped_boxes_) centres.push_back(box.centre());
  neighbours_.assign(centres);
  std::vector<float> hidden(cells_.total());
  for (size_t index = 0; index < centres.size(); ++index) {
    const auto [x, y] = centres[index];
    const Box& box = unmapped_boxes_[index];
    const Box around{x - box.width(), y - box.height(), x + box.width(), y + box.height()};
    int found = 0;  // The box itself is one.
    if (neighbours_.any_in(around, [&](int) { return ++found > kPackedAmong; })) {
      hidden[box_cells_[index]] += kBehindPackedBox;
    }
  }
  return hidden;
}

void Survey::add_density(analytics::Census& census) {
  const std::vector<float>& people = blend_.cell_people();
  people_ += blend_.from_density();
  for (Zone& zone : zones_) zone.people += sum_over(zone.cells, people);
  for (int row = 0; heat_cells_.size() < people.size(); ++row) {
    for (int column = 0; column < cells_.count.width; ++column) {
      heat_cells_.push_back(heat_cell(analytics::cell_box(cells_, size_, column, row).centre(), size_));
    }
  }
  analytics::Heat heat{};
  for (size_t cell = 0; cell < people.size(); ++cell) heat[heat_cells_[cell]] += people[cell];
  for (int cell = 0; cell < static_cast<int>(heat.size()); ++cell) {
    if (heat[cell] > 0) census.heat.push_back({cell, heat[cell]});
  }
}

analytics::Census Survey::count(const std::vector<Box>& people, const vision::DensityMap& map, Frame& frame) {
  box_cells_.clear();
  for (const Box& box : people) {
    box_cells_.push_back(analytics::cell_at(cells_, at_heads_ ? Point{box.centre().x, box.top} : box.feet()));
  }
  blend_.update(map, shown_, box_cells_);
  unmapped_boxes_ = map.lacking ? people : std::vector<Box>();

  analytics::Census census;
  census.has_boxes = !map.alone;
  census.heat.reserve(people.size());
  census.zone_people.resize(zones_.size());
  people_ = 0;
  for (Zone& zone : zones_) zone.people = 0;
  std::vector<Point> places;
  for (size_t box = 0; box < people.size(); ++box) {
    const Point feet = analytics::feet_within(people[box], size_);
    const float share = blend_.box_shares()[box];
    people_ += share;
    census.heat.push_back({heat_cell(feet, size_), share});
    for (size_t i = 0; i < zones_.size(); ++i) {
      if (!zones_[i].region.contains(feet)) continue;
      ++census.zone_people[i];
      zones_[i].people += share;
    }
    if (const auto place = ground_ ? ground_->locate(feet) : std::nullopt) places.push_back(place->metres);
  }
  const float from_boxes = people_;
  if (!blend_.cell_people().empty()) add_density(census);

  // The map only ever adds to those whom the boxes show.
  const auto boxes = static_cast<int>(people.size());
  people_ = std::max(people_, static_cast<float>(boxes));
  frame.count = census.people = whole(people_);
  if (map.alone || census.people > boxes) {
    frame.count_from = from_boxes < kNegligible ? CountSource::kDensity : CountSource::kMixed;
  }
  for (size_t i = 0; i < zones_.size(); ++i) {
    const auto boxed = static_cast<float>(census.zone_people[i]);
    zones_[i].people = frame.count_from == CountSource::kBoxes ? boxed : std::max(zones_[i].people, boxed);
    census.zone_people[i] = whole(zones_[i].people);
    ZoneCount& zone = frame.zones.emplace_back(ZoneCount{zones_[i].name, census.zone_people[i], {}});
    if (const auto area = zones_[i].area_m2) zone.per_m2 = static_cast<float>(zone.people) / *area;
  }
  census.distant = count_distant(places);
  // People without a box are hidden by their neighbours, so they keep no distance.
  if (ground_ && !map.alone) census.located = static_cast<int>(places.size()) + census.people - boxes;
  return census;
}

std::vector<analytics::Reading> Survey::read(CrowdMap& map) {
  map.cells = cells_.count;
  map.cell = {cells_.size_px.x / static_cast<float>(size_.width), cells_.size_px.y / static_cast<float>(size_.height)};
  map.people = blend_.cell_people();
  map.people.resize(cells_.total());
  for (size_t box = 0; box < box_cells_.size(); ++box) map.people[box_cells_[box]] += blend_.box_shares()[box];

  const auto reading_of = [](float people, float doubted) {
    const float counted = std::round(people);
    return analytics::Reading{counted, counted, 0, doubted};
  };
  const std::vector<float> doubted = unmapped_boxes_.empty() ? blend_.doubted() : people_behind_boxes();
  std::vector<analytics::Reading> readings{reading_of(people_, std::accumulate(doubted.begin(), doubted.end(), 0.F))};
  for (const Zone& zone : zones_) {
    readings.push_back(reading_of(zone.people, doubted.empty() ? 0 : sum_over(zone.cells, doubted)));
    readings.back().out_of_sight = zone.out_of_sight;
    if (zone.piled.empty()) continue;
    // The strip is taken to be no fuller than the rest of the zone.
    const float above = std::max(0.F, zone.people - sum_over(zone.piled, map.people));
    readings.back().on_area = std::min(readings.back().on_area, above / (1 - zone.piled_share));
  }
  if (!grid_) return readings;

  const GroundCells::Findings found = grid_->survey(map.people, rules_.back().per_m2, map.levels);
  if (!has_typed_area_) readings.front().on_area = found.resolved_people;
  for (size_t i = 0; i < zones_.size(); ++i) {
    if (!zones_[i].judged_on_ground || found.far_people < 1) continue;
    for (const auto& [cell, share] : zones_[i].cells) {
      readings[i + 1].unjudged += share * map.people[cell] * grid_->too_far()[cell];
    }
  }
  const float in_block = found.peak_per_m2 * GroundCells::kBlockM2;
  const float unjudged = std::max(found.far_people + readings.front().unjudged, found.piled_people);
  readings.push_back({in_block, in_block, found.aggregate_per_m2, unjudged, grid_->area_m2() <= 0});
  return readings;
}

}  // namespace thermocount::pipeline
