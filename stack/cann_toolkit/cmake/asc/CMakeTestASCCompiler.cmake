# bisheng says by itself if it has no C++ compiler to call.
set(CMAKE_ASC_COMPILER_WORKS 1 CACHE INTERNAL "")
