#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cmath>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "vision/decode.h"

namespace thermocount::bindings {

namespace py = pybind11;

using Grey = py::array_t<uint8_t, py::array::c_style>;
using Rows = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Output = std::tuple<py::array, float, int>;

inline vision::PictureView view_of(const Grey& picture) {
  if (picture.ndim() != 2 || picture.size() == 0) throw std::invalid_argument("A picture must be rows of grey bytes.");
  const auto width = static_cast<int>(picture.shape(1));
  return {picture.data(), {width, static_cast<int>(picture.shape(0))}, width};
}

inline Grey copy_of(vision::PictureView view) {
  return {{view.size.height, view.size.width}, {view.stride, 1}, view.data};
}

/// The views last as long as `outputs`, whose arrays are made dense if they are not.
inline std::vector<vision::Tensor> tensors_of(std::vector<Output>& outputs) {
  std::vector<vision::Tensor> tensors;
  for (auto& [values, scale, zero_point] : outputs) {
    vision::Tensor& tensor = tensors.emplace_back();
    if (values.dtype().is(py::dtype::of<int8_t>())) {
      values = py::array_t<int8_t, py::array::c_style>(values);
      tensor.quantized = static_cast<const int8_t*>(values.data());
      tensor.scale = scale;
      tensor.zero_point = zero_point;
    } else {
      values = Rows(values);
      tensor.real = static_cast<const float*>(values.data());
    }
    const py::ssize_t first = values.ndim() - 3;
    if (first != 0 && (first != 1 || values.shape(0) != 1)) {
      throw std::invalid_argument("An output must be height x width x channels.");
    }
    tensor.height = static_cast<int>(values.shape(first));
    tensor.width = static_cast<int>(values.shape(first + 1));
    tensor.cell_stride = tensor.channels = static_cast<int>(values.shape(first + 2));
    tensor.row_stride = tensor.width * tensor.channels;
  }
  return tensors;
}

inline std::vector<vision::Detection> detections_of(const Rows& rows, size_t classes) {
  if (rows.size() == 0) return {};
  if (rows.ndim() != 2 || rows.shape(1) != 6) throw std::invalid_argument("Boxes must be rows of six numbers.");
  std::vector<vision::Detection> detections;
  detections.reserve(rows.shape(0));
  for (const float* row = rows.data(); row < rows.data() + rows.size(); row += 6) {
    const vision::Box box{row[0], row[1], row[2], row[3]};
    if (!std::all_of(row, row + 6, [](float value) { return std::abs(value) < 1e7F; }) || box.width() < 0 ||
        box.height() < 0 || row[5] < 0 || row[5] >= static_cast<float>(classes)) {
      throw std::invalid_argument("A box needs finite edges in order, a confidence and a known class.");
    }
    detections.push_back({box, row[4], static_cast<int>(row[5])});
  }
  return detections;
}

inline Rows rows_of(const std::vector<vision::Detection>& detections) {
  Rows rows({static_cast<py::ssize_t>(detections.size()), py::ssize_t{6}});
  float* next = rows.mutable_data();
  for (const auto& [box, confidence, class_index, id] : detections) {
    for (const float value : {box.left, box.top, box.right, box.bottom, confidence, static_cast<float>(class_index)}) {
      *next++ = value;
    }
  }
  return rows;
}

}  // namespace thermocount::bindings
