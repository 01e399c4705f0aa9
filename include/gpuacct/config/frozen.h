#pragma once

#include <map>
#include <string>

#include "gpuacct/config/config.h"

namespace gpuacct {

/// A copy of all that prices, and of nothing else: no address, command or password is in it.
struct FrozenFiles {
  std::string config;                           ///< Its path; empty if there was none.
  std::map<std::string, std::string> tables;    ///< The paths of the tables that flags named, by their keys.
  std::map<std::string, std::string> contents;  ///< By path.
  std::string catalogue;
};

/// Each entry stays on its line, so that messages and evidence name the same places.
FrozenFiles freeze(const Config& config);

/// A server that named the payers is not asked again.
Config thaw(const FrozenFiles& files);

/// A server tells today's payers, who do not take over what has been billed. So `config` gets the frozen answer.
void use_frozen_payers(Config& config, const FrozenFiles& files);

}  // namespace gpuacct
