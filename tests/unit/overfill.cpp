#include "overfill.h"

#include <algorithm>
#include <random>

#include "testing.h"

namespace gpuacct::audit {
namespace {

constexpr std::size_t node_count = 5;
constexpr Seconds last_second = 30;

std::int64_t level_at(const Changes& changes, Instant at) {
  std::int64_t level = 0;
  for (const auto& [when, amount] : changes) level += when <= at ? amount : 0;
  return level;
}

struct Site {
  std::vector<Bin> bins{node_count};
  std::vector<Floating> floating{6};

  explicit Site(unsigned seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](std::int64_t most) { return std::uniform_int_distribution<std::int64_t>(1, most)(random); };
    const auto add_jobs = [&](Changes& changes) {
      for (std::int64_t job = up_to(3); job > 0; --job) {
        const Instant start{up_to(last_second / 2)};
        const Interval when{start, start + up_to(last_second / 2)};
        add_stay(changes, when, up_to(3));
      }
    };
    for (Bin& bin : bins) {
      bin.room = 2 + up_to(6);
      add_jobs(bin.changes);
      std::ranges::sort(bin.changes);
    }
    for (Floating& jobs : floating) {
      const std::int64_t set = up_to((1 << node_count) - 1);
      for (std::size_t bin = 0; bin < node_count; ++bin) {
        if (((set >> bin) & 1) != 0) jobs.bins.push_back(bin);
      }
      add_jobs(jobs.changes);
    }
  }

  /// What has to be on these nodes, and what their floating jobs lack.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> load_on(const std::vector<std::size_t>& set, Instant at) const {
    std::int64_t held = 0;
    for (const Floating& jobs : floating)
      held += std::ranges::includes(set, jobs.bins) ? level_at(jobs.changes, at) : 0;
    std::int64_t lack = held;
    for (const std::size_t bin : set) {
      held += level_at(bins[bin].changes, at);
      lack -= std::max<std::int64_t>(0, bins[bin].room - level_at(bins[bin].changes, at));
    }
    return {held, lack};
  }

  [[nodiscard]] bool is_overfull(Instant at) const {
    for (unsigned members = 1; members < 1U << node_count; ++members) {
      std::vector<std::size_t> set;
      for (std::size_t bin = 0; bin < node_count; ++bin) {
        if (((members >> bin) & 1U) != 0) set.push_back(bin);
      }
      if (load_on(set, at).second > 0) return true;
    }
    return false;
  }
};

// By Hall's theorem the jobs fit unless some set of nodes lacks room for those that are confined to it.
TEST_CASE("nodes are overfull just when trying every set of them says so") {
  Seconds overfull = 0;
  constexpr unsigned sites = 200;
  for (unsigned seed = 0; seed < sites; ++seed) {
    CAPTURE(seed);
    const Site site(seed);
    IntervalSet found;
    for (const auto& [set, excess] : find_overfills(site.bins, site.floating)) {
      found.add(excess.time);
      std::int64_t most = 0;
      for (Instant at; at.epoch <= last_second; at = at + 1)
        most = std::max(most, excess.time.contains(at) ? site.load_on(set, at).first : 0);
      CHECK(excess.most == most);
    }
    for (Instant at; at.epoch <= last_second; at = at + 1) CHECK(found.contains(at) == site.is_overfull(at));
    overfull += found.overlap({});
  }
  // Both answers have to be common for this to mean anything.
  CHECK(overfull > sites * last_second / 20);
  CHECK(overfull < sites * last_second / 2);
}

}  // namespace
}  // namespace gpuacct::audit
