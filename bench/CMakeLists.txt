# What `bench` runs under QEMU's cycle counter.
include_directories(${PROJECT_SOURCE_DIR})

add_executable(bench_frame frame.cpp crowd.cpp)
target_link_libraries(bench_frame PRIVATE pipeline)

add_executable(bench_network network.cpp)
target_link_libraries(bench_network PRIVATE engine)

add_library(bench_exit_marker MODULE exit_marker.cpp)

add_executable(bench_core tracking/cycles.cpp)
target_link_libraries(bench_core PRIVATE pipeline)
