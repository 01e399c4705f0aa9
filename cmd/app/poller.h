#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/context.h"
#include "gpuacct/checks/overview.h"

namespace gpuacct::cmd {

/// Reads the command's files and sources again and again, each by itself, so that it is known which one is down.
class Poller {
 public:
  /// The operands and --source, else the configured sources. Standard input is read only as `-`, and only once.
  explicit Poller(const Context& context, Overview::Depth depth = Overview::Depth::all);

  /// A source that fails does not make it an Error.
  std::shared_ptr<const Overview> poll();
  /// For a single look: it is an Error if nothing at all could be read, and the notes go to the context.
  std::shared_ptr<const Overview> poll_once(Context& context);

 private:
  struct Feed {
    std::optional<Source> source;  ///< Nothing for the files.
    SourceHealth health;
    std::vector<Cluster> clusters;
    Notes notes;
  };

  void refresh(Feed& feed) const;

  Context context_;
  Overview::Depth depth_;
  std::vector<Feed> feeds_;
};

Option interval_option(std::string_view help);
Seconds interval_of(const Context& context, Seconds usual);
/// A command's own options, the filters and `input`.
std::vector<OptionGroup> with_polling_options(std::vector<OptionGroup> own, OptionGroup input);

}  // namespace gpuacct::cmd
