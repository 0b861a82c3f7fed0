#pragma once

#include <string>

/// A model small enough to work out by hand, with every scale 1 but the weights':
/// "doubled" = 3x3 convolution to the channels (2 * pixel, 1 - right neighbour); "sum" = relu(doubled + doubled).
struct TinyModel {
  std::string tflite = [] {
    std::string bytes(18 + 2 + 8, '\0');
    bytes[4] = 64;
    bytes[9 + 5] = -32;
    bytes[24] = 32;
    return bytes;
  }();

  std::string json = R"({"version":1,"record":{"classes":["person"]},"tflite":{"bytes":28,"adler32":316408129},
    "inputs":[0],"outputs":[3,4],
    "tensors":[
      {"name":"picture","type":"int8","shape":[1,2,3,1],"scale":[1.0],"zero_point":0},
      {"name":"weights","type":"int8","shape":[2,3,3,1],"scale":[0.03125],"zero_point":0,"offset":0},
      {"name":"bias","type":"int32","shape":[2],"offset":20},
      {"name":"doubled","type":"int8","shape":[1,2,3,2],"scale":[1.0],"zero_point":0},
      {"name":"sum","type":"int8","shape":[1,2,3,2],"scale":[1.0],"zero_point":0}],
    "operators":[
      {"type":"CONV_2D","inputs":[0,1,2],"outputs":[3],"stride":[1,1],"dilation":[1,1],"padding":"SAME"},
      {"type":"ADD","inputs":[3,3],"outputs":[4],"activation":"RELU"}]})";

  TinyModel& replace(const std::string& from, const std::string& to) {
    json.replace(json.find(from), from.size(), to);
    return *this;
  }
};
