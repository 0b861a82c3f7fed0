add_library(cycle_counter MODULE plugin.cpp cost_table.cpp)
target_include_directories(cycle_counter SYSTEM PRIVATE ${THERMOCOUNT_SYSROOT}/qemu)
