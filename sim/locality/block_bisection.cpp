#include "sim/locality/block_bisection.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "sim/placement/cut_graph.hpp"

namespace linkcast::locality {
namespace {

using placement::Members;
using Halves = std::array<Members, 2>;

// Joining every two blocks of a line would grow with the square of their number. Each is joined to this many of the
// next in a random ring instead, which cuts alike on average.
constexpr std::size_t ring_neighbours = 2;
// Refining a cut stops after this many rounds, or after this many in a row without a gain.
constexpr int most_rounds = 30;
constexpr int most_idle_rounds = 4;

// Some of the blocks, numbered from 0, and for each line that they use, those that use it.
class Part {
 public:
  // `numbers` is scratch: `none` for each line, before and after.
  Part(const Footprints& footprints, const Members& blocks, std::vector<Index>& numbers) : size_(blocks.size()) {
    std::vector<Index> lines;
    for (Index member = 0; member < blocks.size(); ++member) {
      for (const Touch& touch : footprints.of(blocks[member])) {
        if (numbers[touch.line] == none) {
          numbers[touch.line] = static_cast<Index>(lines.size());
          lines.push_back(touch.line);
          users_.emplace_back();
        }
        users_[numbers[touch.line]].push_back(member);
      }
    }
    for (const Index line : lines) numbers[line] = none;
    lines_ = lines.size();
    std::erase_if(users_, [](const Members& users) { return users.size() == 1; });
  }

  std::size_t lines() const { return lines_; }
  bool shares_lines() const { return !users_.empty(); }

  // By member: whether it is in the second half.
  std::vector<bool> cut(std::size_t first_size) {
    std::minstd_rand random;
    placement::CutGraph graph(size_, 1, 1);
    for (Index member = 0; member < size_; ++member) graph.weigh(member, 0, 1);
    for (Members& ring : users_) {
      for (std::size_t at = 1; at < ring.size(); ++at) std::swap(ring[at], ring[random() % (at + 1)]);
      // A line that is cut is read once more, however many blocks use it. So each line's edges weigh 1 in all.
      const std::size_t reach = std::min(ring_neighbours, ring.size() - 1);
      for (std::size_t edge = 0; edge < reach * ring.size(); ++edge) {
        const std::size_t at = edge / reach;
        graph.join(ring[at], ring[(at + 1 + edge % reach) % ring.size()], 1 / static_cast<double>(reach * ring.size()));
      }
    }
    Members members(size_);
    std::iota(members.begin(), members.end(), 0);
    const Halves halves = graph.cut(members, static_cast<double>(first_size) / static_cast<double>(size_));
    std::vector<bool> sides(size_);
    for (const Index member : halves[1]) sides[member] = true;
    return refined(std::move(sides), std::move(members), first_size);
  }

 private:
  // METIS misses the sizes by a few percent, and stalls where many blocks share a line. So in each round the blocks
  // are ranked by what they would cost in each half, and the ranking is cut at the exact size. This follows Kabiljo et
  // al., Social Hash Partitioner, VLDB 2017.
  std::vector<bool> refined(std::vector<bool> sides, Members ranked, std::size_t first_size) const {
    std::vector<bool> best;
    std::size_t fewest_cut = none;
    for (int round = 0, idle = 0; round < most_rounds && idle < most_idle_rounds; ++round, ++idle) {
      const std::vector<float> leanings = leanings_of(sides);
      std::ranges::stable_sort(ranked, {}, [&](Index member) { return leanings[member]; });
      for (std::size_t rank = 0; rank < size_; ++rank) sides[ranked[rank]] = rank >= first_size;
      const std::size_t lines_cut = std::ranges::count_if(users_, [&](const Members& users) {
        return std::ranges::any_of(users, [&](Index user) { return sides[user] != sides[users.front()]; });
      });
      if (lines_cut < fewest_cut) std::tie(fewest_cut, best, idle) = std::tuple(lines_cut, sides, 0);
    }
    return best;
  }

  // By member: its cost in the first half, less that in the second. The blocks of a half share the cost of its line.
  std::vector<float> leanings_of(const std::vector<bool>& sides) const {
    std::vector<float> leanings(size_);
    for (const Members& users : users_) {
      const auto second = static_cast<float>(std::ranges::count_if(users, [&](Index user) { return sides[user]; }));
      const float first = static_cast<float>(users.size()) - second;
      for (const Index user : users) {
        leanings[user] += sides[user] ? 1 / (first + 1) - 1 / second : 1 / first - 1 / (second + 1);
      }
    }
    return leanings;
  }

  std::size_t size_;
  std::size_t lines_ = 0;
  std::vector<Members> users_;  // of each shared line
};

class BlockBisector {
 public:
  explicit BlockBisector(const Footprints& footprints)
      : footprints_(footprints), numbers_(footprints.lines, none), last_use_(footprints.lines) {}

  BlockOrder run() && {
    Members blocks(footprints_.blocks());
    std::iota(blocks.begin(), blocks.end(), 0);
    arrange(blocks);
    return std::move(order_);
  }

 private:
  void arrange(const Members& blocks) {
    Halves halves = halves_of(blocks);
    if (halves[1].empty()) return start(blocks);
    const bool may_swap = blocks.size() % footprints_.resident_blocks == 0;
    if (may_swap && warmth(halves[1]) > warmth(halves[0])) std::swap(halves[0], halves[1]);
    for (const Members& half : halves) arrange(half);
  }

  // Empty if the blocks' order does not matter. A wave is as many blocks as run at once. Only the grid's last may be
  // short, or the blocks of the next part would start out of step with each other.
  Halves halves_of(const Members& blocks) {
    const std::size_t waves = (blocks.size() + footprints_.resident_blocks - 1) / footprints_.resident_blocks;
    if (waves <= 1) return {};
    Part part(footprints_, blocks, numbers_);
    // The part before it needs room too, while its last blocks run.
    if (!part.shares_lines() || 2 * part.lines() <= footprints_.lines_in_partition()) return {};
    const std::vector<bool> sides = part.cut(waves / 2 * footprints_.resident_blocks);
    Halves halves;
    for (std::size_t member = 0; member < blocks.size(); ++member)
      halves[sides[member] ? 1 : 0].push_back(blocks[member]);
    return halves;
  }

  void start(const Members& blocks) {
    for (const Index block : blocks) {
      order_.push_back(block);
      for (const Touch& touch : footprints_.of(block)) last_use_[touch.line] = static_cast<Index>(order_.size());
    }
  }

  // How much these blocks share with the last wave that started.
  std::size_t warmth(const Members& blocks) const {
    std::size_t shared = 0;
    for (const Index block : blocks) {
      shared += std::ranges::count_if(footprints_.of(block), [&](const Touch& touch) {
        return last_use_[touch.line] != 0 && order_.size() - last_use_[touch.line] < footprints_.resident_blocks;
      });
    }
    return shared;
  }

  const Footprints& footprints_;
  BlockOrder order_;
  std::vector<Index> numbers_;
  std::vector<Index> last_use_;  // by line: how many blocks had started then
};

}  // namespace

BlockOrder order_by_bisection(const Footprints& footprints) { return BlockBisector(footprints).run(); }

}  // namespace linkcast::locality
