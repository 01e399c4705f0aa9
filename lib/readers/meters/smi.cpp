#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/lines.h"
#include "gpuacct/input/marks.h"
#include "gpuacct/readers/open_end.h"
#include "host.h"
#include "outputs.h"

/// `nvidia-smi -L`, `nvidia-smi --query-gpu=... --format=csv`, or one after the other.
namespace gpuacct::meters {
namespace {

bool is_listing(std::string_view line) {
  return line.starts_with("GPU ") && all_digits(before(line.substr(4), ":")) && contains(line, "(UUID: ");
}

/// `memory.total [MiB]` is `memory.total`, and `gpu_name` is `name`.
std::vector<std::string> headings_of(std::string_view line) {
  std::vector<std::string> headings;
  for (const std::string_view cell : split(line, ',')) {
    const std::string heading = replace_all(lower(trim(before(cell, "["))), " ", "_");
    headings.push_back(heading.starts_with("gpu_") ? heading.substr(4) : heading);
  }
  return headings;
}

/// Removes the quotes, separators and no-break spaces that a spreadsheet or a web page adds. nvidia-smi's values have
/// none.
std::string as_printed(std::string_view text) {
  std::string plain = replace_all(replace_all(text, "\u00a0", " "), "\"", "");
  std::ranges::replace_if(plain, [](char c) { return c == ';' || c == '\t'; }, ',');
  return plain;
}

bool is_heading(std::string_view line) {
  // Other tables have a uuid too, and do not put a space after their commas.
  const bool spaced = contains(line, ", ");
  const auto is_field = [&](std::string_view heading) {
    return (spaced && heading == "uuid") || heading == "pci.device_id" || heading == "pci.bus_id" ||
           heading == "driver_version" || heading == "utilization.gpu" || heading.starts_with("memory.") ||
           heading.starts_with("mig.mode");
  };
  if (line.size() > 8000) return false;
  const auto headings = headings_of(line);
  return line == "index, name" ||
         (std::ranges::any_of(headings, is_field) && line.find_first_of("\"=;:|") == std::string::npos);
}

/// `0x20B010DE` has the device first.
Symbol pci_id_of(std::string_view text) {
  return text.size() == 10 ? Symbol(lower(fmt::format("{}:{}", text.substr(6), text.substr(2, 4)))) : Symbol();
}

class SmiReader {
 public:
  explicit SmiReader(Intake& intake)
      : intake_(intake), zone_(intake.options().input_zone.value_or(TimeZone::of_machine())) {}

  void read(std::string_view line) {
    if (is_listing(line)) {
      headings_.clear();
      const std::string_view rest = after(line, ": ");
      if (!contains(after(rest, "(UUID: "), ")")) fail("this line is cut short; save the output again, whole");
      current_ = &card(before(line.substr(4), ":"), before(after(rest, "(UUID: "), ")"));
      current_->name = Symbol(trim(before(rest, "(UUID: ")));
      current_->slices.clear();
    } else if (current_ != nullptr && trim(line).starts_with("MIG ")) {
      const Symbol profile = split_mig(words(line).at(1)).profile;
      if (profile.empty() || !trim(line).ends_with(')')) fail("this line is cut short; save the output again, whole");
      current_->slices.push_back(profile);
    } else if (!is_digit(line.front()) && is_heading(line)) {
      headings_ = headings_of(line);
      current_ = nullptr;
      rows_ = 0;
    } else if (headings_.empty()) {
      fail("{} is not a line of 'nvidia-smi -L'; if it is an error message, fix that and run the command again",
           quote(trim(line)));
    } else {
      read_row(line);
    }
  }

  void finish() {
    Host& host = intake_.draft<Host>();
    std::vector<Card> cards;
    cards.reserve(cards_.size());
    for (const auto& [key, each] : cards_) cards.push_back(each);
    host.add_cards(intake_.name(), std::move(cards));
    std::vector<const Track*> tracks;
    tracks.reserve(tracks_.size());
    for (const auto& [key, track] : tracks_) tracks.push_back(&track);
    const Seconds step = usual_step(tracks, std::nullopt);
    for (auto& [key, track] : tracks_) host.add(track, step);

    Notes& notes = host.topics.notes(Topic::readings);
    if (untimed_) {
      notes.note({"no-timestamp", intake_.name()},
                 "{}: it has no timestamp column, so each card's last row is assumed to be from now", intake_.name());
    } else if (!intake_.options().input_zone) {
      notes.note({"assumed-time-zone"},
                 "nvidia-smi's times carry no zone and were read in this machine's, {}; --input-timezone names another",
                 zone_.name());
    }
  }

 private:
  Card& card(std::string_view index, std::string_view uuid) {
    const auto known = std::ranges::find_if(cards_, [&](const auto& entry) {
      const Card& other = entry.second;
      return uuid.empty() || other.uuid.empty() ? other.index == index : other.uuid == uuid;
    });
    Card& found = known != cards_.end() ? known->second : cards_[cards_.size()];
    if (found.index.empty()) found.index = index;
    if (found.uuid.empty()) found.uuid = uuid;
    return found;
  }

  /// Empty for `N/A` and for any text in brackets.
  [[nodiscard]] std::string_view cell(std::string_view heading) const {
    const auto column = std::ranges::find(headings_, heading);
    if (column == headings_.end()) return {};
    const std::string_view text = trim(cells_.at(static_cast<std::size_t>(column - headings_.begin())));
    return text == "N/A" || text.starts_with('[') ? "" : text;
  }

  Card& card_of_row(Instant at) {
    const std::string_view uuid = cell("uuid");
    if (!cell("index").empty() || !uuid.empty()) return card(cell("index"), uuid);
    if (!cell("pci.bus_id").empty()) return card(cell("pci.bus_id"), "");
    const bool is_clear = cell("timestamp").empty() || follows_clearly(at);
    constexpr std::size_t most_cards = 32;
    if (!is_clear || (!is_log_ && rows_ == most_cards))
      fail("its rows do not say which card they describe; add index to --query-gpu");
    const std::size_t row = rows_++;
    return card(std::to_string(is_log_ ? 0 : row), "");
  }

  /// Without a column that names the card, the rows are either one reading of every card or a log of one card. The
  /// time between rows tells which: nvidia-smi reads its cards milliseconds apart, and with -l it sleeps for a second
  /// or more. A pause between the two, as with `-lms 200`, could be either.
  bool follows_clearly(Instant at) {
    constexpr std::int64_t least_sleep = 900;
    constexpr std::int64_t most_between_cards = 45;
    const std::int64_t millis = at.epoch * 1000 + to_integer(after(cell("timestamp"), ".").substr(0, 3)).value_or(0);
    const std::int64_t pause = millis - std::exchange(last_millis_, millis);
    if (rows_ <= 1) is_log_ = rows_ == 1 && pause >= least_sleep;
    if (rows_ == 0) return true;
    return is_log_ ? pause >= least_sleep && card("0", "").name == Symbol(cell("name")) : pause <= most_between_cards;
  }

  void read_row(std::string_view line) {
    cells_ = split(line, ',');
    if (cells_.size() != headings_.size()) {
      fail("it has {} where the heading has {}; save the output again, whole", counted(cells_.size(), "field"),
           headings_.size());
    }
    const std::string_view stamp = cell("timestamp");
    const Instant at =
        stamp.empty() ? just_before(intake_.options().now) : parse_instant(replace_all(stamp, "/", "-"), zone_);
    untimed_ = untimed_ || stamp.empty();
    Card& found = card_of_row(at);
    if (!cell("name").empty()) found.name = Symbol(cell("name"));
    if (!cell("pci.device_id").empty()) found.pci_id = pci_id_of(cell("pci.device_id"));
    if (!cell("mig.mode.current").empty()) found.mig_on = cell("mig.mode.current") == "Enabled";

    for (const auto& [heading, meter] : {std::pair{"utilization.gpu", Meter::utilisation},
                                         {"memory.used", Meter::used},
                                         {"memory.free", Meter::free},
                                         {"memory.reserved", Meter::reserved},
                                         {"memory.total", Meter::total}}) {
      if (cell(heading).empty() || (meter == Meter::utilisation && found.mig_on)) continue;
      Track& track = tracks_[{&found, meter}];
      track.meter = meter;
      track.subject.workload = Symbol(found.index.empty() ? found.uuid : "gpu" + found.index);
      track.subject.device = track.subject.workload;
      track.subject.product = found.name;
      if (stamp.empty()) track.samples.clear();
      track.add(at, before(cell(heading), " "));
    }
  }

  Intake& intake_;
  TimeZone zone_;
  std::map<std::size_t, Card> cards_;  ///< In the order met.
  std::map<std::pair<const Card*, Meter>, Track> tracks_;
  Card* current_ = nullptr;  ///< The card whose slices are being listed.
  std::vector<std::string> headings_;
  std::vector<std::string_view> cells_;
  std::size_t rows_ = 0;
  std::int64_t last_millis_ = 0;
  bool is_log_ = false;
  bool untimed_ = false;
};

/// What nvidia-smi prints that cannot be read, and what to run instead.
void refuse_other_output(std::string_view text) {
  const std::string_view head = text.substr(0, 400);
  const std::string_view line = before(head, "\n");
  if (line.starts_with("NVIDIA-SMI has failed") || line.starts_with("Failed to initialize NVML")) {
    fail("this is an error message, not data: {}; mend that and run the command again", quote(trim(line)));
  }
  if (contains(head, "| NVIDIA-SMI ")) fail("nvidia-smi's table cuts names short; use '{}'", smi_command);
  if (contains(head, "<nvidia_smi_log>") || contains(head, "=NVSMI LOG="))
    fail("the report of 'nvidia-smi -q' is not read; use '{}'", smi_command);
  if (line.starts_with("# gpu ") || line.starts_with("#Date ") || line.starts_with("#Time "))
    fail("nvidia-smi's dmon and pmon name no card; use '{} -l 10'", smi_command);
  if ((contains(line, ", NVIDIA ") || contains(line, ", Tesla ") || contains(line, ", GPU-")) && is_digit(line.front()))
    fail("this looks like nvidia-smi's CSV without its heading; leave out 'noheader'");
}

}  // namespace

bool read_smi(const TextFile& file, std::string_view text, Intake& intake) {
  std::string_view rest = text;
  const std::string_view first = take_line(rest).substr(0, 8192);
  const bool is_table = is_heading(as_printed(first));
  if (!is_listing(first) && !is_table) {
    refuse_other_output(text);
    return false;
  }
  if (contains(before(text, "\n"), "pid")) fail("this lists processes, not cards; use '{}'", smi_command);
  TextFile clean = has_marks(text) ? file.without_marks() : file;
  if ((is_table && as_printed(first) != first) || contains(text, "\u00a0"))
    clean = TextFile::from_bytes(as_printed(clean.text()));
  SmiReader reader(intake);
  std::string_view last;
  each_line(clean, clean.text(), [&](std::string_view line) {
    reader.read(line);
    last = line;
  });
  reader.finish();
  // A value that ends in a unit or a bracket is whole.
  if (!last.ends_with("iB") && !contains("%])", last.substr(last.size() - 1)))
    report_open_end(clean, last.substr(last.rfind(',') + 1), intake);
  return true;
}

}  // namespace gpuacct::meters
