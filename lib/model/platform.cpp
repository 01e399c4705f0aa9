#include "gpuacct/model/platform.h"

#include <array>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

struct Names {
  Platform platform;
  std::string_view name;
  std::string_view title;
};

constexpr std::array platforms{
    Names{Platform::kubernetes, "kubernetes", "OpenShift"},
    Names{Platform::slurm, "slurm", "Slurm"},
    Names{Platform::gcloud, "gcloud", "Compute Engine"},
    Names{Platform::openstack, "openstack", "OpenStack"},
    Names{Platform::host, "host", "Host"},
};

}  // namespace

std::string to_string(Platform platform) { return std::string(platforms.at(static_cast<std::size_t>(platform)).name); }

std::string title(Platform platform) { return std::string(platforms.at(static_cast<std::size_t>(platform)).title); }

Platform parse_platform(std::string_view name) {
  std::vector<std::string> known;
  for (const Names& names : platforms) {
    if (lower(name) == names.name || lower(name) == lower(names.title)) return names.platform;
    known.emplace_back(names.name);
  }
  fail("unknown platform {}; {}", quote(name), suggest(name, known));
}

}  // namespace gpuacct
