#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "gpuacct/base/host_index.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/base/unicode.h"
#include "gpuacct/input/paths.h"
#include "testing.h"

namespace gpuacct {

TEST_CASE("fractions stay exact and round half up") {
  CHECK(Fraction(3, 7) * 7 == 3);
  CHECK(Fraction(1, 10) + Fraction(2, 10) == Fraction(3, 10));
  CHECK(Fraction(30, 7).ceil() == 5);
  CHECK(Fraction(-1, 2).floor() == -1);
  CHECK(Fraction(1005, 1000).decimal(2, 2) == "1.01");  // A double gives 1.00.
  CHECK(Fraction(-1005, 1000).decimal(2, 2) == "-1.01");
  CHECK(Fraction(-1, 1000).decimal(2, 2) == "0.00");
  CHECK(Fraction(3, 7).decimal(6) == "0.428571");
  CHECK(Fraction(4).decimal(6) == "4");
  CHECK(error_of([] { return Fraction(INT64_MAX) * INT64_MAX * 4; }).starts_with("an amount is too large"));
}

TEST_CASE("quantities follow Kubernetes") {
  CHECK(parse_quantity("1k") == 1000);
  CHECK(parse_quantity("2000m") == 2);
  CHECK(parse_quantity("1e3") == 1000);
  CHECK(parse_quantity("1E3") == 1000);
  CHECK(parse_quantity("1E") == 1'000'000'000'000'000'000);
  CHECK(parse_quantity("1.5Ki") == 1536);
  CHECK(parse_quantity("+2") == 2);
  CHECK(parse_quantity("5n") == Fraction(5, 1'000'000'000));
  for (const char* text : {"", "1K", "1ki", "1mi", "Ki", "1e3k", "eight", "1 ", "1.2.3", "1e999"}) {
    CHECK(contains(error_of([&] { return parse_quantity(text); }), "is not a quantity"));
  }
  for (const char* text : {"500m", "-1", "1.5", ""}) {
    CHECK(contains(error_of([&] { return parse_count(text); }), "is not a count"));
  }
}

TEST_CASE("hostlists expand as scontrol show hostnames does") {
  const auto expand = [](const char* list) { return join(expand_hostlist(list), " "); };
  CHECK(expand("a[1,3-4],b7") == "a1 a3 a4 b7");
  CHECK(expand("n[08-11]") == "n08 n09 n10 n11");
  CHECK(expand("n[9-11]") == "n9 n10 n11");
  CHECK(expand("r[1-2]n[01-02]") == "r1n01 r1n02 r2n01 r2n02");
  CHECK(expand("n[1-2]-ib") == "n1-ib n2-ib");
  for (const char* list : {"n[3-1]", "n[1-", "n]", "n[]", "n[a-b]", "n[1-9999999999]", "a[1-2000]b[1-2000]"}) {
    CHECK(error_of([&] { return expand(list); }).starts_with("host list"));
  }
  CHECK(compress_hostlist({"wrk-100", "wrk-99", "wrk-91", "head", "n09", "n10"}) == "head,n[09-10],wrk-[91,99-100]");
}

TEST_CASE("a host pattern ignores case and domain, and nothing else") {
  HostIndex index;
  index.add("wrk-[91-101]", 0);
  index.add("gpu-[01-02]*,node-[ab]?", 1);
  for (const char* host : {"wrk-91", "WRK-101", "wrk-97.example.org", "gpu-01x", "node-b7"}) CHECK(index.matches(host));
  for (const char* host : {"wrk-9", "wrk-910", "wrk-091", "xwrk-91", "gpu-1x", "node-c7"}) CHECK(!index.matches(host));
}

TEST_CASE("a pattern's domain is ignored only for a host that has none") {
  HostIndex index;
  index.add("gpu-[01-02].example.org,wrk-*.local,*.gpu.example.org,p3.2xlarge", 0);
  for (const char* host : {"gpu-01", "gpu-02.example.org", "wrk-7", "a.gpu.example.org"}) CHECK(index.matches(host));
  for (const char* host : {"gpu-03", "gpu-01.example.com", "a", "p3"}) CHECK(!index.matches(host));
  index.add("gpu-02.example.com", 1);
  CHECK(join(index.names(), " ") == "gpu-01 gpu-02.example.com gpu-02.example.org p3.2xlarge");
}

TEST_CASE("hosts are counted without being expanded") {
  CHECK(count_hostlist("r[1-300]n[01-99,200],head") == 30'001);
  CHECK(HostIndex::count("n[1-90000],m[1-90000],node-[ab]?") == 180'001);
}

TEST_CASE("a large amount with few decimals can be shown to any number of places") {
  CHECK(Fraction(2'000'000'001, 2).decimal(30) == "1000000000.5");
}

TEST_CASE("a large input that is copied outlasts the rewriting of its file") {
  const std::string path = std::filesystem::temp_directory_path() / fmt::format("gpuacct-copy-{}", getpid());
  const std::string content(1'000'000, 'x');
  std::ofstream(path) << content;
  Inflow inflow;
  const TextFile file = find_inputs({path}, {}, &Inflow::copy_file).front().open(inflow).value();
  std::filesystem::resize_file(path, 0);
  std::filesystem::remove(path);
  CHECK((file.text() == content));
}

TEST_CASE("months and days follow the zone's clock changes") {
  const TimeZone new_york = TimeZone::named("America/New_York");
  CHECK(to_string(parse_month("2025-11", new_york)) == "2025-11-01T04:00:00Z until 2025-12-01T05:00:00Z");
  CHECK(new_york.day_of(parse_instant("2025-03-09T12:00:00Z")).length() == 23 * hour);
  CHECK(parse_month("2024-02", {}).length() == 29 * day);
  CHECK(parse_instant("2025-06-10T08:00:00.5-07:00").epoch == 1749567600);  // date -d ... +%s
  for (const char* text : {"2025-02-29", "2025-1-1", "2025-10-01T25:00:00", "2025-10-01x"})
    CHECK(!parse_timestamp(text));
  CHECK(parse_duration("1h30m") == 5400);
  CHECK(describe_duration(day + 3 * hour + 5) == "1d 3h");
}

TEST_CASE("an interval set is a union") {
  IntervalSet set({{14}, {18}});
  set.add({{16}, {19}});
  set.add({{19}, {20}});
  set.add({{30}, {31}});
  CHECK(set.intervals().size() == 2);
  CHECK(set.overlap({{12}, {22}}) == 6);
  CHECK(set.outside({{12}, {31}}) == std::vector<Interval>{{{12}, {14}}, {{20}, {30}}});
}

TEST_CASE("text from an input cannot steer a terminal or a shell") {
  CHECK(printable("a\x1b[2J\n\xff\xc2\x9b\xc3\xa9") == "a\\x1b[2J\\n\\xff\\u009b\xc3\xa9");
  CHECK(display_width("\xe6\x97\xa5x") == 3);
  CHECK(shell_word("it's $(x)") == "'it'\\''s $(x)'");
}

}  // namespace gpuacct
