# One static library for each folder. A library sees its own headers and those of the libraries that it USES, and no
# others, so an include that runs against the flow of data does not compile.
function(gpuacct_library folder)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  string(REPLACE "/" "_" name "${folder}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  gpuacct_add_library(gpuacct_${name} ${sources})

  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  if(EXISTS "${PROJECT_SOURCE_DIR}/include/gpuacct/${name}")
    file(MAKE_DIRECTORY "${view}/gpuacct")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/gpuacct/${name}" "${view}/gpuacct/${name}" SYMBOLIC)
    target_include_directories(gpuacct_${name} PUBLIC "${view}")
  endif()

  list(TRANSFORM ARG_USES PREPEND gpuacct_)
  target_link_libraries(gpuacct_${name} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_LINKS})
endfunction()

# Compiles a file of share/ into a library, as `std::string_view gpuacct::FUNCTION()`.
function(gpuacct_embed library function file)
  set(path "${PROJECT_SOURCE_DIR}/share/${file}")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" content)
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <string_view>
namespace gpuacct {
std::string_view @function@() { return R"embedded(@content@)embedded"; }
}
]])
  target_sources(gpuacct_${library} PRIVATE "${source}")
endfunction()

gpuacct_library(base LINKS cctz::cctz utf8proc::utf8proc Threads::Threads)
gpuacct_library(model USES base)
gpuacct_library(system USES base LINKS CURL::libcurl httplib::httplib)
gpuacct_library(input USES base LINKS simdjson::simdjson nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp yaml::yaml
                                      ZLIB::ZLIB)
gpuacct_library(output USES base LINKS nlohmann_json::nlohmann_json mustache::headers)
gpuacct_library(catalogue USES model LINKS gpuacct_input)
gpuacct_embed(catalogue catalogue_json catalogue.json)

gpuacct_library(readers USES input model system)
target_include_directories(gpuacct_readers INTERFACE readers)
gpuacct_library(readers/kubernetes USES readers catalogue)
gpuacct_library(readers/meters USES readers_kubernetes)
gpuacct_library(readers/prometheus USES readers_kubernetes readers_meters)
gpuacct_library(readers/slurm USES readers)
gpuacct_library(readers/gcloud USES readers catalogue)
gpuacct_library(readers/openstack USES readers catalogue)
gpuacct_library(readers/coldfront USES readers)
gpuacct_library(readers/registry USES readers_kubernetes readers_prometheus readers_slurm readers_gcloud
                                      readers_openstack readers_coldfront)

gpuacct_library(history USES model)
gpuacct_library(products USES catalogue)
gpuacct_library(billing USES products)
gpuacct_library(accounts USES billing)
gpuacct_library(config USES accounts readers_coldfront)
gpuacct_library(ledger USES history LINKS xxHash::headers SQLite3::SQLite3 nlohmann_json::nlohmann_json)
gpuacct_embed(ledger ledger_schema ledger.sql)
gpuacct_library(collect USES ledger readers billing)
gpuacct_library(revenue USES billing)
gpuacct_library(audit USES revenue)
gpuacct_library(books USES ledger config audit)
gpuacct_library(migration USES books)
gpuacct_library(inventory USES billing)
gpuacct_library(quotas USES inventory)
gpuacct_library(utilisation USES inventory revenue)
gpuacct_library(checks USES quotas utilisation audit)
gpuacct_library(reports USES checks accounts output)
gpuacct_library(statements USES reports books)
gpuacct_embed(statements statement_html statement.html)
gpuacct_library(views USES reports books system)
foreach(file page.html free.html work.html month.html earnings.html amount.html note.html page.css lists.js place.js page.js)
  string(REPLACE "." "_" name "${file}")
  gpuacct_embed(views dashboard_${name} dashboard/${file})
endforeach()
gpuacct_library(watch USES checks output ledger config LINKS nlohmann_json::nlohmann_json)

# What the program and the tests link.
add_library(gpuacct_all INTERFACE)
target_link_libraries(gpuacct_all INTERFACE gpuacct_migration gpuacct_collect gpuacct_readers_registry gpuacct_views gpuacct_watch
                                            gpuacct_statements)
