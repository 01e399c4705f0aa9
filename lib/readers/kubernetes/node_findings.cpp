#include <algorithm>

#include "client.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "objects.h"

/// Findings about a node whose description or fix is specific to Kubernetes.
namespace gpuacct::kubernetes {
namespace {

/// Where the instance type tells the product, discovery may never have been installed.
bool lacks_labels(const Pool& pool) {
  const Unit& unit = pool.unit;
  return unit.vendor.str() == "10de" && pool.capacity > 0 && unit.product.empty() &&
         (unit.hint.empty() || !catalogue::implied_by(unit.hint.str()));
}

}  // namespace

void find_faults(Value labels, NodeObject& object) {
  Node& node = object.node;
  const std::string on_node = "--field-selector " + shell_word("spec.nodeName=" + node.name.str());
  const auto add = [&](std::string_view check, Severity severity, std::string message, std::string fix) {
    object.findings.push_back({.check = Symbol(check),
                               .severity = severity,
                               .subject = node.name.str(),
                               .message = std::move(message),
                               .fix = std::move(fix),
                               .nodes = node.name});
  };
  node.inspect = fmt::format("{} describe node {}", client_name(), shell_word(node.name.str()));
  if (labels["nvidia.com/gpu.product"].text().empty() && std::ranges::any_of(node.pools, lacks_labels)) {
    // Pods are chosen by label, since the driver's pod is in the same namespace and restarting it would end the node's
    // GPU work.
    add("labels-missing", Severity::warning, "it offers NVIDIA GPUs and has no nvidia.com/gpu.product label",
        fmt::format("{1} delete pod -n openshift-nfd -l app=nfd-worker {0} && "
                    "{1} delete pod -n nvidia-gpu-operator -l app=gpu-feature-discovery {0}",
                    on_node, client_name()));
  }
  const bool invalid = labels["nvidia.com/gpu.product"].text().ends_with("-MIG-INVALID");
  if (invalid || labels["nvidia.com/mig.config.state"].text() == "failed") {
    add("mig-invalid", Severity::error,
        invalid ? "its MIG layout is invalid: the 'single' strategy needs every card cut into slices of one profile"
                : fmt::format("the MIG layout {} could not be applied", quote(labels["nvidia.com/mig.config"].text())),
        fmt::format("choose a layout that fits: {} label node {} nvidia.com/mig.config=LAYOUT --overwrite",
                    client_name(), shell_word(node.name.str())));
  }
  for (const std::string& resource : object.unrecognised) {
    add("resource-unrecognised", Severity::warning,
        fmt::format("the resource {} looks like a GPU, and is neither counted nor billed", quote(resource)),
        "if it is a GPU, have its device plugin offer it under the vendor's usual name");
  }
}

}  // namespace gpuacct::kubernetes
