#include "card_witnesses.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/format.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/products/stock.h"

namespace gpuacct::audit {
namespace {

constexpr std::string_view the_table = "hostname table";
constexpr std::string_view not_offered = "cards that the node must have and does not offer are unavailable";
constexpr std::string_view only_its_part = "a virtual machine owns only its part of a card";
constexpr std::string_view stale_resource = "a stale resource adds no card";
constexpr std::string_view by_table = "the hostname table explains the node's units exactly, so it holds";
constexpr std::string_view hostname_table_advice =
    "state its 'gpus' in the hostname table with the 'replicas' or 'profile' that gives these units, or 'replicas: 1' "
    "for whole cards";

std::string amount(const Fraction& number, std::string_view noun) {
  return fmt::format("{} {}{}", number.decimal(3), noun, number == 1 ? "" : "s");
}

/// Some of a node's stocks, added up.
struct Cards {
  std::vector<const Supply*> supplies;  ///< Without overlays.
  std::optional<Fraction> counted = Fraction();
  std::optional<Fraction> offered = Fraction();
  std::int64_t units = 0;
  bool has_capacity = false;
  Ruling ruling = Ruling::none;

  void add(const Stock& stock, const Rulings& rulings) {
    add_known(counted, stock.counts.gpus);
    add_known(offered, stock.offered);
    ruling = std::max(ruling, ruling_for(rulings, stock.supplies.front().pool.unit.vendor));
    for (const Supply& supply : stock.supplies) {
      if (supply.gpu.overlay) continue;
      supplies.push_back(&supply);
      units += supply.pool.capacity.value_or(0);
      has_capacity = has_capacity || supply.pool.capacity;
    }
  }
  template <typename Test>
  [[nodiscard]] bool any(const Test& test) const {
    return std::ranges::any_of(supplies, [&](const Supply* supply) { return test(*supply); });
  }
  [[nodiscard]] bool is_comparable() const { return has_capacity && counted && offered; }
  [[nodiscard]] bool is_by_table() const {
    return ruling == Ruling::counted_by_table || ruling == Ruling::sized_by_table;
  }
  [[nodiscard]] bool is_guest() const {
    return any([](const Supply& supply) { return supply.gpu.is_guest; });
  }
  [[nodiscard]] bool is_sized_by_table() const {
    return any([](const Supply& supply) { return supply.gpu.sized_by_table; });
  }
  /// True if the units do not divide evenly among the cards, or account for only part of a card.
  [[nodiscard]] bool is_uneven() const {
    return any([](const Supply& supply) {
      const Cut& cut = supply.gpu.cut;
      const bool is_replica = cut.sharing == Sharing::replica && cut.sharers > 1 && supply.pool.card_memory_mib == 0;
      return supply.gpu.size_rounded || (is_replica && supply.pool.capacity.value_or(0) % cut.sharers != 0);
    });
  }
};

struct Outcome {
  Verdict verdict = Verdict::agrees;
  std::string note;
};

Outcome agrees(std::string_view rule = "") { return {Verdict::agrees, std::string(rule)}; }
Outcome differs(std::string note) { return {Verdict::differs, std::move(note)}; }

class CardCheck {
 public:
  CardCheck(const Cluster& cluster, const Node& node, const Evidence& evidence, CardsFor purpose)
      : cluster_(cluster), evidence_(evidence), purpose_(purpose), stocks_(take_stock(cluster, node, evidence)) {
    for (const Stock& stock : stocks_) {
      by_vendor_[stock.supplies.front().pool.unit.vendor].add(stock, evidence.rulings);
      all_.add(stock, evidence.rulings);
    }
    const auto has_capacity = [](const Pool& pool) { return pool.capacity.has_value(); };
    is_described_ = std::ranges::any_of(evidence.pools, has_capacity) || !node.may_have_more;
    shows_gpus_ = node.shows_gpus;
  }

  Audit rows() && {
    for (const auto& [vendor, cards] : by_vendor_) {
      if (cards.is_comparable()) check_node(vendor, cards);
    }
    if (is_described_) check_table();
    if (rows_.empty()) add_no_witness();
    return std::move(rows_);
  }

 private:
  void add(std::string_view witness, const std::optional<Fraction>& ours, const std::optional<Fraction>& theirs,
           Outcome outcome, std::string_view unit = "cards") {
    rows_.push_back({.test = AuditTest::cards,
                     .ours = ours,
                     .theirs = theirs,
                     .unit = std::string(unit),
                     .witness = std::string(witness),
                     .verdict = outcome.verdict,
                     .note = std::move(outcome.note)});
  }

  void check_node(Symbol vendor, const Cards& cards) {
    const std::size_t first = rows_.size();
    for (const Supply* supply : cards.supplies) {
      for (const CardCount& count : supply->pool.counts) {
        if (count.of_parts || (supply->gpu.is_guest && count.number.is_whole())) {
          check_parts(*supply, count, cards);
        } else {
          add(count.witness.str(), cards.counted, count.number, judge(count, vendor, cards));
        }
      }
    }
    if (rows_.size() == first) check_listing(cards);
    if (rows_.size() == first && cards.ruling == Ruling::labels_misfit)
      add("sharing labels", cards.counted, std::nullopt, misfit(cards));
    check_memory(cards);
  }

  static Outcome misfit(const Cards& cards) {
    return differs(fmt::format("offers {}, which does not match the cards and the sharing in its labels; {}",
                               amount(cards.units, "unit"), hostname_table_advice));
  }

  [[nodiscard]] bool table_confirms(Symbol vendor, const Cards& cards) const {
    std::int64_t stated = 0;
    for (const HostEntry& entry : entries_for({.vendor = vendor}, std::nullopt, evidence_.table))
      stated += entry.gpus.value_or(0);
    return cards.offered == Fraction(stated) || cards.counted == Fraction(stated);
  }

  [[nodiscard]] Outcome judge(const CardCount& count, Symbol vendor, const Cards& cards) const {
    const Fraction& theirs = count.number;
    if (cards.is_by_table() || (cards.is_guest() && cards.is_sized_by_table())) return agrees(by_table);
    if (cards.ruling == Ruling::labels_misfit) return misfit(cards);
    if (cards.ruling == Ruling::shared_or_other_models) {
      return differs(fmt::format(
          "offers {} as whole cards, and its labels count {}; in the hostname table, state its 'gpus' and 'replicas' "
          "if the cards are shared, or else the 'gpus' of each of its products",
          amount(cards.units, "unit"), theirs.decimal(3)));
    }
    if (cards.ruling == Ruling::other_models)
      return agrees("the label counts one model, and sharing cannot give the other units, so they are other cards");
    if (cards.is_uneven()) {
      return differs(fmt::format("offers {}, which cannot be shared evenly over the {} of its {}; {}",
                                 amount(cards.units, "unit"), amount(theirs, "card"), count.witness.str(),
                                 hostname_table_advice));
    }
    if (cards.offered > theirs || cards.counted < theirs) return judge_excess(count, vendor, cards);
    if (cards.ruling == Ruling::stale_resource) return agrees(stale_resource);
    if (cards.offered < cards.counted) return agrees(not_offered);
    if (cards.is_guest()) return agrees(only_its_part);
    const auto is_inferred = [](const Supply& supply) { return supply.gpu.sharing_inferred; };
    return agrees(cards.any(is_inferred) ? "there are more units than cards, so the units are replicas" : "");
  }

  [[nodiscard]] Outcome judge_excess(const CardCount& count, Symbol vendor, const Cards& cards) const {
    if (table_confirms(vendor, cards)) return agrees(cards.offered < cards.counted ? not_offered : by_table);
    const auto counts_all = [&](const CardCount& other) { return !other.of_parts && other.number >= cards.offered; };
    if (count.of_one_model &&
        cards.any([&](const Supply& supply) { return std::ranges::any_of(supply.pool.counts, counts_all); }))
      return agrees("the label counts one model, and another witness counts all of the cards");
    // Metrics do not show which resources are allocatable.
    const auto is_too_great = [&](const Supply& supply) {
      return supply.gpu.cut.mig.empty() && supply.gpu.cards(supply.pool.capacity.value_or(0)) > count.number;
    };
    if (purpose_ == CardsFor::billing && cards.any([](const Supply& supply) { return supply.pool.may_be_stale; }) &&
        !cards.any(is_too_great))
      return agrees("a stale resource adds no card, and each resource names the size of its units");
    return differs(fmt::format(
        "offers {}, which make {}, and its {} gives {}; {}", amount(cards.units, "unit"),
        amount(cards.offered.value_or(0), "card"), count.witness.str(), count.number.decimal(3),
        cards.is_guest()
            ? "state 'profile: vgpu' in the hostname table, with the number of virtual GPUs per card as 'replicas'"
            : hostname_table_advice));
  }

  void check_parts(const Supply& supply, const CardCount& count, const Cards& cards) {
    const std::int64_t replicas = supply.gpu.is_guest ? supply.gpu.vgpu_replicas : supply.gpu.cut.sharers;
    if (replicas == 0) return;
    const Fraction ours(supply.pool.capacity.value_or(0), replicas);
    Outcome outcome = agrees(ours < count.number ? not_offered : "");
    if (cards.is_by_table() || cards.is_sized_by_table()) {
      outcome = agrees(by_table);
    } else if (cards.ruling == Ruling::labels_misfit || ours > count.number) {
      outcome = misfit(cards);
    } else if (cards.ruling == Ruling::stale_resource) {
      outcome = agrees(stale_resource);
    } else if (supply.gpu.is_guest) {
      outcome = agrees(only_its_part);
    }
    add(count.witness.str(), ours, count.number, std::move(outcome), "devices");
  }

  /// Compares with a platform's own list of the cards: Placement's providers, or the rows of nvidia-smi.
  void check_listing(const Cards& cards) {
    Fraction listed;
    Fraction apart;
    for (const Supply* supply : cards.supplies) listed += supply->pool.cards.value_or(0);
    if (listed.is_zero()) return;
    if (cards.is_guest()) return add("list of cards", cards.units, listed, agrees(only_its_part), "devices");
    // A list of the cards that give virtual GPUs leaves out those that are passed through whole.
    const bool lists_virtual =
        cards.any([](const Supply& supply) { return supply.pool.cards && supply.gpu.cut.sharing == Sharing::vgpu; });
    for (const Supply* supply : cards.supplies) {
      if (lists_virtual && !supply->pool.cards)
        apart += supply->gpu.cards(supply->pool.capacity.value_or(0)).value_or(0);
    }
    const CardCount count{Symbol("list of cards"), listed + apart};
    add(count.witness.str(), cards.counted, count.number,
        judge(count, cards.supplies.front()->pool.unit.vendor, cards));
  }

  /// Compares with the memory label. Only for a card with MIG does a small size show that a unit is a slice.
  void check_memory(const Cards& cards) {
    const auto tells = [](const Supply* supply) {
      const Gpu& gpu = supply->gpu;
      return supply->pool.memory_mib != 0 && supply->pool.capacity > 0 && gpu.cut.is_whole() && gpu.product &&
             gpu.product->memory_gb != 0 && !catalogue::geometries(gpu.product).empty();
    };
    const auto found = std::ranges::find_if(cards.supplies, tells);
    if (found == cards.supplies.end()) return;
    const auto& [pool, gpu, held, held_cards] = **found;
    const Fraction ours = pool.capacity.value_or(0);
    if (cards.ruling != Ruling::small_memory)
      return add("memory label", ours, ours, agrees(cards.is_by_table() ? by_table : ""));
    const Product product = gpu.product.value_or(Product());
    const Fraction part = Fraction(pool.memory_mib, 1024) / product.memory_gb;
    add("memory label", ours, (ours * part).rounded(2),
        differs(fmt::format("labels its units as whole {} cards with {} MiB each, which is a part of one; {}",
                            product.name.str(), pool.memory_mib, hostname_table_advice)));
  }

  /// Compares with the hostname table. Stocks and entries that may be of one product are compared together.
  void check_table() {
    std::map<std::string, std::pair<std::vector<HostEntry>, Cards>> groups;
    for (const Stock& stock : stocks_) {
      auto entries = entries_for(stock.supplies.front().pool.unit, stock.product, evidence_.table);
      if (entries.empty()) continue;
      auto& [own, cards] = groups[entries.front().product.name.str()];
      if (entries.size() > own.size()) own = std::move(entries);
      cards.add(stock, evidence_.rulings);
    }
    for (const auto& [product, group] : groups) {
      const auto& [entries, cards] = group;
      const HostEntry& entry = entries.front();
      // An undated node description is today's, so it cannot contradict an entry that has ended.
      if (evidence_.is_undated && entry.when.end != distant_future) continue;
      if (!cards.counted || !cards.offered || cards.is_guest() || cards.supplies.empty()) continue;
      if (!cards.has_capacity && purpose_ == CardsFor::billing) continue;
      std::optional<Fraction> theirs = Fraction();
      for (const HostEntry& each : entries) add_known(theirs, each.gpus);
      const std::string witness =
          groups.size() == 1 ? std::string(the_table) : fmt::format("{}, {}", the_table, product);
      if (theirs) {
        add(witness, cards.counted, theirs, judge_table(entry, *theirs, cards));
      } else if (const auto doubt = doubt_division(entry, cards)) {
        add(witness, cards.counted, std::nullopt, *doubt);
      }
    }
  }

  /// Checks an entry's `profile` and `replicas` against the node's units, whatever its `gpus` says.
  static std::optional<Outcome> doubt_division(const HostEntry& entry, const Cards& cards) {
    if (cards.is_sized_by_table() && cards.is_uneven()) {
      return differs(
          fmt::format("offers {}, which the entry at {} does not share evenly over whole cards; correct its "
                      "'gpus' or 'replicas', or end it with 'until'",
                      amount(cards.units, "unit"), entry.origin));
    }
    const auto may_be_replicas = [&](const Supply& supply) {
      const std::int64_t units = supply.pool.capacity.value_or(0);
      return supply.gpu.replicas_unused && units > 0 && units % entry.cut.sharers == 0 && entry.gpus != units;
    };
    if (!cards.any(may_be_replicas)) return std::nullopt;
    return differs(
        fmt::format("has no shards or MPS for the 'replicas' of the entry at {} to size; add 'profile: replica' "
                    "if its GPUs are replicas, or else end the entry with 'until'",
                    entry.origin));
  }

  [[nodiscard]] Outcome judge_table(const HostEntry& entry, const Fraction& theirs, const Cards& cards) const {
    if (const auto doubt = doubt_division(entry, cards)) return *doubt;
    const bool is_overruled = cards.any([](const Supply& supply) { return supply.gpu.table_overruled; });
    const auto divides = [](const Supply& supply) {
      return supply.gpu.sized_by_table && supply.gpu.worth <= Fraction(1, 2);
    };
    if ((is_overruled || cards.any(divides)) && cards.units > 0 && cards.units < theirs) {
      return differs(
          fmt::format("offers {}, fewer than the {} that the entry at {} divides, so they may be cards or "
                      "parts; correct its 'gpus', or end its 'profile' or 'replicas' with 'until'",
                      amount(cards.units, "unit"), amount(theirs, "card"), entry.origin));
    }
    if (cards.counted < theirs && purpose_ == CardsFor::billing)
      return agrees("the node counts fewer cards itself, and cards that it does not offer are not billed");
    const auto is_listed = [](const Supply& supply) { return supply.pool.cards && supply.pool.counts.empty(); };
    if (cards.counted < theirs && cards.any(is_listed))
      return agrees("the platform lists the host's cards one by one, and the table counts only where it does not");
    if (cards.counted != theirs) {
      return differs(fmt::format("has {} by its own count, and the entry at {} says {}; {}",
                                 amount(cards.counted.value_or(0), "card"), entry.origin, theirs.decimal(3),
                                 cards.counted < theirs
                                     ? "look for a failed card, or correct 'gpus' with a date in 'from'"
                                     : "correct 'gpus', or state the 'replicas' or 'profile' that gives exactly its " +
                                           amount(cards.units, "unit")));
    }
    if (is_overruled) return agrees("there is a unit for each card, so the cards are whole");
    if (cards.offered < theirs) return agrees(not_offered);
    return agrees(cards.is_sized_by_table() ? "the hostname table gives the size of the units" : "");
  }

  void add_no_witness() {
    const auto say = [&](std::string note) {
      add("", stocks_.empty() ? std::nullopt : all_.counted, std::nullopt, {Verdict::no_witness, std::move(note)});
    };
    if (stocks_.empty()) {
      const auto is_named = [](const Pool& pool) { return !pool.unit.product.empty(); };
      if (std::ranges::any_of(evidence_.pools, is_named) && shows_gpus_ && purpose_ == CardsFor::counting) {
        add("product label", 0, std::nullopt,
            differs("has a label that names a card, and neither offers nor counts one; add the ResourceSlices if its "
                    "cards go through DRA, or state 'gpus' in the hostname table"));
      } else if (shows_gpus_) {
        say("there are signs of GPUs, and none is offered; add any ResourceSlices, or state 'gpus' in the hostname "
            "table");
      }
    } else if (!all_.has_capacity || !is_described_) {
      add("", std::nullopt, std::nullopt, {Verdict::no_witness, how_to_describe(cluster_)});
    } else if (!all_.offered) {
      say("the size of the units is unknown; state 'gpus', 'profile' or 'replicas' in the hostname table");
    } else {
      say("state 'gpus' in the hostname table");
    }
  }

  const Cluster& cluster_;
  const Evidence& evidence_;
  CardsFor purpose_;
  std::vector<Stock> stocks_;
  std::map<Symbol, Cards> by_vendor_;
  Cards all_;
  bool is_described_ = true;  ///< The node reported its units itself; they are not from the hostname table.
  bool shows_gpus_ = false;
  Audit rows_;
};

}  // namespace

std::string how_to_describe(const Cluster& cluster) {
  const std::string& command = cluster.topics.command(Topic::nodes);
  return fmt::format(
      "the input does not say how many units the nodes offered at the time; 'gpuacct collect' from a live "
      "source records that{}",
      command.empty() ? "" : fmt::format(", and '{}' shows it", command));
}

Audit check_cards(const Cluster& cluster, const Node& node, const Evidence& evidence, CardsFor purpose) {
  return CardCheck(cluster, node, evidence, purpose).rows();
}

}  // namespace gpuacct::audit
