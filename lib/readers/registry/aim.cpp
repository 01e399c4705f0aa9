#include "aim.h"

#include <fmt/format.h>

#include "gpuacct/base/text.h"
#include "kubernetes/client.h"

namespace gpuacct {
namespace {

class Aim {
 public:
  explicit Aim(const Source& source) {
    if (source.platform == Platform::kubernetes) {
      programs_ = {kubernetes::client_name(), "virtctl"};
      add_option("kubeconfig", source.setting("kubeconfig"));
      add_to_vcctl(source.setting("context"));
      add_option("context", source.setting("context"));
    } else if (source.platform == Platform::slurm) {
      programs_ = {"scancel", "scontrol"};
      add_option("clusters", source.setting("cluster"));
      // Without it sacctmgr changes the association on every cluster. A QOS belongs to all of them.
      for (const std::string entity : {"user", "account"}) {
        const std::string command = "sacctmgr modify " + entity + " where ";
        rewrites_.emplace_back(command, command + shell_word("cluster=" + source.setting("cluster")) + " ");
      }
    }
  }

  [[nodiscard]] bool is_needed() const { return !options_.empty(); }

  /// A command begins the text, or follows `&&`, a colon or an opening quote.
  void operator()(std::string& text) const {
    for (const auto& [plain, aimed] : rewrites_) text = replace_all(text, plain, aimed);
    for (const std::string_view program : programs_) {
      const std::string word = fmt::format("{} ", program);
      for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + word.size())) {
        const std::string_view lead = std::string_view(text).substr(0, at);
        if (!lead.empty() && !lead.ends_with("&& ") && !lead.ends_with(": ") && !lead.ends_with(" '")) continue;
        if (std::string_view(text).substr(at + word.size()).starts_with(options_)) continue;
        text.insert(at + word.size(), options_);
        at += options_.size();
      }
    }
  }

 private:
  void add_option(std::string_view name, const std::string& value) {
    if (!value.empty()) options_ += shell_word(fmt::format("--{}={}", name, value)) + " ";
  }

  /// vcctl takes the `--kubeconfig` that has been added so far. It has no `--context`, so the reader is told to switch.
  void add_to_vcctl(const std::string& context) {
    const std::string first = context.empty() ? "" : fmt::format("switch to the context {} and ", context);
    rewrites_.emplace_back("use 'vcctl ", fmt::format("{}use 'vcctl {}", first, options_));
  }

  std::vector<std::pair<std::string, std::string>> rewrites_;  ///< For programs that do not take `options_`.
  std::vector<std::string_view> programs_;
  std::string options_;
};

}  // namespace

void aim_commands(const Source& source, Snapshot& snapshot) {
  const Aim aim(source);
  if (!aim.is_needed()) return;
  for (auto* const holdings : {&snapshot.holdings, &snapshot.waiting, &snapshot.stand_ins}) {
    for (Holding& holding : *holdings) {
      for (const auto part : {&Stop::command, &Stop::undo, &Stop::caveat}) aim(holding.owner.stop.*part);
    }
  }
  for (Node& node : snapshot.nodes) aim(node.inspect);
  for (Quota& quota : snapshot.quotas) aim(quota.raise.before);
  for (Finding& finding : snapshot.findings) aim(finding.fix);
}

}  // namespace gpuacct
