#pragma once

#include <optional>
#include <string>

#include "gpuacct/base/interval.h"
#include "gpuacct/input/json.h"

namespace gpuacct::openstack {

/// What Nova's usage report says of a server. It cannot be billed, since it has no GPUs, counts shelved time, and
/// loses all time before an unshelve, rebuild or resize. But it shows that the server existed, and when it ended.
struct Launch {
  std::string id;
  std::string name;
  std::string flavor;
  Interval when;         ///< From its last launch until it was destroyed, if it has been.
  bool is_gone = false;  ///< It is deleted, whether or not Nova noted when.
  /// When the report was made. Only a server that still exists shows that.
  std::optional<Instant> reported;

  /// An item of `server_usages`, or of the column Servers of `usage list`.
  static Launch read(Value object);

  friend auto operator<=>(const Launch&, const Launch&) = default;
};

}  // namespace gpuacct::openstack
