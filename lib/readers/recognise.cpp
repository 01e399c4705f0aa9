#include "recognise.h"

#include <algorithm>
#include <iterator>

#include "gpuacct/base/text.h"
#include "gpuacct/input/packing.h"
#include "gpuacct/input/paths.h"
#include "gpuacct/input/terminal_noise.h"
#include "gpuacct/readers/open_end.h"

namespace gpuacct {
namespace {

std::optional<Envelope> envelope_of(Value object, std::span<const Reader> readers) {
  for (const Reader& reader : readers) {
    if (reader.envelope_for == nullptr || !object.is_object()) continue;
    if (const auto envelope = reader.envelope_for(object)) return envelope;
  }
  return std::nullopt;
}

[[noreturn]] void fail_as_mixed() {
  fail("it mixes cluster output with a document of another kind; save each on its own");
}

bool read_document(const Document& document, std::span<const Reader> readers, Intake& intake) {
  return std::ranges::any_of(readers, [&](const Reader& reader) {
    return reader.read_document != nullptr && reader.read_document(document, intake);
  });
}

std::vector<std::string_view> long_lists_of(std::span<const Reader> readers) {
  std::vector<std::string_view> long_lists;
  for (const Reader& reader : readers) std::ranges::copy(reader.long_lists, std::back_inserter(long_lists));
  return long_lists;
}

bool read_documents(const TextFile& file, std::string_view text, std::span<const Reader> readers, Intake& intake) {
  bool known = false;
  bool foreign = false;
  std::optional<Envelope> envelope;  // The wrapper for the documents that no reader recognises without one.
  each_document(file, text, long_lists_of(readers), [&](const Document& document) {
    if (read_document(document, readers, intake)) {
      known = true;
    } else {
      const auto own = envelope_of(document.head(), readers);
      if (foreign && own && envelope && own != envelope)
        fail("it mixes objects of several kinds that were taken out of their lists; save each kind on its own");
      envelope = !foreign || own == envelope ? own : std::nullopt;
      foreign = true;
    }
    if (known && foreign) fail_as_mixed();
  });
  if (envelope && looks_like_json(text))
    in_envelope(file, text, *envelope,
                [&](const Document& document) { foreign = !read_document(document, readers, intake); });
  return !foreign;
}

/// Returns false if no reader knows it.
bool read_whole(const TextFile& file, std::string_view text, std::span<const Reader> readers, Intake& intake) {
  const auto reads_it = [&](const Reader& reader) {
    return reader.read_text != nullptr && reader.read_text(file, text, intake);
  };
  if (!looks_like_json(text) && std::ranges::any_of(readers, reads_it)) return true;
  const auto may_be_its = [&](const Reader& reader) {
    return reader.may_be_its_yaml != nullptr && reader.may_be_its_yaml(text);
  };
  const bool structured = looks_like_json(text) || (looks_like_yaml(text) && std::ranges::any_of(readers, may_be_its));
  intake.is_empty_list = text.size() < 16 && join(words(text), "") == "[]";
  if (!structured || !read_documents(file, text, readers, intake)) return false;
  if (!looks_like_json(text) && !text.ends_with('"')) report_open_end(file, text.substr(text.rfind('\n') + 1), intake);
  return true;
}

/// True for a command without its prompt, a row of empty cells, or the `sep=;` that tells Excel the delimiter.
bool says_nothing(std::string_view line) {
  return is_command(line) || line.find_first_not_of("|,;\t ") == std::string_view::npos ||
         (line.starts_with("sep=") && line.size() == 5);
}

/// True for a title that a person or a spreadsheet put above an output. It must not look like a part of an output, or
/// like an error message.
bool is_title(std::string_view line) {
  if (says_nothing(line)) return true;
  line = line.substr(0, line.find_last_not_of("|,;\t ") + 1);
  const auto signs = {"gpu:",      "\":",    "error",  "fail",      "fatal",  "denied",
                      "forbidden", "unable", "cannot", "timed out", "timeout"};
  return line.size() < 200 && !line.starts_with(' ') && !line.starts_with("- ") &&
         line.find_first_of("|={}[]\t") == std::string_view::npos &&
         std::ranges::count_if(
             line, [](char c) { return c == ',' || c == ';'; }) < 3 &&
         std::ranges::none_of(signs, [&](const char* sign) { return contains(lower(line), sign); });
}

/// Skips one line at a time from the top and tries again, up to a few lines. Adds a note on the lines that it skipped.
bool read_below_title(const TextFile& file, std::string_view text, std::span<const Reader> readers, Intake& intake) {
  constexpr std::size_t most_lines = 6;
  std::vector<std::string> titles;
  for (std::size_t count = 0; count < most_lines && !looks_like_json(text); ++count) {
    const std::string_view line = take_line(text);
    text = without_noise(file, text);
    if (!is_title(line) || text.empty()) return false;
    if (!says_nothing(line)) titles.push_back(quote(line));
    // What was above becomes blank lines, so that messages give the lines of the file.
    const TextFile rest = TextFile::from_bytes(std::string(file.line_of(text) - 1, '\n').append(text));
    if (!read_whole(rest, without_noise(rest, rest.text()), readers, intake)) continue;
    for (Intake::Entry& entry : intake.entries()) {
      for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::quotas, Topic::history, Topic::readings}) {
        if (titles.empty() || !entry.draft->topics.has(topic)) continue;
        entry.draft->topics.notes(topic).note({"title-passed-over", intake.name()}, "{}: {} was taken for a title",
                                              intake.name(), join(titles, ", "));
      }
    }
    return true;
  }
  return false;
}

}  // namespace

std::optional<ListReader> list_reader(std::span<const Reader> readers, Intake& intake) {
  const auto reader = std::ranges::find_if(readers, [](const Reader& each) { return each.read_part != nullptr; });
  if (reader == readers.end()) return std::nullopt;
  const auto accepts = [reader, &intake](const Document& start) {
    Intake unused(intake.name(), intake.options());
    return reader->read_part(start, unused);
  };
  const auto read_part = [reader, &intake](const Document& part) {
    const auto own = std::make_shared<Intake>(intake.name(), intake.options());
    reader->read_part(part, *own);
    return [own, &intake] { intake.absorb(*own); };
  };
  const auto read_whole = [readers, &intake](const Document& document) {
    if (!read_document(document, readers, intake)) fail_as_mixed();
  };
  return ListReader{.key = reader->long_lists.front(),
                    .long_lists = long_lists_of(readers),
                    .threads = intake.options().threads,
                    .accepts = accepts,
                    .read_part = read_part,
                    .read_whole = read_whole,
                    .forget = [&intake] { intake.entries().clear(); }};
}

void read_content(const TextFile& file, std::span<const Reader> readers, Intake& intake) {
  const std::string_view text = without_noise(file, file.text());
  if (text.empty() && intake.name() == standard_input) {
    fail(
        "it is empty, so the command before the pipe probably failed; to read the configured sources, as from cron, "
        "add --source all");
  }
  if (text.empty()) throw Unrecognised("it is empty; check that the command that wrote it succeeded");
  if (const auto packing = describe_packing(file.text())) throw Unrecognised(std::string(*packing));
  if (read_whole(file, text, readers, intake)) return;
  const std::string start = lower(trim(text.substr(0, 100)));
  if (start.starts_with("<!doctype html") || start.starts_with("<html"))
    throw Unrecognised("this is a web page, such as a proxy's page for logging in; check the URL and the token");
  try {
    // What a source prints is never edited.
    if (!intake.options().asked && read_below_title(file, text, readers, intake)) return;
  } catch (const Error& error) {
    // It may be a text of another kind, in which a line only looks like output.
    intake.entries().clear();
    throw Unrecognised(error.what(), error.line());
  }
  std::string_view rest = text;
  throw Unrecognised(fmt::format(
      "not a kind of output that gpuacct reads (it begins {}); see 'gpuacct --help' for the commands that give one",
      quote(trim(take_line(rest)).substr(0, 40))));
}

}  // namespace gpuacct
