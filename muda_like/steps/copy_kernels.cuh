// The two bodies that copy a `Walk`.
//
// Word by word suits a walk whose sides are both fastest along the same axis. If they are not, as
// in a transpose, one side would get a memory transaction for each word. A block then takes a tile
// of the two axes: it reads that along the source's axis into shared memory, and writes it along
// the target's.
#pragma once
#include "muda_like/loop/walk.cuh"
#include "muda_like/steps/parallel_for.cuh"

namespace muda_like::detail {

/// Copies the words of a walk from `first` up to `past` in the calling thread.
MUDA_LIKE_DETAIL_ON_DEMAND
void copy_on_host(const Walk& walk, std::int64_t first, std::int64_t past) {
  with_word(walk.word_bytes(), [&]<class Word>(Word) {
    walk.for_each_run(first, past, [](Walk::Ends at, std::int64_t /*skipped*/, std::int64_t n) {
      const auto copy = [&](std::size_t bytes) {
        std::memcpy(at.of[Walk::target], at.of[Walk::source], bytes);
      };
      // A constant size becomes one instruction.
      n == 1 ? copy(sizeof(Word)) : copy(static_cast<std::size_t>(n) * sizeof(Word));
    });
  });
}

/// The body that copies one word.
struct CopyWord : LoopsOnHost {
  __device__ void operator()(std::int64_t word) const {
    const Walk::Ends at = walk.locate(word);
    with_word(walk.word_bytes(), [&]<class Word>(Word) {
      *reinterpret_cast<Word*>(at.of[Walk::target]) =
          *reinterpret_cast<const Word*>(at.of[Walk::source]);
    });
  }

  void require_gpu_memory(const Where& site) const {
    detail::require_for_gpu(site, names[0], names[1]);
  }

  MUDA_LIKE_DETAIL_ON_DEMAND
  void run_on_host(std::int64_t words, const Workers& workers) const {
    if (walk.words() == 0) return;
    for (const Walk::Side side : {Walk::source, Walk::target})
      require_host_memory(walk.first().of[side], names[side]);
    workers.for_runs(
        words, Sharing::fixed, light_piece,
        [&](std::int64_t first, std::int64_t past) { copy_on_host(walk, first, past); });
  }

  Walk walk;
  ViewName names[2];
};

/// The body of a team that copies one tile.
class CopyTile {
 public:
  static constexpr int threads = 256;

  /// `walk` must be in the order of its target.
  explicit CopyTile(const Walk& walk)
      : others_{walk.first(), walk.word_bytes(), 1},
        run_{static_cast<int>(min_of(walk.axis(0).size, threads))} {
    if (walk.rank() < 3 || walk.run_bytes() >= longest_run) return;
    int across = 1;  // It becomes the axis along which the source is fastest.
    for (int number = 2; number < walk.rank(); ++number) {
      const std::int64_t stride = walk.axis(number).strides[Walk::source];
      if (stride != 0 && stride < walk.axis(across).strides[Walk::source]) across = number;
    }
    if (across == 1) return;
    for (int number = 2; number < walk.rank(); ++number) {
      if (number != across) others_.add(walk.axis(number));
    }
    axes_[Walk::source] = walk.axis(across);
    axes_[Walk::target] = walk.axis(1);
    // A tile is square, unless one axis is so short that the other can have its room.
    const std::int64_t runs = tile_bytes / walk.run_bytes();
    std::int64_t square = 1;
    while (4 * square * square <= runs) square *= 2;
    for (const Walk::Side side : {Walk::source, Walk::target}) {
      const std::int64_t room = runs / min_of(axes_[Walk::other(side)].size, square);
      sides_[side] = static_cast<int>(min_of(min_of(room, room < 2 * square ? square : threads),
                                             min_of(axes_[side].size, threads / run_)));
      tiles_[side] = static_cast<unsigned>(ceil_div(axes_[side].size, sides_[side]));
    }
  }

  /// Returns true if tiles are faster than words, which needs work for most of a block.
  [[nodiscard]] bool pays() const { return sides_[0] * sides_[1] * run_ >= threads / 2; }
  [[nodiscard]] std::int64_t tiles() const { return others_.words() * tiles_[0] * tiles_[1]; }
  [[nodiscard]] __host__ __device__ int shared_bytes() const {
    return sides_[Walk::target] * pitch() * others_.word_bytes();
  }

  __device__ void operator()(auto& team, int tile) const {
    const unsigned row = tile / tiles_[0];
    const std::int64_t corner[] = {std::int64_t{tile % tiles_[0]} * sides_[0],
                                   std::int64_t{row % tiles_[1]} * sides_[1]};
    const Walk::Ends first = others_.locate(row / tiles_[1]);
    with_word(others_.word_bytes(), [&]<class Word>(Word) {
      Word* const staged = team.template shared<Word>(shared_bytes() / sizeof(Word)).data();
      move<Walk::source>(first, corner, staged);
      team.sync();
      move<Walk::target>(first, corner, staged);
    });
  }

 private:
  /// A run of two memory sectors is as efficient as a tile. A tile of this size lets a
  /// multiprocessor of an H100 hold all the blocks that it has threads for.
  static constexpr int longest_run = 64;
  static constexpr int tile_bytes = 16 * 1024;

  /// Returns the words between the tile's rows in shared memory. An odd number avoids bank
  /// conflicts.
  [[nodiscard]] __host__ __device__ int pitch() const { return run_ * sides_[Walk::source] | 1; }

  /// Moves the tile between one side and shared memory. Neighbouring threads take neighbouring
  /// words of that side, and each goes along the other axis, four words at a time.
  template <Walk::Side side, class Word>
  __device__ __forceinline__ void move(const Walk::Ends& first, const std::int64_t (&corner)[2],
                                       Word* staged) const {
    constexpr int other = 1 - side;
    const unsigned line_words = run_ * sides_[side];
    const int lines_at_once = static_cast<int>(threads / line_words);
    const int along = static_cast<int>(threadIdx.x % line_words / run_);
    const int word = static_cast<int>(threadIdx.x % line_words % run_);
    int line = static_cast<int>(threadIdx.x / line_words);
    if (line >= lines_at_once || corner[side] + along >= axes_[side].size) return;
    const auto lines = static_cast<int>(min_of(sides_[other], axes_[other].size - corner[other]));
    char* const start = first.of[side] + (corner[side] + along) * axes_[side].strides[side] +
                        corner[other] * axes_[other].strides[side];
    const auto in_memory = [&](int at) -> Word& {
      return reinterpret_cast<Word*>(start + at * axes_[other].strides[side])[word];
    };
    const auto in_tile = [&](int at) -> Word& {
      return staged[side == Walk::source ? at * pitch() + along * run_ + word
                                         : along * pitch() + at * run_ + word];
    };
#pragma unroll 1
    for (; line < lines; line += 4 * lines_at_once) {
      Word held[4]{};
#pragma unroll
      for (int k = 0, at = line; k < 4; ++k, at += lines_at_once) {
        if (at < lines) held[k] = side == Walk::source ? in_memory(at) : in_tile(at);
      }
#pragma unroll
      for (int k = 0, at = line; k < 4; ++k, at += lines_at_once) {
        if (at < lines) (side == Walk::source ? in_tile(at) : in_memory(at)) = held[k];
      }
    }
  }

  Walk others_;  // It has one word for each plane of tiles.
  int run_;
  Walk::Axis axes_[2]{};  // They are the fastest axis of each side.
  int sides_[2]{};
  unsigned tiles_[2]{};
};

/// Copies a walk that kernels can reach on both sides.
MUDA_LIKE_DETAIL_ON_DEMAND
void copy_by_kernel(const Walk& walk, StreamView stream, const StepLabel& label) {
  if (const CopyTile tile{walk}; tile.pays()) {
    const auto all = teams<CopyTile::threads>(tile.tiles(), tile.shared_bytes());
    return with_label(ParallelFor{all, tile}, label)(stream);
  }
  with_label(ParallelFor{walk.words(), CopyWord{{}, walk, {}}}, label)(stream);
}

}  // namespace muda_like::detail
