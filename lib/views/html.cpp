#include "html.h"

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct::html {

std::string escape(std::string_view text) {
  std::string safe;
  for (const char c : printable(text))
    safe += contains("&<>\"'", {&c, 1}) ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  return safe;
}

std::string segment(std::string_view kind, const Fraction& size) {
  // Factors that add up to less than 1 would not fill the bar.
  return size <= 0 ? "" : fmt::format(R"(<i class="{}" style="flex-grow:{}"></i>)", kind, (size * 1000).decimal(0));
}

std::string amount(const std::optional<Fraction>& money, std::string_view unknown) {
  return money ? money->decimal(2, 2) : std::string(unknown);
}

std::string folded_notes(std::string_view id, const Notes& notes) {
  if (notes.entries().empty()) return {};
  std::string items;
  for (const Notes::Entry& note : notes.entries()) items += "<li>" + escape(note.text) + "</li>";
  return fmt::format(R"(<details id="{0}"><summary id="{0}-toggle">{1}{2}</summary><ul>{3}</ul></details>)", id,
                     notes.is_incomplete() ? "<b>Incomplete</b>: " : "", counted(notes.entries().size(), "note"),
                     items);
}

}  // namespace gpuacct::html
