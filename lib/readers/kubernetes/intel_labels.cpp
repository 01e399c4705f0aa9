#include "gpuacct/base/text.h"
#include "vendor_labels.h"

namespace gpuacct::kubernetes {

Statement read_intel(const Labels& labels) {
  Statement said{.vendor = Symbol("8086")};
  // `device-id.CLASS-ID.count` counts all the devices of a PCI class under the id of the first.
  std::int64_t by_id = 0;
  std::vector<Symbol> ids;
  for (auto [key, value] : labels.under("gpu_intel_com_device_id_")) {
    if (strip_suffix(key, "_count")) {
      by_id += to_integer(value).value_or(0);
    } else if (!strip_suffix(key, "_present")) {
      continue;
    }
    const Symbol id = pci_id("8086", after(key, "_"));
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }
  // The device plugin offers every model under one resource, so one name would be wrong for some of the units.
  if (ids.size() <= 1) said.product = Symbol(labels.text("gpu_intel_com_product"));
  if (ids.size() == 1) said.hint = ids.front();
  said.may_be_integrated = labels.first_of({"gpu_intel_com_product", "gpu_intel_com_device_count"}).empty();

  // `cards` lists the devices that have a driver, as in `card0.card1`; `device.count` leaves out integrated GPUs.
  constexpr std::size_t longest_label = 63;  // A list of this length has been cut off.
  const std::string_view listed = labels.text("gpu_intel_com_cards");
  if (!listed.empty() && listed.size() < longest_label) {
    said.counts.push_back({Symbol("label gpu.intel.com/cards"), std::ssize(split(listed, '.'))});
  } else if (by_id > 0) {
    said.counts.push_back({Symbol("label gpu.intel.com/device-id"), by_id});
  } else if (const auto count = labels.count("gpu_intel_com_device_count"); count > 0) {
    said.counts.push_back({Symbol("label gpu.intel.com/device.count"), *count});
  }
  return said;
}

}  // namespace gpuacct::kubernetes
