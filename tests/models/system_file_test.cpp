#include "models/system_file.hpp"

#include <fstream>
#include <iterator>
#include <stdexcept>

#include "tests/models/complaint.hpp"

namespace linkcast {
namespace {

using doctest::Approx;

std::string fixture() {
  std::ifstream file(LINKCAST_SOURCE_DIR "/tests/models/format1.yaml");
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string edited(std::string_view from, std::string_view to, std::string yaml = fixture()) {
  REQUIRE(yaml.find(from) != std::string::npos);
  for (std::size_t at = yaml.find(from); at != std::string::npos; at = yaml.find(from, at + to.size())) {
    yaml.replace(at, from.size(), to);
  }
  return yaml;
}

void check_refused(const std::string& yaml, std::string_view words) {
  check_complaint<std::runtime_error>([&] { parse_system(yaml, "a.yaml"); }, words);
}

void check_is_fixture(const System& system) {
  CHECK(system.name == "format-one");
  CHECK(system.description == "A fixture: not a real machine");
  CHECK(system.gpu == "Example GPU");
  CHECK(system.host_link.name == "Example link");

  const auto& [up, down] = system.host_link.pinned;
  CHECK(up.bandwidth.value.bytes_per_second == 25e9);
  CHECK(up.bandwidth.origin == Origin::published);
  CHECK(up.bandwidth.source == "Doe et al., Table 2");
  CHECK(up.bandwidth.spread == Approx(0.04));
  CHECK(up.latency.value.count() == 2000);
  REQUIRE(up.points.size() == 2);
  CHECK(up.points[0].bytes == 1024);
  CHECK(up.points[0].correction == 1.2);
  CHECK(up.points[0].spread == Approx(0.03));
  CHECK(down.bandwidth.value.bytes_per_second == 20e9);
  CHECK(down.bandwidth.origin == Origin::assumed);
  CHECK(down.latency.value.count() == 1500);
  CHECK(down.points.empty());

  CHECK(system.host_link.both_ways.h2d.value == Approx(0.8));
  CHECK(system.host_link.both_ways.h2d.origin == Origin::measured);
  CHECK(system.host_link.both_ways.d2h.value == Approx(0.9));
  CHECK(system.host.launch_latency.value.count() == 4000);
  CHECK(system.host.sync_latency.value.count() == 6000);
  CHECK(system.host.sync_latency.source == "A guess");
  for (const Direction direction : directions) CHECK(system.host.pageable[direction].time(10'000).count() == 8000);
}

TEST_CASE("a file of format 1 opens") { check_is_fixture(parse_system(fixture(), "a.yaml")); }

TEST_CASE("writing loses nothing") {
  System system = parse_system(fixture(), "a.yaml");
  check_is_fixture(parse_system(to_yaml(system), "b.yaml"));

  system.name = "null";
  system.host.sync_latency.source = "two\nlines: {with} #marks";
  system.host_link.pinned.h2d.points[1].bytes = 1'000'001;
  const System reread = parse_system(to_yaml(system), "b.yaml");
  CHECK(reread.name == system.name);
  CHECK(reread.host.sync_latency.source == system.host.sync_latency.source);
  CHECK(reread.host_link.pinned.h2d.points[1].bytes == 1'000'001);
}

TEST_CASE("line ends, a byte-order mark and the case of keys change nothing") {
  check_is_fixture(parse_system("\xEF\xBB\xBF" + edited("\n", "\r\n"), "a.yaml"));
  check_is_fixture(parse_system(edited("h2d", "H2D", edited("bandwidth", "Bandwidth")), "a.yaml"));
  check_is_fixture(parse_system("---\n" + fixture() + "...\n", "a.yaml"));
}

TEST_CASE("optional text may be left blank") { CHECK(parse_system(edited("Example GPU", ""), "a.yaml").gpu.empty()); }

TEST_CASE("a mistake is named with its line") {
  check_refused(edited("160 Gb/s", "20"), "a.yaml:22: bandwidth \"20\" has no unit");
  check_refused(edited("160 Gb/s", "20 us"), "a.yaml:22: bandwidth \"20 us\" is not a bandwidth");
  check_refused(edited("160 Gb/s", "0 GB/s"), "a.yaml:22: bandwidth \"0 GB/s\" would never finish");
  check_refused(edited("160 Gb/s", ""), "a.yaml:22: bandwidth has no value");
  check_refused(edited("160 Gb/s", "[1, 2]"), "a.yaml:22: bandwidth is a list or map");
  check_refused(edited("bandwidth: 160", "bandwith: 160"),
                "a.yaml:22: unknown key \"bandwith\"; did you mean bandwidth?");
  check_refused(edited("gpu:", "accelerator:"), "a.yaml:5: unknown key \"accelerator\"; use one of format, extends");
  check_refused(edited("latency: 1.5 us", "BANDWIDTH: 1 GB/s"), "a.yaml:23: the key \"bandwidth\" appears twice");
  check_refused(edited("      bandwidth: 160 Gb/s\n", ""), "a.yaml:21: d2h has no bandwidth");
  check_refused(edited("  launch_latency: 4 us\n", ""), "a.yaml:25: host has no launch_latency");
  check_refused(edited(", source: *paper", ""), "a.yaml:17: bandwidth is published but has no source");
  check_refused(edited("published", "publishd"), "did you mean published?");
  check_refused(edited("d2h: 90%", "d2h: 120%"), "a.yaml:13: d2h \"120%\" is not a share");
  check_refused(edited("spread: 4%", "spread: 100%"), "a.yaml:17: spread");
  check_refused(edited("1 MiB", "1 KiB"), "a.yaml:20: size 1 KiB is out of order");
  check_refused(edited("1.2,", "1,2,"), "a.yaml:19: unknown key \"2\"; use a decimal point");
  check_refused(edited("&paper Doe et al., Table 2", "&paper Doe\n  - host: {}"),
                "a.yaml:8: this item is a list or map");
  check_refused(edited("Example GPU", "a: b"), "a.yaml:5: not valid YAML");
  check_refused(edited("Example GPU", "Caf\xE9 GPU"), "a.yaml:5: the text is not valid UTF-8");
  check_refused(fixture() + "---\nformat: 1\n", "a.yaml:35: a second YAML document");
}

TEST_CASE("other files are named for what they are") {
  check_refused("", "a.yaml:1: the file is empty");
  check_refused("# only a comment\n", "the file is empty");
  check_refused(",", "a.yaml:1: ");
  check_refused(R"({"traceEvents": []})", "not a linkcast system file");
  check_refused("bytes,time\n4,2.5\n", "not a linkcast system file");
  check_refused(std::string("\x1f\x8b\x08\0\0\0\xff\xfe", 8), "a.yaml: binary data");
  check_refused(edited("\n", "\r"), "a.yaml: lines end in a bare carriage return");
  check_refused("format: 2\nnodes: []\n", "a.yaml:1: format 2 is newer");
  check_refused("format: one\n", "format \"one\" is unknown");
}

TEST_CASE("size, nesting and aliases are limited") {
  check_refused(fixture() + std::string(1 << 20, '#'), "over the limit of 1 MiB");
  check_refused("format: 1\nsources: " + std::string(100, '[') + std::string(100, ']'), "a.yaml:2: nested over");
  check_refused("format: 1\nsources: &loop [*loop]\n", "a.yaml:2: an alias stands inside its own anchor");

  std::string doubling = "format: 1\nsources:\n  - &a0 x\n";
  for (int level = 1; level < 30; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    doubling.append("  - &a").append(std::to_string(level)).append(" [").append(below).append(", ").append(below);
    doubling += "]\n";
  }
  check_refused(doubling, "aliases expand to over");
}

}  // namespace
}  // namespace linkcast
