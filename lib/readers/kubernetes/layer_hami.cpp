#include "card_register.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/text_file.h"
#include "layers.h"

/// HAMi offers each card several times under the vendor's own resource, and a pod may choose its part.
namespace gpuacct::kubernetes {
namespace {

/// A JSON list, or the older `uuid,splits,MiB,cores,model,numa,healthy:`.
std::vector<ListedCard> read_cards(std::string_view annotation) {
  if (!annotation.starts_with('[')) return read_card_list(annotation, 4, 6);
  std::vector<ListedCard> cards;
  with_json(TextFile::from_bytes(std::string(annotation)).text(), [&](Value list) {
    for (const Value card : list.items()) {
      cards.push_back({card["id"].scalar(), parse_count(card["count"].scalar()), parse_count(card["devmem"].scalar()),
                       Symbol(card["type"].text()), card["health"].is_true()});
    }
  });
  return cards;
}

void read_register(Value object, NodeObject& node) {
  constexpr std::string_view key = "hami.io/node-nvidia-register";
  const std::string_view cards = trim(object["metadata"]["annotations"][key].text());
  if (cards.empty()) return;
  within(key,
         [&] { register_cards(read_cards(cards), classify("nvidia.com/gpu").unit, Symbol("HAMi's register"), node); });
}

void read_granted(const PodView& view, PodObject& pod) {
  if (pod.wants_gpus()) read_grants(view.annotations, "hami.io/vgpu-devices-allocated", pod);
}

/// A pod that chooses no part gets whole cards.
void give_whole_cards(const NodeObject& node, const PodObject&, std::vector<Claim>& claims) {
  for (Claim& claim : claims) {
    if (!node.cards.empty() && claim.unit.resource == node.cards.begin()->second.resource && !claim.portion)
      claim.portion = Portion{.of_card = 1};
  }
}

}  // namespace

Layer hami() {
  using enum Resource::Kind;
  return {.resources = {{"nvidia.com/gpumem", {memory_mib}},
                        {"nvidia.com/gpumem-percentage", {memory_percent}},
                        {"nvidia.com/gpucores", {cores_percent}},
                        {"nvidia.com/priority", {other}},
                        {"amd.com/gpumem", {memory_mib}},
                        {"amd.com/gpumem-percentage", {memory_percent}},
                        {"amd.com/gpucores", {cores_percent}}},
          .read_node = read_register,
          .read_pod = read_granted,
          .place_pod = give_whole_cards};
}

}  // namespace gpuacct::kubernetes
