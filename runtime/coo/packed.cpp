#include "coo/packed.h"

#include <algorithm>
#include <atomic>
#include <new>
#include <numeric>
#include <vector>

#include "core/huge_pages.h"

namespace sylvite::internal::coo {
namespace {

constexpr int kWordBits = 64;

std::byte *allocate(std::optional<Workspace> &memory, size_t count, size_t bytes_each) {
    if (count > PTRDIFF_MAX / 2 / std::max<size_t>(bytes_each, 1)) {
        throw std::bad_alloc();
    }
    memory.emplace(std::max<size_t>(count * bytes_each, 1));
    prefer_huge_pages(memory->bytes(), memory->size());
    return memory->bytes();
}

// to[i] = (words[i] >> shift & mask) + least, for integers of any width.
void write_fields(Plane to, const uint64_t *__restrict words, size_t count, int shift,
                  uint64_t mask, uint64_t least) {
    with_integer(to.width, [=](auto type) {
        const auto write = [=](ptrdiff_t stride) {
            for (size_t i = 0; i < count; ++i) {
                store(static_cast<decltype(type)>((words[i] >> shift & mask) + least),
                      to.base + static_cast<ptrdiff_t>(i) * stride);
            }
        };
        if (to.is_dense()) {
            prefetch_bytes(to.address(kBatch), count * sizeof type);
            write(sizeof type);
        } else {
            write(to.stride);
        }
    });
}

void write_words(const Plane &to, const uint64_t *words, size_t count) {
    write_fields(to, words, count, 0, ~uint64_t{0}, 0);
}

}  // namespace

ModeBounds find_bounds(const Modes &modes, size_t count, Call &call) {
    const Team team = Team::for_scan(call, count);
    std::vector<ModeBounds> found(team.size());
    team.run_in_steps({0, count}, kScanChunk, [&](Range step, size_t member) {
        for (size_t at = step.begin; at < step.end(); at += kBatch) {
            for (size_t m = 0; m < modes.count; ++m) {
                extend_bounds(modes.columns[m], step.part(at, kBatch), modes.isa, found[member][m]);
            }
        }
    });
    ModeBounds bounds;
    for (const ModeBounds &part : found) {
        for (size_t m = 0; m < modes.count; ++m) {
            bounds[m] = {std::min(bounds[m].least, part[m].least),
                         std::max(bounds[m].greatest, part[m].greatest)};
        }
    }
    return bounds;
}

KeyLayout::KeyLayout(const Modes &modes, const ModeBounds &bounds) {
    // From the last mode up, so a word's fields fill its low bits.
    int used_bits = 0;
    for (size_t m = modes.count; m-- > 0;) {
        const uint64_t span = distance(bounds[m].least, bounds[m].greatest);
        const int bits = bit_width(span);
        if (used_bits + bits > kWordBits) {
            ++words;
            used_bits = 0;
        }
        const int shift = bits == 0 ? 0 : used_bits;
        const uint64_t mask = bits == 0 ? 0 : ~uint64_t{0} >> (kWordBits - bits);
        fields[m] = {words, shift, mask, {bounds[m].least, span, uint64_t{1} << shift, 0}};
        used_bits += bits;
    }
    for (size_t m = 0; m < modes.count; ++m) {
        fields[m].word = words - fields[m].word;
    }
    word_bytes = words == 1 && used_bits <= 32 ? 4 : 8;
}

PackedEntries::PackedEntries(const Modes &modes, size_t count, const KeyLayout &layout)
    : modes_(modes), fields_(layout.fields), entries_{{}, Modes(modes.isa), count} {
    const size_t words = layout.words;
    const size_t width = layout.word_bytes;
    const auto stride = static_cast<ptrdiff_t>(words * width);
    std::byte *const memory = allocate(word_memory_, count, words * width);
    entries_.table.push_back({memory, stride, words * width});
    for (size_t word = 0; word < words; ++word) {
        entries_.modes.append(unsigned_mode({memory + word * width, stride, width}));
    }
}

Mode PackedEntries::carry_positions(const Plane *room) {
    const size_t width = uint64_t{entries_.count} <= UINT32_MAX ? 4 : 8;
    entries_.table.push_back(room != nullptr
                                 ? *room
                                 : Plane{allocate(carried_memory_, entries_.count, width),
                                         static_cast<ptrdiff_t>(width), width});
    carries_positions_ = true;
    return unsigned_mode(entries_.table.back());
}

Table PackedEntries::carry(const Table &values) {
    values_ = values;
    Table carried = dense_table(values, entries_.count,
                                allocate(carried_memory_, entries_.count, entry_bytes(values)));
    entries_.table.insert(entries_.table.end(), carried.begin(), carried.end());
    return carried;
}

bool PackedEntries::pack_batch(Range batch) const {
    alignas(64) std::array<uint64_t, kBatch> words;
    bool any_outside = false;
    for (size_t word = 0, m = 0; word < entries_.modes.count; ++word) {
        words.fill(0);
        for (; m < modes_.count && fields_[m].word == word; ++m) {
            any_outside |=
                add_digit(modes_.columns[m], batch, fields_[m].digit, modes_.isa, words.data());
        }
        write_words(entries_.modes.columns[word].from(batch.begin), words.data(), batch.count);
    }
    if (carries_positions_) {
        std::iota(words.begin(), words.end(), batch.begin);
        write_words(entries_.table[1].from(batch.begin), words.data(), batch.count);
    }
    for (size_t p = 0; p < values_.size(); ++p) {
        copy(entries_.table[1 + p].from(batch.begin), values_[p].from(batch.begin), batch.count);
    }
    return !any_outside;
}

bool PackedEntries::pack(Call &call) {
    std::atomic<bool> inside{true};
    Team::for_scan(call, entries_.count)
        .run_in_steps({0, entries_.count}, kScanChunk, [&](Range step, size_t /*member*/) {
            for (size_t at = step.begin; at < step.end() && inside; at += kBatch) {
                if (!pack_batch(step.part(at, kBatch))) {
                    inside = false;
                }
            }
        });
    return inside;
}

void PackedEntries::sort(Call &call, bool stable) const {
    SortSettings settings{choose_key_sort(call), stable, {}};
    // Beside the copy itself, workspaces are a small matter, and larger ones save a partition.
    settings.tuning.workspace_percent = 20;
    coo::sort(entries_, call, settings);
}

void PackedEntries::unpack(size_t m, const RunBatch &batch, const Plane &to) const {
    const Field &field = fields_[m];
    const Plane from = entries_.modes.columns[field.word].from(batch.entries.begin);
    const uint64_t least = distance(modes_.columns[m].zero, field.digit.least);
    if (!batch.has_duplicates() && from.stride == sizeof(uint64_t)) {
        write_fields(to, reinterpret_cast<const uint64_t *>(from.base), batch.numbers.count,
                     field.shift, field.mask, least);
        return;
    }
    std::array<uint64_t, kBatch> words;
    for (size_t r = 0; r < batch.numbers.count; ++r) {
        const std::byte *const word = from.at(batch.starts[r]);
        words[r] = from.width == 8 ? load<uint64_t>(word) : load<uint32_t>(word);
    }
    write_fields(to, words.data(), batch.numbers.count, field.shift, field.mask, least);
}

uint64_t PackedEntries::unpack(size_t m, size_t entry) const {
    const Field &field = fields_[m];
    return (index_at(entries_.modes.columns[field.word], entry) >> field.shift & field.mask) +
           distance(modes_.columns[m].zero, field.digit.least);
}

}  // namespace sylvite::internal::coo
