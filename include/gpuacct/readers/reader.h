#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/input/document.h"
#include "gpuacct/model/batch.h"
#include "gpuacct/model/cluster.h"

/// What a platform's reader is made of. Each input is read on its own, possibly on another thread, into drafts.
/// The drafts of one cluster are then put together and finished into the model.
namespace gpuacct {

struct ReadOptions {
  Instant now;
  /// For times that carry no zone. Without it they are read in the machine's, with a note.
  std::optional<TimeZone> input_zone;
  /// The time between samples in saved Prometheus replies. Without it, it is worked out from the samples.
  std::optional<Seconds> step;
  unsigned threads = 0;
  /// The regions that the question is about. If any are named, it does not matter that another could not be read.
  std::vector<std::string> regions;
  /// True for the operator's own tables and configuration, so that a folder may hold those beside cluster output.
  std::function<bool(std::string_view)> is_own_table;
  /// Maps a cluster's former names to its present name.
  std::map<Symbol, Symbol> renamed;
  /// Clusters known from elsewhere, which an input without a name joins if no other input names one.
  std::map<Platform, std::set<std::string>> known_clusters;
  /// The command needs history. If not, the history in a snapshot is skipped, which saves time for every pod.
  bool wants_history = false;
  /// Metrics give the history, so a snapshot keeps only the workloads that the metrics do not show.
  bool beside_samples = false;
  /// The period that the operator says the files cover, for files that do not say so themselves.
  std::optional<Interval> stated_period;
  /// The period that the command asks about. Without a stated period, files are assumed to cover it unless they show
  /// otherwise.
  std::optional<Interval> assumed_period;
  /// Called, on any thread, with the number of inputs read and the number of all.
  std::function<void(std::size_t, std::size_t)> progress;
  /// Called once all are read, for each topic that an input gave or supports, with the input's name and the cluster's.
  std::function<void(const std::string&, Symbol, Topic)> on_given;
  /// Set only for the output of a live source: the time that the source was asked about.
  std::optional<Interval> asked;

  [[nodiscard]] TimeZone zone() const { return input_zone ? *input_zone : TimeZone::of_machine(); }
  /// Says that times were read in the machine's zone, if they were. `whose` begins the sentence: `sacct's`.
  void note_assumed_zone(std::string_view whose, Notes& notes) const {
    if (input_zone) return;
    notes.note({"assumed-time-zone"},
               "{} times carry no zone and were read in this machine's, {}; --input-timezone names another", whose,
               zone().name());
  }
};

/// What one reader has gathered for one cluster, still in the platform's words.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  virtual ~Draft() = default;

  /// Merges another draft of the same class into this one. The result must not depend on which is merged into which.
  virtual void absorb(Draft& other) = 0;
  /// Adds what exists now to the cluster's snapshot, and what was seen of the past to the batch, each fact once.
  virtual void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) = 0;

  Topics topics;
};

/// One input while it is being read.
class Intake {
 public:
  struct Entry {
    Platform platform;
    Symbol cluster;  ///< The name in the data, if it has one.
    std::unique_ptr<Draft> draft;
  };

  Intake(std::string name, ReadOptions options) : name_(std::move(name)), options_(std::move(options)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ReadOptions& options() const { return options_; }
  std::vector<Entry>& entries() { return entries_; }

  /// This input's draft of class `Kind` for a cluster, made on first use.
  template <typename Kind>
  Kind& draft(Symbol cluster = {}) {
    for (Entry& entry : entries_) {
      if (auto* const found = dynamic_cast<Kind*>(entry.draft.get()); found && entry.cluster == cluster) return *found;
    }
    entries_.push_back({Kind::platform, cluster, std::make_unique<Kind>()});
    return draft<Kind>(cluster);
  }

  /// Takes over the drafts of a later part of the same input.
  void absorb(Intake& part);

  bool is_empty_list = false;
  /// The topics that need this input, though it is not enough for them alone. A cloud's flavors are an example.
  std::set<Topic> supports;

 private:
  std::string name_;
  ReadOptions options_;
  std::vector<Entry> entries_;
};

/// A command whose output gives facts of one topic, for messages that say what to run.
struct Recipe {
  Platform platform;
  Topic topic;
  std::string_view command;
};

class Fetch;
struct Source;

/// Both read functions return false for another platform's content, and throw an Error if their own is unusable.
struct Reader {
  /// The lists in its documents that can be long, and are read with Document::each.
  std::vector<std::string_view> long_lists;
  bool (*read_document)(const Document& document, Intake& intake) = nullptr;
  bool (*read_text)(const TextFile& file, std::string_view text, Intake& intake) = nullptr;
  std::vector<Recipe> recipes;
  /// Asks a live source for the same bytes that a user could have saved. It is called for sources of every platform.
  void (*fetch)(Fetch& fetch) = nullptr;
  /// Set by the one reader whose tool prints a bare `[]` that is a whole answer.
  void (*read_empty_list)(Intake& intake) = nullptr;
  /// True if the text may be this platform's YAML. Any prose with a colon looks like YAML, so other text is not parsed
  /// as such.
  bool (*may_be_its_yaml)(std::string_view text) = nullptr;
  /// Lines of shell that point the commands of a Stop at a source; none for a source of another platform.
  std::vector<std::string> (*shell_preamble)(const Source& source) = nullptr;
  /// For an object that was taken out of one of its tool's lists: the document to wrap it in, so that it can be read.
  std::optional<Envelope> (*envelope_for)(Value object) = nullptr;
  /// Reads some items of the first long list while the rest still arrives through a pipe. `part` has only those items
  /// and what precedes the list. Returns false if that is not enough to recognise the document. `read_document` later
  /// gets the whole document, without the items that were read here.
  bool (*read_part)(const Document& part, Intake& intake) = nullptr;
};

/// Every platform's reader. Defined in lib/readers/registry.
const std::vector<Reader>& all_readers();

}  // namespace gpuacct
