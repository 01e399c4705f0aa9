#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/input/paths.h"
#include "gpuacct/readers/reader.h"
#include "gpuacct/readers/source.h"
#include "gpuacct/system/process.h"

namespace gpuacct {

struct Question {
  std::vector<Topic> topics;
  Interval period;  ///< For history. It ends no later than now.
  /// If history is asked for in pieces, the whole period. Some sources can give it all for the cost of one piece.
  std::optional<Interval> whole_period = std::nullopt;
  /// If not empty, only these projects matter. A source that forbids listing all projects is asked for these.
  std::vector<std::string> projects = {};
};

/// One source being asked one question. A reader's `fetch` says what to get; the pieces are fetched later, in
/// parallel, and one that fails does not stop the others.
class Fetch {
 public:
  /// Returns the bytes, or nothing if the source has no such kind of data. It runs after `fetch` has returned, so it
  /// must not refer to that function's variables. It may refer to the Source.
  using Getter = std::function<std::optional<std::string>(Notes&)>;
  /// A Getter for a long answer: it writes the answer to the Inflow as it arrives, and returns the result of
  /// `Inflow::finish`.
  using Opener = std::function<std::optional<TextFile>(Inflow&, Notes&)>;

  Fetch(const Source& from, const Question& asked) : source(from), question(asked) {}

  const Source& source;
  const Question& question;
  std::vector<Input> inputs;

  [[nodiscard]] bool wants(Topic topic) const;
  /// For a piece of history, `asked` is the time that it covers and `step` is the time between its samples.
  void add(Getter get, Interval asked = {}, std::optional<Seconds> step = std::nullopt);
  void add_opener(Opener get, Interval asked = {}, std::optional<Seconds> step = std::nullopt);
  /// The output of a command that has to succeed.
  void add_command(std::vector<std::string> command, std::vector<std::string> environment = {}, Interval asked = {});
  /// The question's period, within the source's life, in pieces that end at multiples of `length`.
  [[nodiscard]] std::vector<Interval> windows(Seconds length) const;
};

/// A command with the source's prefix and its time limit.
Process process_on(const Source& source, std::vector<std::string> command,
                   const std::vector<std::string>& environment = {});
/// Runs a command through the source's prefix and within its time limit.
Outcome run_on(const Source& source, std::vector<std::string> command,
               const std::vector<std::string>& environment = {});
/// Returns the program's output. If the program failed, throws an Error with its message.
std::string output_of(const std::string& program, Outcome outcome);

/// What to read to answer the question. The inputs refer to `sources`.
std::vector<Input> live_inputs(std::span<const Source> sources, const Question& question,
                               std::span<const Reader> readers, Notes& notes);

}  // namespace gpuacct
