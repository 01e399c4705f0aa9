#include "client.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/fetch.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::kubernetes {

std::string client_of(const Source& source) {
  if (!source.setting("client").empty()) return source.setting("client");
  return source.prefix.empty() && is_on_path("oc") ? "oc" : "kubectl";
}

std::string_view client_name() {
  static const bool is_kubectl = [] {
    const std::string named = environment("GPUACCT_CLIENT_NAME").value_or("");
    return named == "kubectl" || (named != "oc" && is_on_path("kubectl") && !is_on_path("oc"));
  }();
  return is_kubectl ? "kubectl" : "oc";
}

std::string with_client_name(std::string_view advice) {
  std::string text(advice);
  if (!contains(text, "oc get")) return text;
  // In a message a command stands in quotes, and in the help it is indented.
  for (const char* const lead : {"'", "\n  "})
    text = replace_all(text, fmt::format("{}oc get", lead), fmt::format("{}{} get", lead, client_name()));
  return text;
}

std::string current_context(const Source& source) {
  if (!source.setting("context").empty()) return source.setting("context");
  std::vector<std::string> command{client_of(source), "config", "current-context"};
  if (!source.setting("kubeconfig").empty()) command.push_back("--kubeconfig=" + source.setting("kubeconfig"));
  try {
    const Outcome outcome = run_on(source, command);
    return outcome.status == 0 ? std::string(trim(outcome.output)) : "";
  } catch (const Error&) {
    return {};  // Asking the cluster then fails too, and says why.
  }
}

}  // namespace gpuacct::kubernetes
