# The libraries that conda-forge has only as shared objects or not at all, in a form that goes into the program.
# share/scripts/portable.sh puts their files under GPUACCT_PORTABLE.

add_library(gpuacct_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cc")
add_library(fmt::fmt ALIAS gpuacct_fmt)

add_library(gpuacct_simdjson STATIC "${GPUACCT_PORTABLE}/src/simdjson.cpp")
target_compile_options(gpuacct_simdjson PRIVATE -O3 -w)
target_link_libraries(gpuacct_simdjson PUBLIC Threads::Threads)
add_library(simdjson::simdjson ALIAS gpuacct_simdjson)

# Its own CMake package would bring OpenSSL and zstd, which the dashboard does not use.
add_library(httplib::httplib INTERFACE IMPORTED)
target_link_libraries(httplib::httplib INTERFACE Threads::Threads)

# Abseil has cctz inside it, under another namespace.
add_library(cctz::cctz INTERFACE IMPORTED)
target_include_directories(cctz::cctz INTERFACE "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(cctz::cctz INTERFACE "${GPUACCT_PORTABLE}/lib/libabsl_time_zone.a"
                                           "${GPUACCT_PORTABLE}/lib/libabsl_civil_time.a")

include_directories(SYSTEM "${GPUACCT_PORTABLE}/include")
