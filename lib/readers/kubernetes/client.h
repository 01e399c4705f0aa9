#pragma once

#include <string>
#include <string_view>

#include "gpuacct/readers/source.h"

/// The choice between oc and kubectl.
namespace gpuacct::kubernetes {

/// The program that asks a source.
std::string client_of(const Source& source);

/// The program in the commands that a person is given to run: $GPUACCT_CLIENT_NAME if that is oc or kubectl, else
/// kubectl where that is installed and oc is not, else oc. Nothing that the ledger keeps may depend on it.
std::string_view client_name();

/// Advice is written and stored with `oc get`. Returns it with the client's name, for printing.
std::string with_client_name(std::string_view advice);

/// The name of the source's context; empty if the client knows of none, as in a pod.
std::string current_context(const Source& source);

}  // namespace gpuacct::kubernetes
