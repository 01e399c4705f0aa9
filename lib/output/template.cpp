#include "gpuacct/output/template.h"

#include <functional>
#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

using Data = kainjow::mustache::data;

Data data_of(const Fields& fields) {
  Data data;
  for (const auto& [name, text] : fields.texts) data.set(name, text.empty() ? Data(false) : Data(printable(text)));
  for (const auto& [name, items] : fields.lists) {
    Data list(Data::type::list);
    for (const Fields& item : items) list.push_back(data_of(item));
    data.set(name, list);
  }
  return data;
}

}  // namespace

std::string render_html(std::string_view layout, const Fields& fields) {
  kainjow::mustache::mustache page{std::string(layout)};
  if (!page.is_valid()) throw std::logic_error("a template is malformed: " + page.error_message());
  return page.render(data_of(fields));
}

}  // namespace gpuacct
