# How a library is compiled, so that a build from cold is short.

# Every record of a large input passes through these libraries. The others get -O1, which compiles a third faster.
set(hot_libraries "^gpuacct_(readers|readers_(kubernetes|prometheus|slurm)|history|products|billing|ledger|utilisation)$")
set(libraries_below_model "^gpuacct_(base|model|system|input|output)$")
set(light_optimisation $<$<CONFIG:Release>:-O1>)

# The compiler collects its own garbage only beyond 1 GB.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>")

# gpuacct_precompile(NAME HEADER...)
function(gpuacct_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/${name}.cpp")
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <functional> <map> <memory> <optional> <set> <span>
                            <string> <unordered_map> <unordered_set> <vector> <fmt/core.h> ${ARGN})
endfunction()

if(GPUACCT_UNITS)
  include("${CMAKE_CURRENT_LIST_DIR}/units.cmake")
  set(model_headers <gpuacct/base/error.h> <gpuacct/base/notes.h> <gpuacct/model/cluster.h>)
  gpuacct_precompile(standard_headers)
  gpuacct_precompile(model_headers ${model_headers})
  gpuacct_precompile(light_model_headers ${model_headers})
  target_compile_options(light_model_headers PRIVATE ${light_optimisation})
endif()

# gpuacct_add_library(NAME SOURCE...)
function(gpuacct_add_library name)
  set(sources ${ARGN})
  if(GPUACCT_UNITS)
    gpuacct_units(sources ${name} ${ARGN})
  endif()
  add_library(${name} STATIC ${sources})
  if(name MATCHES "${libraries_below_model}")
    set(headers standard_headers)
  elseif(name MATCHES "${hot_libraries}")
    set(headers model_headers)
  else()
    set(headers light_model_headers)
    target_compile_options(${name} PRIVATE ${light_optimisation})
  endif()
  if(GPUACCT_UNITS)
    target_precompile_headers(${name} REUSE_FROM ${headers})
    # g++ takes a file that a unit includes for a header.
    target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()
