# The core, which the plugin and the Python extension share.
add_library(headers INTERFACE)
target_include_directories(headers INTERFACE plugin_cpp)
target_include_directories(headers SYSTEM INTERFACE ${THERMOCOUNT_JSON})

folder_library(engine)
folder_library(vision)
folder_library(analytics vision)
folder_library(pipeline analytics vision engine)

if(NOT THERMOCOUNT_SANITIZED)
  target_compile_options(engine PRIVATE -O3)
  target_compile_options(vision PRIVATE -O3)
  set_source_files_properties(plugin_cpp/pipeline/pipeline.cpp PROPERTIES COMPILE_OPTIONS -O3)
endif()
