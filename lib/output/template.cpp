#include "gpuacct/output/template.h"

#include <functional>
#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using Data = kainjow::mustache::data;

/// Moves the fields into `data` row by row, so that a large page is in memory once. The library's `set` and
/// `push_back` copy all that is inside a value, so each list gets its size first and is filled in place.
void fill(Data& data, Fields fields) {
  for (const auto& [name, text] : fields.texts) data[name] = text.empty() ? Data(false) : Data(printable(text));
  for (auto& [name, items] : fields.lists) {
    auto& list = const_cast<kainjow::mustache::list&>((data[name] = Data(Data::type::list)).list_value());
    list.resize(items.size());
    for (std::size_t index = 0; index < items.size(); ++index) fill(list[index], std::move(items[index]));
  }
}

}  // namespace

std::string render_html(std::string_view layout, Fields fields, const std::map<std::string, std::string_view>& parts) {
  kainjow::mustache::mustache page{std::string(layout)};
  Data data;
  fill(data, std::move(fields));
  for (const auto& part : parts)
    data[part.first] = Data(kainjow::mustache::partial([&part] { return std::string(part.second); }));
  std::string html = page.render(data);
  if (!page.is_valid()) throw std::logic_error("a template is malformed: " + page.error_message());
  return html;
}

}  // namespace gpuacct
