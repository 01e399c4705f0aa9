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

bool read_documents(const TextFile& file, std::string_view text, std::span<const Reader> readers, Intake& intake) {
  std::vector<std::string_view> long_lists;
  for (const Reader& reader : readers) std::ranges::copy(reader.long_lists, std::back_inserter(long_lists));
  bool known = false;
  bool foreign = false;
  each_document(file, text, long_lists, [&](const Document& document) {
    const bool read = std::ranges::any_of(readers, [&](const Reader& reader) {
      return reader.read_document != nullptr && reader.read_document(document, intake);
    });
    (read ? known : foreign) = true;
    if (known && foreign) fail("it mixes cluster output with a document of another kind; save each on its own");
  });
  return !foreign;
}

}  // namespace

void read_content(const TextFile& file, std::span<const Reader> readers, Intake& intake) {
  const std::string_view text = without_noise(file, file.text());
  if (text.empty() && intake.name() == standard_input) {
    fail(
        "it is empty, so the command before the pipe probably failed; to read the configured sources, as from cron, "
        "add --source all");
  }
  if (text.empty()) throw Unrecognised("it is empty; check that the command that wrote it succeeded");
  const auto reads_it = [&](const Reader& reader) {
    return reader.read_text != nullptr && reader.read_text(file, text, intake);
  };
  if (!looks_like_json(text) && std::ranges::any_of(readers, reads_it)) return;
  const auto may_be_its = [&](const Reader& reader) {
    return reader.may_be_its_yaml != nullptr && reader.may_be_its_yaml(text);
  };
  const bool structured = looks_like_json(text) || (looks_like_yaml(text) && std::ranges::any_of(readers, may_be_its));
  intake.is_empty_list = text.size() < 16 && join(words(text), "") == "[]";
  if (structured && read_documents(file, text, readers, intake)) {
    if (!looks_like_json(text) && !text.ends_with('"'))
      report_open_end(file, text.substr(text.rfind('\n') + 1), intake);
    return;
  }
  if (const auto packing = describe_packing(file.text())) throw Unrecognised(std::string(*packing));
  std::string_view rest = text;
  throw Unrecognised(fmt::format(
      "not a kind of output that gpuacct reads (it begins {}); see 'gpuacct --help' for the commands that give one",
      quote(trim(take_line(rest)).substr(0, 40))));
}

}  // namespace gpuacct
