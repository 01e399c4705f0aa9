#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "gpuacct/model/cluster.h"

namespace gpuacct::cmd {

/// What one reading found in some files and folders.
struct FileListing {
  using Given = std::map<std::string, std::set<Topic>>;  ///< By file. An empty list has no topics.

  std::map<std::string, Instant> written;  ///< Every file, also those that gave nothing.
  std::map<Symbol, Given> given;           ///< By cluster. History is left out.
};

/// Remembers each cluster's files. If one went missing, the cluster would seem to have fewer cards or more free ones,
/// and the other files would not show that.
class ExpectedFiles {
 public:
  /// `saved` is what an earlier run's `save` gave, or empty. It counts only if that run had the same operands.
  ExpectedFiles(const std::vector<std::string>& operands, std::string_view saved);
  /// The remembered files as a text of only letters and digits, which is safe to put in a page.
  [[nodiscard]] std::string save() const;

  [[nodiscard]] std::vector<Symbol> clusters() const;
  /// What the cluster had and now lacks, as a sentence; empty if it lacks nothing.
  [[nodiscard]] std::string lack(Symbol cluster, const FileListing& now) const;
  /// Remembers the cluster's present files. Call it only if `lack` is empty.
  void learn(Symbol cluster, const FileListing& now);
  /// The cluster's files that list nodes or workloads.
  [[nodiscard]] std::vector<std::string> files_of_counts(Symbol cluster) const;

 private:
  struct File {
    std::set<Topic> topics;  ///< One that has become an empty list keeps those that it had.
    /// True once it has been seen twice. Until then it may be a temporary file, and is allowed to disappear.
    bool is_steady = false;
    bool is_outdated = false;  ///< A new file has appeared since this one was last written.
    /// When it first appeared. Not set if it was there from the start, or has already replaced another file.
    std::optional<Instant> came;
  };
  using Files = std::map<std::string, File>;

  /// Maps each file that is gone to the file that replaces it, as pods-1005.json replaces pods-1000.json.
  static std::map<std::string, std::string> successors(const Files& had, const FileListing::Given& given,
                                                       const FileListing& now);

  std::string operands_;
  std::map<Symbol, Files> files_;
};

}  // namespace gpuacct::cmd
