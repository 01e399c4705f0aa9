#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/context.h"
#include "app/expected_files.h"

/// One reading of one source, or of some files. Each works on a context of its own, so it can run on any thread.
namespace gpuacct::cmd {

struct Answer {
  Instant at;
  std::string fault;  ///< Why there are no clusters; empty if there are.
  std::vector<Cluster> clusters;
  FileListing files;
  Notes notes;
  bool partial = false;  ///< As in SourceHealth.
};

Answer ask_source(Context context, const Source& source);

/// Standard input can be read only once, so it is kept for the readings after the first.
struct PipedText {
  std::optional<TextFile> text;
  Instant read_at;
};
Answer ask_files(Context context, const std::vector<std::string>& paths, PipedText& piped);

/// Two clusters of one name are an Error.
void refuse_namesakes(const std::vector<Cluster>& clusters);

/// Why a cluster's nodes or holders are only a part of them; empty if they are whole. Half of the pods would look like
/// free GPUs, so such a cluster is refused.
std::string why_partial(const Cluster& cluster);

/// What `check` finds idle, from the readings in the source's Prometheus.
struct IdleAnswer {
  std::vector<Finding> findings;
  Notes notes;
};
IdleAnswer ask_for_idle(Context context, const Source& source);

}  // namespace gpuacct::cmd
