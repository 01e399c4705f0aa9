#include "gpuacct/model/platform.h"

#include <array>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

struct Entry {
  Platform platform;
  std::string_view name;
  std::string_view title;
  Traits traits;
};

constexpr std::array platforms{
    Entry{Platform::kubernetes, "kubernetes", "OpenShift", {}},
    Entry{Platform::slurm, "slurm", "Slurm", {.has_accounting = true}},
    Entry{Platform::gcloud, "gcloud", "Compute Engine", {.is_rented = true, .bills_gpus_alone = true}},
    Entry{Platform::openstack, "openstack", "OpenStack", {.bills_gpus_alone = true}},
    Entry{Platform::host, "host", "Host", {.is_only_measured = true}},
};

}  // namespace

const Traits& traits_of(Platform platform) { return platforms.at(static_cast<std::size_t>(platform)).traits; }

std::string to_string(Platform platform) { return std::string(platforms.at(static_cast<std::size_t>(platform)).name); }

std::string title(Platform platform) { return std::string(platforms.at(static_cast<std::size_t>(platform)).title); }

Platform parse_platform(std::string_view name) {
  std::vector<std::string> known;
  for (const Entry& entry : platforms) {
    if (lower(name) == entry.name || lower(name) == lower(entry.title)) return entry.platform;
    known.emplace_back(entry.name);
  }
  fail("unknown platform {}; {}", quote(name), suggest(name, known));
}

}  // namespace gpuacct
