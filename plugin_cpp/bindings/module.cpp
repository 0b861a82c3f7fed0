#include <map>
#include <numeric>

#include "analytics/frame_rate.h"
#include "bindings/arrays.h"
#include "bindings/parts.h"
#include "pipeline/messages.h"
#include "pipeline/pipeline.h"
#include "pipeline/site_value.h"

namespace thermocount::bindings {
namespace {

using namespace pybind11::literals;
using analytics::TrackerTuning;
using pipeline::ModelRecord;
using pipeline::Pipeline;
using pipeline::Scene;
using pipeline::Site;
using vision::Layout;
using Pair = std::pair<int, int>;
using Edges = std::array<float, 4>;
using Tuning = std::map<std::string, float>;

Pair pair_of(vision::Size size) { return {size.width, size.height}; }

const std::map<std::string, float TrackerTuning::*>& tuning_fields() {
#define FIELD(name) \
  { #name, &TrackerTuning::name }
  static const std::map<std::string, float TrackerTuning::*> fields{
      FIELD(position_noise),  FIELD(vertical_noise),  FIELD(width_noise),  FIELD(height_noise),
      FIELD(weak_noise),      FIELD(start_speed),     FIELD(wander),       FIELD(brisk_wander),
      FIELD(vertical_share),  FIELD(width_drift),     FIELD(height_drift), FIELD(tail),
      FIELD(match_gain),      FIELD(weak_match_gain), FIELD(missed_cost),  FIELD(newcomer_cost),
      FIELD(confidence_cost), FIELD(start_margin),    FIELD(lost_s),       FIELD(coast_s),
      FIELD(line_margin),     FIELD(line_run)};
#undef FIELD
  return fields;
}

auto mapped(vision::Box (Layout::*map)(const vision::Box&) const) {
  return [map](const Layout& layout, const Edges& edges) {
    const vision::Box box = (layout.*map)({edges[0], edges[1], edges[2], edges[3]});
    return std::tuple(box.left, box.top, box.right, box.bottom);
  };
}

void bind_settings(py::module_& module) {
  py::class_<Site>(module, "Site")
      .def(py::init([](const std::string& text) { return pipeline::parse_site(text); }), "text"_a = "{}")
      .def_readonly("name", &Site::name)
      .def_readonly("max_fps", &Site::max_fps)
      .def_readwrite("confidence", &Site::confidence)
      .def("to_json", [](const Site& site) { return to_json(site); });
  module.def(
      "plain_json", [](const std::string& text) { return pipeline::SiteValue::parse(text).plain_json(); }, "text"_a);
  module.attr("MAX_SITE_BYTES") = pipeline::kMaxSiteBytes;

  py::class_<ModelRecord>(module, "ModelRecord")
      .def(py::init([](const std::string& text) { return pipeline::parse_model_record(text); }), "text"_a)
      .def_readonly("classes", &ModelRecord::classes)
      .def_readonly("reported", &ModelRecord::reported)
      .def_readonly("confidence", &ModelRecord::confidence)
      .def_property_readonly("has_density", [](const ModelRecord& model) { return model.density.has_value(); })
      .def_readonly("outputs", &ModelRecord::outputs);
}

void bind_stages(py::module_& module) {
  py::class_<Layout>(module, "Layout")
      .def_property_readonly("picture", [](const Layout& layout) { return pair_of(layout.picture); })
      .def_property_readonly("content", [](const Layout& layout) { return pair_of(layout.content); })
      .def_property_readonly("input", [](const Layout& layout) { return pair_of(layout.input); })
      .def("to_input", mapped(&Layout::to_input), "box"_a)
      .def("to_picture", mapped(&Layout::to_picture), "box"_a);

  module.def(
      "prepare",
      [](const Grey& picture, const ModelRecord& model, const Site* site) {
        vision::Preparer preparer(model.input, site != nullptr ? site->mounting : vision::Mounting{});
        const vision::PictureView frame = view_of(picture);
        const vision::PictureView input = without_gil([&] { return preparer.prepare(frame).view(); });
        return std::pair(copy_of(input), preparer.layout());
      },
      "picture"_a, "model"_a, "site"_a = nullptr);

  module.def(
      "correct",
      [](const Grey& picture, const Site& site) {
        vision::Corrector corrector(site.mounting);
        const vision::PictureView frame = view_of(picture);
        return copy_of(without_gil([&] { return corrector.correct(frame); }));
      },
      "picture"_a, "site"_a);

  module.def(
      "decode",
      [](std::vector<Output> outputs, const ModelRecord& model, const Layout& layout, float min_confidence) {
        const auto tensors = tensors_of(outputs);
        std::vector<int> classes(model.classes.size());
        std::iota(classes.begin(), classes.end(), 0);
        return rows_of(without_gil([&] { return model.detections(tensors, layout, classes, min_confidence); }));
      },
      "outputs"_a, "model"_a, "layout"_a, "min_confidence"_a);

  module.def(
      "density",
      [](std::vector<Output> outputs, const ModelRecord& model, const Layout& layout) {
        if (!model.density) throw std::invalid_argument("The model gives no density map.");
        const vision::DensityMap map = model.density_map(tensors_of(outputs), layout);
        return Rows({map.cells.count.height, map.cells.count.width}, map.people.data());
      },
      "outputs"_a, "model"_a, "layout"_a);
}

py::array_t<double> shown_tracks(const Scene& scene) {
  std::vector<double> values;
  for (const analytics::Track& track : scene.tracks()) {
    if (!track.shown) continue;
    values.insert(values.end(), {track.box.left, track.box.top, track.box.right, track.box.bottom, track.confidence,
                                 static_cast<double>(track.class_index), static_cast<double>(track.id)});
  }
  return py::array_t<double>({values.size() / 7, size_t{7}}, values.data());
}

void bind_scene(py::module_& module) {
  module.attr("LEAST_TRACKING_FPS") = analytics::kLeastTrackingFps;
  module.def("tracker_tuning", [] {
    const TrackerTuning defaults;
    Tuning values;
    for (const auto& [name, field] : tuning_fields()) values[name] = defaults.*field;
    return values;
  });

  py::class_<Scene>(module, "Scene")
      .def(py::init(
               [](const Site& site, const std::vector<std::string>& classes, float confidence, const Tuning& changes) {
                 TrackerTuning tuning;
                 for (const auto& [name, value] : changes) tuning.*tuning_fields().at(name) = value;
                 return Scene(site, classes, confidence, tuning);
               }),
           "site"_a, "classes"_a, "confidence"_a, "tuning"_a = Tuning{})
      .def(
          "update",
          [](Scene& scene, double time_s, Pair size, const Rows& boxes, bool may_hide_people) {
            if (size.first < 1 || size.second < 1) throw std::invalid_argument("A picture needs a width and a height.");
            auto detections = detections_of(boxes, scene.classes().size());
            vision::DensityMap map;
            map.lacking = may_hide_people;
            return without_gil([&] {
              return scene.update(moment_of(time_s), {size.first, size.second}, std::move(detections), map);
            });
          },
          "time_s"_a, "size"_a, "boxes"_a, "may_hide_people"_a = false)
      .def(
          "tick",
          [](Scene& scene, double time_s, std::optional<double> utc_s) { return scene.tick(moment_of(time_s, utc_s)); },
          "time_s"_a, "utc_s"_a = py::none())
      .def("levels_json", [](const Scene& scene) { return to_json(scene.levels()); })
      .def(
          "finish",
          [](Scene& scene, double time_s, std::optional<double> utc_s) {
            return scene.finish(moment_of(time_s, utc_s));
          },
          "time_s"_a, "utc_s"_a = py::none())
      .def("tracks", shown_tracks);
}

void bind_pipeline(py::module_& module) {
  py::class_<Pipeline>(module, "Pipeline")
      .def(py::init([](const ModelRecord& model, const Site& site, bool video, bool live) {
             using pipeline::Feed;
             return std::make_unique<Pipeline>(model, site,
                                               live    ? Feed::kLive
                                               : video ? Feed::kRecording
                                                       : Feed::kPictures);
           }),
           "model"_a, "site"_a, "video"_a, "live"_a = false)
      .def(
          "prepare",
          [](Pipeline& self, double time_s, const Grey& picture, const std::optional<Grey>& chroma,
             std::optional<double> utc_s) -> std::optional<Grey> {
            const pipeline::Capture capture{moment_of(time_s, utc_s), view_of(picture),
                                            chroma ? view_of(*chroma) : vision::PictureView{}};
            const pipeline::NetworkInput input = without_gil([&] { return self.prepare(capture); });
            if (!input.needed) return std::nullopt;
            // NumPy's loop is vectorised, and one here would not be.
            const Grey shifted({input.size.height, input.size.width}, reinterpret_cast<const uint8_t*>(input.data));
            return Grey(shifted ^ py::int_(128));
          },
          "time_s"_a, "picture"_a, "chroma"_a = py::none(), "utc_s"_a = py::none())
      .def(
          "finish",
          [](Pipeline& self, std::vector<Output> outputs) {
            const auto tensors = tensors_of(outputs);
            return without_gil([&] { return self.finish(tensors); });
          },
          "outputs"_a)
      .def_property_readonly("scene", &Pipeline::scene, py::return_value_policy::reference_internal);
}

}  // namespace
}  // namespace thermocount::bindings

PYBIND11_MODULE(_core, module) {
  module.doc() = "The camera's C++ core; _core.pyi describes it.";
  thermocount::bindings::bind_settings(module);
  thermocount::bindings::bind_stages(module);
  thermocount::bindings::bind_engine(module);
  thermocount::bindings::bind_events(module);
  thermocount::bindings::bind_level_watch(module);
  thermocount::bindings::bind_scene(module);
  thermocount::bindings::bind_pipeline(module);
  thermocount::bindings::bind_checkpoint(module);
}
