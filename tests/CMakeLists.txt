# A machine that only builds the program needs none of the test tools; the target 'tests' then fails and says why.
find_package(Catch2 QUIET)
find_package(rapidcheck QUIET)
find_program(PYTHON python3)
if(NOT Catch2_FOUND OR NOT rapidcheck_FOUND OR NOT PYTHON)
  add_custom_target(tests COMMAND ${CMAKE_COMMAND} -E echo "The tests need Catch2, RapidCheck and Python 3" COMMAND false)
  return()
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_compile_options(unit_tests PRIVATE -O0) # Optimising the test macros takes longer than running them.
set_source_files_properties(unit/overfill.cpp PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/lib/audit")
target_link_libraries(unit_tests PRIVATE gpuacct_all Catch2::Catch2WithMain rapidcheck cctz::cctz)

add_executable(sim_runner EXCLUDE_FROM_ALL sim/runner.cpp)
target_link_libraries(sim_runner PRIVATE gpuacct_commands)
add_test(NAME simulator COMMAND ${PYTHON} -B "${CMAKE_CURRENT_SOURCE_DIR}/sim/run.py" $<TARGET_FILE:gpuacct>
                                --runner $<TARGET_FILE:sim_runner> --seeds 300 --jobs 1)
set_tests_properties(simulator PROPERTIES LABELS simulator TIMEOUT 1800)

add_test(NAME mutations COMMAND ${PYTHON} -B "${CMAKE_CURRENT_SOURCE_DIR}/mutation/run.py" $<TARGET_FILE:gpuacct> --seeds 1000)
set_tests_properties(mutations PROPERTIES LABELS mutations TIMEOUT 1800)

add_custom_target(tests DEPENDS gpuacct unit_tests sim_runner)

# Each file of unit tests has its name for a tag.
foreach(source ${unit_sources})
  get_filename_component(name "${source}" NAME_WE)
  add_test(NAME unit/${name} COMMAND unit_tests -\# "[#${name}]" --warn NoAssertions)
  set_tests_properties(unit/${name} PROPERTIES LABELS unit FAIL_REGULAR_EXPRESSION "No test(s ran| cases matched)"
                                               ENVIRONMENT "RC_PARAMS=seed=1 max_success=100")
endforeach()

# It links only in the build that share/scripts/sanitize makes.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz PRIVATE gpuacct_all)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

function(add_transcripts label)
  foreach(file ${ARGN})
    get_filename_component(name "${file}" NAME_WE)
    add_test(NAME ${label}/${name} COMMAND ${PYTHON} "${CMAKE_CURRENT_SOURCE_DIR}/tools/transcript.py" $<TARGET_FILE:gpuacct> "${file}")
    set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} TIMEOUT 900)
  endforeach()
endfunction()

file(GLOB transcripts CONFIGURE_DEPENDS transcripts/*.test)
add_transcripts(transcript ${transcripts})

# These start real servers; share/scripts/test --live installs them.
file(GLOB live CONFIGURE_DEPENDS live/*.test)
add_transcripts(live ${live})
# It builds everything again, on every core; with this build's flags, so that ccache has the objects.
set_tests_properties(live/clone PROPERTIES RUN_SERIAL ON TIMEOUT 2400 ENVIRONMENT GPUACCT_WERROR=${GPUACCT_WERROR})

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/share/doc/*.md")
foreach(page ${pages})
  file(STRINGS "${page}" examples REGEX "^```console$")
  if(examples)
    add_transcripts(manual "${page}")
  endif()
endforeach()
