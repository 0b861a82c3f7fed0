# This machine, with the same compiler family as the cameras.
set(CMAKE_C_COMPILER gcc)
set(CMAKE_CXX_COMPILER g++)
