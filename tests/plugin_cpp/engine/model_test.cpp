#include "engine/model.h"

#include <doctest/doctest.h>

#include "engine/tiny_model.h"

using namespace thermocount::engine;

namespace {

std::string refusal(const TinyModel& tiny) {
  try {
    const Model model(tiny.json, tiny.tflite);
  } catch (const ModelError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal_with(const std::string& from, const std::string& to) {
  return refusal(TinyModel().replace(from, to));
}

}  // namespace

TEST_CASE("a fault in the description is named") {
  using doctest::Contains;
  CHECK(refusal_with(R"("ADD")", R"("GELU")") ==
        "The model cannot be used: operator 1 (GELU): the engine has no such operator.");
  const char* const faults[][3] = {
      {R"("version":1)", R"("version":2)", "another release"},
      {R"("offset":20)", R"("offset":21)", "outside the .tflite"},
      {"[2,3,3,1]", "[1,3,3,2]", "do not match its channels"},
      {"[0.03125]", "[0]", "scale is out of range"},
      {R"("inputs":[3,3])", R"("inputs":[3,4])", "its own output"},
      {R"("inputs":[0,1,2])", R"("inputs":[4,1,2])", "no earlier operator"},
      {R"("dilation":[1,1])", R"("dilation":[2,2])", "no dilation"},
      {R"("stride":[1,1])", R"("stride":[0,1])", "a stride must be"},
      {R"("RELU")", R"("TANH")", "its activation"},
  };
  for (const auto& [from, to, cause] : faults) CHECK(refusal_with(from, to).c_str() == Contains(cause));
  CHECK(refusal_with(R"(["person"])", std::string(100000, '[') + std::string(100000, ']')).c_str() ==
        Contains("nested"));
}

TEST_CASE("any changed or missing byte of the .tflite is noticed") {
  for (std::size_t i = 0; i < TinyModel().tflite.size(); ++i) {
    TinyModel changed;
    changed.tflite[i] ^= 1;
    CHECK(refusal(changed).c_str() == doctest::Contains("the .tflite is damaged"));
    changed.tflite.resize(i);
    CHECK(refusal(changed).c_str() == doctest::Contains("the .tflite is damaged"));
  }
}

TEST_CASE("a description cut short anywhere is refused") {
  for (std::size_t size = 0; size < TinyModel().json.size(); size += 7) {
    TinyModel cut;
    cut.json.resize(size);
    CHECK(refusal(cut).c_str() == doctest::Contains("model.json is cut short"));
  }
}
