#include "coo/coalesce.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "coo/exact_sum.h"
#include "coo/sort.h"
#include "coo/team.h"
#include "core/dtype.h"

namespace sylvite::internal::coo {
namespace {

// Integers are summed as unsigned ones, which wrap, and a complex number is two floats.
template <class Stored, class Sum = Stored> struct Native {
    static constexpr size_t kBytes = sizeof(Stored);

    static Sum load(const std::byte *from) {
        Stored element;
        std::memcpy(&element, from, kBytes);
        return element;
    }
    static void store(Sum sum, std::byte *to) {
        const auto element = static_cast<Stored>(sum);
        std::memcpy(to, &element, kBytes);
    }
};

template <sylvite_dtype Dtype> struct Half {
    static constexpr size_t kBytes = 2;

    static double load(const std::byte *from) { return load_float(from, Dtype); }
    static void store(double sum, std::byte *to) { store_float(sum, to, Dtype); }
};

// The sort leaves equal entries in an order that depends on the thread count, so the result must
// not depend on the order: it is the exact sum, rounded to a double. A plain sum gives that unless
// an addition before the last one rounds.
template <class Element> double sum_floats(const Plane &terms, size_t count, ExactSum &exact) {
    double sum = Element::load(terms.at(0));
    size_t added = 1;
    for (; added + 1 < count; ++added) {
        const double term = Element::load(terms.at(added));
        const double next = sum + term;
        // Taking the larger operand away is exact, so one of the two shows any rounding.
        if (next - sum != term || next - term != sum) {
            break;
        }
        sum = next;
    }
    if (added + 1 == count) {
        return sum + Element::load(terms.at(added));
    }
    exact.add(sum);
    for (; added < count; ++added) {
        exact.add(Element::load(terms.at(added)));
    }
    return exact.take();
}

// Sums a run of two entries or more into its first.
template <class Element> void sum_run(const Plane &plane, Range run, ExactSum &exact) {
    for (size_t offset = 0; offset < plane.width; offset += Element::kBytes) {
        const Plane terms{plane.at(run.begin) + offset, plane.stride, Element::kBytes};
        if constexpr (std::is_floating_point_v<decltype(Element::load(nullptr))>) {
            Element::store(sum_floats<Element>(terms, run.count, exact), terms.base);
        } else {
            auto sum = Element::load(terms.base);
            for (size_t i = 1; i < run.count; ++i) {
                sum += Element::load(terms.at(i));
            }
            Element::store(sum, terms.base);
        }
    }
}

using SumRun = void (*)(const Plane &, Range, ExactSum &);

SumRun sum_run_for(sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_I8:
    case SYLVITE_U8: return sum_run<Native<uint8_t>>;
    case SYLVITE_I16:
    case SYLVITE_U16: return sum_run<Native<uint16_t>>;
    case SYLVITE_I32:
    case SYLVITE_U32: return sum_run<Native<uint32_t>>;
    case SYLVITE_I64:
    case SYLVITE_U64: return sum_run<Native<uint64_t>>;
    case SYLVITE_F16: return sum_run<Half<SYLVITE_F16>>;
    case SYLVITE_BF16: return sum_run<Half<SYLVITE_BF16>>;
    case SYLVITE_F32:
    case SYLVITE_C64: return sum_run<Native<float, double>>;
    default: return sum_run<Native<double>>;
    }
}

// The end of the run that holds `entry`, searching no further than `limit`.
size_t end_of_run(const Modes &modes, size_t entry, size_t limit) {
    const auto in_run = [&](size_t other) { return compare(modes, entry, other) == 0; };
    size_t reach = 1;
    while (reach < limit - entry && in_run(entry + reach)) {
        reach *= 2;
    }
    return end_of_prefix({entry, std::min(reach, limit - entry)}, in_run);
}

// Merges a range of whole runs towards its own front, and returns how many entries remain.
size_t merge_range(const Entries &entries, SumRun sum, Range range) {
    constexpr size_t kWindow = 1024;
    std::array<uint32_t, kWindow> starts;
    ExactSum exact;
    size_t kept = range.begin;
    for (size_t at = range.begin; at < range.end();) {
        const Range window{at, std::min(kWindow, range.end() - at)};
        const size_t runs = find_run_starts(entries.modes, window, starts.data());
        const size_t end = end_of_run(entries.modes, window.end() - 1, range.end());
        if (runs < end - at) {
            for (size_t r = 0; r < runs; ++r) {
                const size_t first = at + starts[r];
                const size_t count = (r + 1 < runs ? at + starts[r + 1] : end) - first;
                if (count == 1) {
                    continue;
                }
                for (size_t p = entries.index_planes; p < entries.table.size(); ++p) {
                    sum(entries.table[p], {first, count}, exact);
                }
            }
            for (const Plane &plane : entries.table) {
                gather(plane.from(kept), plane.from(at), starts.data(), runs);
            }
        } else if (kept != at) {
            copy_entries(entries.table, kept, entries.table, window);
        }
        kept += runs;
        at = end;
    }
    return kept - range.begin;
}

}  // namespace

size_t merge_duplicates(const Entries &entries, sylvite_dtype dtype, Call &call) {
    if (entries.count == 0) {
        return 0;
    }
    const Team team(call, threads_for_scan(entries.count, call));
    std::vector<Range> parts(team.size());
    size_t begin = 0;
    for (size_t member = 0; member < team.size(); ++member) {
        const size_t last = team.share({0, entries.count}, member).end() - 1;
        const size_t end = end_of_run(entries.modes, last, entries.count);
        parts[member] = {begin, end - begin};
        begin = end;
    }
    team.run([&](size_t member) {
        parts[member].count = merge_range(entries, sum_run_for(dtype), parts[member]);
    });
    size_t kept = 0;
    for (const Range &part : parts) {
        if (kept != part.begin) {
            copy_entries(entries.table, kept, entries.table, part);
        }
        kept += part.count;
    }
    return kept;
}

}  // namespace sylvite::internal::coo
