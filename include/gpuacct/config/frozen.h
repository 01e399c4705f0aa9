#pragma once

#include <map>
#include <string>

#include "gpuacct/config/config.h"

namespace gpuacct {

/// The copy of the configuration that a closed month keeps. It has what decides prices, and no server address, command
/// or password.
struct FrozenFiles {
  std::string config;                           ///< Its path; empty if there was none.
  std::map<std::string, std::string> tables;    ///< The paths of the tables that flags named, by their keys.
  std::map<std::string, std::string> contents;  ///< By path.
  std::string catalogue;
};

/// Each entry stays on its line, so that messages and evidence name the same places.
FrozenFiles freeze(const Config& config);

/// The configuration from a frozen copy. ColdFront is not asked again; its frozen answer is used.
Config thaw(const FrozenFiles& files);

/// Gives `config` ColdFront's frozen answer, since the server would name today's payers and not that month's.
void use_frozen_payers(Config& config, const FrozenFiles& files);

}  // namespace gpuacct
