#include "gpuacct/output/template.h"

#include <functional>
#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using Data = kainjow::mustache::data;

/// The library's `set` would copy all that is inside the value.
Data data_of(const Fields& fields) {
  Data data;
  for (const auto& [name, text] : fields.texts) data[name] = text.empty() ? Data(false) : Data(printable(text));
  for (const auto& [name, items] : fields.lists) {
    Data& list = data[name] = Data(Data::type::list);
    for (const Fields& item : items) list.push_back(data_of(item));
  }
  return data;
}

}  // namespace

std::string render_html(std::string_view layout, const Fields& fields,
                        const std::map<std::string, std::string_view>& parts) {
  kainjow::mustache::mustache page{std::string(layout)};
  Data data = data_of(fields);
  for (const auto& part : parts)
    data[part.first] = Data(kainjow::mustache::partial([&part] { return std::string(part.second); }));
  std::string html = page.render(data);
  if (!page.is_valid()) throw std::logic_error("a template is malformed: " + page.error_message());
  return html;
}

}  // namespace gpuacct
