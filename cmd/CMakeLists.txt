file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.cpp")
gpuacct_add_library(gpuacct_commands ${sources})
target_include_directories(gpuacct_commands PUBLIC .)
target_compile_definitions(gpuacct_commands PRIVATE GPUACCT_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuacct_commands PRIVATE gpuacct_all CLI11::CLI11)

add_executable(gpuacct main.cpp)
set_target_properties(gpuacct PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(gpuacct PRIVATE gpuacct_commands)
file(CREATE_LINK gpuacct "${PROJECT_BINARY_DIR}/kubectl-gpuacct" SYMBOLIC) # The name by which kubectl and oc find a plugin.
if(GPUACCT_PORTABLE)
  target_link_options(gpuacct PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:-z,relro,-z,now)
  set_target_properties(gpuacct PROPERTIES SKIP_BUILD_RPATH ON)
endif()

# The program writes its own man page and completions, so that they cannot drift from its commands.
add_custom_command(TARGET gpuacct POST_BUILD
  COMMAND gpuacct manpage > gpuacct.1
  COMMAND gpuacct completion bash > gpuacct.bash
  COMMAND gpuacct completion zsh > _gpuacct
  BYPRODUCTS gpuacct.1 gpuacct.bash _gpuacct)
