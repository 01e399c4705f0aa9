#pragma once

#include <string>

#include "gpuacct/system/http.h"

/// The secrets of a request. One that would go over plain HTTP to another machine is an Error.
namespace gpuacct {

/// The password if there is a user, else the token, if any.
std::string secret_of(const Endpoint& endpoint);
/// The value of a header that comes from a file or the environment.
std::string secret_of(const Endpoint& endpoint, const HttpHeader& header);

}  // namespace gpuacct
