#include "gpuacct/system/credentials.h"

#include <cstdlib>

#include "testing.h"

namespace gpuacct {
namespace {

// These only read the secret; nothing is sent, and no name is looked up.
TEST_CASE("a secret is given out only for https or loopback") {
  const std::string variable = "GPUACCT_TEST_SECRET";
  REQUIRE(setenv(variable.c_str(), "k3y", 1) == 0);  // NOLINT(concurrency-mt-unsafe)
  const HttpHeader header{.name = "X-Api-Key", .variable = variable};
  for (const std::string url :
       {"https://metrics.invalid", "http://127.0.0.1:9090", "http://localhost", "http://[::1]"}) {
    CHECK(secret_of({.url = url}, header) == "k3y");
    CHECK(secret_of({.url = url, .token_env = variable}) == "k3y");
  }
  for (const std::string url : {"http://metrics.invalid", "http://localhost.invalid", "http://127.0.0.1.invalid"}) {
    const std::string refusal = " would go to " + url + " unencrypted; use https";
    CHECK(error_of([&] { secret_of({.url = url}, header); }) == "a secret header" + refusal);
    CHECK(error_of([&] { secret_of({.url = url, .token_env = variable}); }) == "a token" + refusal);
    CHECK(error_of([&] { secret_of({.url = url, .user = "me", .password_env = variable}); }) == "a password" + refusal);
  }
}

}  // namespace
}  // namespace gpuacct
