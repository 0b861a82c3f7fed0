# This machine, stopping at the first memory error or undefined behaviour.
include(${CMAKE_CURRENT_LIST_DIR}/host.cmake)
set(THERMOCOUNT_SANITIZED ON)
set(CMAKE_C_FLAGS_INIT "-fsanitize=address -fno-omit-frame-pointer -g1")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all")
