#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "app/context.h"
#include "gpuacct/checks/overview.h"
#include "gpuacct/system/file_stamp.h"

namespace gpuacct::cmd {

/// Keeps the configuration of a command that runs for long in step with its files.
class ConfigReloader {
 public:
  explicit ConfigReloader(const Context& context);

  /// Reads the configuration and its tables again if any of their files has changed. `accept` sees the context as it
  /// would then be, and may refuse it with an Error. True if the context was changed; it then has the files' notes.
  bool refresh(Context& context, const std::function<void(const Context&)>& accept);

  /// Set while the files cannot be used.
  [[nodiscard]] const std::optional<ConfigFault>& fault() const { return fault_; }

 private:
  TextFile open(const std::string& path, const Config& in_force);
  [[nodiscard]] std::string place_in(std::string_view message) const;

  std::set<std::string> pipes_;  ///< These can be read only once.
  /// The files that the last attempt opened, as they were just before.
  std::map<std::string, std::optional<FileStamp>> stamps_;
  std::optional<ConfigFault> fault_;
};

}  // namespace gpuacct::cmd
