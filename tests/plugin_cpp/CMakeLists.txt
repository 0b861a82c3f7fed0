# One doctest program for each folder: engine_test, vision_test and so on.
if(NOT THERMOCOUNT_SANITIZED)
  # Test code compiles several times faster unoptimized; the code under test keeps its own flags.
  add_compile_options(-O0)
endif()

add_library(doctest STATIC main.cpp)
target_include_directories(doctest SYSTEM PUBLIC ${THERMOCOUNT_SYSROOT}/usr/include)
target_include_directories(doctest PUBLIC .)
target_compile_definitions(doctest PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

foreach(folder engine vision analytics pipeline service axis app)
  sources_under(tests/plugin_cpp/${folder} sources)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE doctest ${folder})
  endif()
endforeach()

# Runs a model on given input, for the Python tests that compare the engine with LiteRT.
sources_under(tests/plugin_cpp/engine_runner sources)
if(sources)
  add_executable(engine_runner ${sources})
  target_include_directories(engine_runner PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(engine_runner PRIVATE engine)
endif()
