#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

/// What a Mustache template is filled with. A section on a text is shown unless that is empty.
struct Fields {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<Fields>> lists;
};

/// Every text is made printable and escaped for HTML. `parts` are the further templates that `{{>name}}` includes.
std::string render_html(std::string_view layout, Fields fields,
                        const std::map<std::string, std::string_view>& parts = {});

}  // namespace gpuacct
