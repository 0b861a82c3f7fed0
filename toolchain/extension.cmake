# thermocount._core: the core alone, so that `pip install` needs only a compiler.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

function(python_headers package result)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import ${package}; print(${package}.__path__[0], end='/include')"
    OUTPUT_VARIABLE folder COMMAND_ERROR_IS_FATAL ANY)
  set(${result} ${folder} PARENT_SCOPE)
endfunction()
python_headers(nlohmann_json THERMOCOUNT_JSON)
python_headers(pybind11 pybind11_headers)

include(toolchain/core.cmake)

sources_under(plugin_cpp/bindings sources)
Python_add_library(_core MODULE WITH_SOABI ${sources})
target_include_directories(_core SYSTEM PRIVATE ${pybind11_headers})
target_compile_options(_core PRIVATE -O1 -fvisibility=hidden)
target_link_libraries(_core PRIVATE pipeline)

# The wheel carries the sources, so that `thermocount package` works outside a checkout.
install(TARGETS _core DESTINATION thermocount)
if(SKBUILD_STATE STREQUAL wheel)
  install(FILES CMakeLists.txt LICENSE DESTINATION thermocount/sources)
  install(DIRECTORY plugin_cpp toolchain eap_manifest bench DESTINATION thermocount/sources
          USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endif()
