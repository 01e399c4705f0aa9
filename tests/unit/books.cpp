#include <unistd.h>

#include <filesystem>

#include "gpuacct/base/text.h"
#include "gpuacct/books/invoices.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/collect/collector.h"
#include "testing.h"

namespace gpuacct {

namespace {

constexpr Interval october{{1759276800}, {1761955200}};
constexpr Interval november{october.end, october.end + 30 * day};
constexpr Instant now = november.end + day;

Config site() {
  Notes notes;
  const auto open = [](const std::string&) {
    return TextFile::from_bytes("rates: [{product: A100, rate: 2}, {product: '*', rate: 9}]");
  };
  return load_config({.path = "config", .open = open}, notes);
}

/// A job of an hour on 10 October, with one GPU of a type that only the site knows.
void collect_job(Ledger& ledger, int id) {
  const std::string text =
      fmt::format("JobID|Account|Start|End|AllocTRES\n{}|lab|1760054400|1760058000|gres/gpu:housecard=1\n", id);
  const std::vector<Input> inputs{{.name = "jobs", .open = [&](Inflow&) { return TextFile::from_bytes(text); }}};
  Notes notes;
  const Terms terms;
  Collector(ledger, terms, all_readers(), {.now = now, .threads = 1, .stated_period = october})
      .collect_files(inputs, notes);
}

}  // namespace

TEST_CASE("late data is priced with the catalogue of the closing, and --adjust with the program's") {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("gpuacct-books-{}.db", getpid());
  Ledger ledger(path, Ledger::Missing::create);
  const Transaction unsaved(ledger, Transaction::Kind::write);
  Filter filter;
  Notes notes;
  collect_job(ledger, 1);
  {
    // As by a release whose catalogue took that type for an A100.
    Config earlier = site();
    earlier.terms.catalogue =
        replace_all(catalogue::built_in(), R"("exact_names": {)", R"("exact_names": {"housecard": "A100-SXM4-40GB",)");
    REQUIRE(earlier.terms.catalogue != catalogue::built_in());
    const catalogue::InUse in_use(earlier.terms.catalogue);
    Books books(ledger, earlier);
    const auto lines = close_month(books, earlier, {{october, now, filter, notes}}, {now});
    REQUIRE(lines.size() == 1);
    CHECK(lines.front().owed() == 2);
  }

  collect_job(ledger, 2);
  const Config present = site();
  Books books(ledger, present);
  const std::vector<InvoiceLine> late = books.adjustments_on(november, notes);
  REQUIRE(late.size() == 1);
  CHECK(late.front().owed() == 2);

  Fraction change;
  for (const InvoiceLine& line : books.repricing("2025-10", notes)) change += line.owed().value_or(0);
  CHECK(change == 2 * (9 - 2));
  std::filesystem::remove(path);
}

}  // namespace gpuacct
