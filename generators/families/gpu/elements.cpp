// Maps and short windows on a GPU: each thread works out its items on its own.
//
// A launch takes one pass of window sums, over up to two axes, and writes either those to the
// planes or else the results. Threads whose items are neighbours along a sliding axis repeat their
// loads and terms, which the driver then shares.
#include <numeric>

#include "generators/families/gpu/operands.h"
#include "generators/math/elementary.h"

namespace sylvite::families::gpu {
namespace {

using Array = Workgroup::Array;
using Taps = std::array<Expr, 2>;

class Elements {
public:
    Elements(Workgroup &group, const Job &job)
        : group_(group), job_(job), operands_(job), is_map_(job.family == SYLVITEK_MAP),
          places_(group, word(group.group) * Workgroup::size() + group.thread(), tracks()),
          piece_bits_(is_map_ ? form(device::kPieceBits) : u32(0)) {}

    void define() {
        const Expr is_live = !holds(device::kNeedsFlag) || operands_.flag();
        const Version &ordinary = job_.versions[0];
        if (!is_map_ && !job_.is_strided) {
            group_.only_if(finishes(0));
            hold_centres(ordinary);
        }
        const Array results = run_ordinary(is_live);
        if (job_.versions.size() == 1) {
            return;
        }
        // For each output, bit i if item i is in doubt.
        const Array masks = group_.own(std::vector(ordinary.results.size(), Halide::UInt(32)), 1);
        const Expr item = Workgroup::turn();
        Exprs bits = group_.read(masks, u32(0));
        for (size_t n = 0; n < bits.size(); ++n) {
            const Expr is_nan = group_.read(results, item)[(2 * bits.size()) + n];
            bits[n] = select(item == u32(0), u32(0), bits[n]) |
                      select(is_nan, power_of_two(item), u32(0));
        }
        group_.fill(masks, {{word(items())}}, u32(0), bits);
        bits = group_.read(masks, u32(0));
        const Expr any = std::accumulate(bits.begin(), bits.end(), u32(0), std::bit_or<Expr>());
        const Expr doubts = finishes(0) && places_.exists(u32(0)) && any != u32(0);
        const Expr mends = holds(device::kMends);
        group_.only_if(doubts && !mends);
        group_.write({}, {operands_.raised_flag(always())});
        for (size_t pass = 0; pass < job_.versions[1].passes.size(); ++pass) {
            group_.only_if(
                select(mends, doubts,
                       is_live && is_pass(static_cast<int>(ordinary.passes.size() + pass))));
            run_wide(pass, bits);
        }
    }

private:
    [[nodiscard]] std::vector<int> tracks() const {
        std::vector<int> all = job_.tracks();
        if (!is_map_) {
            all.insert(all.end(), {device::kPosition, device::kSecondPosition});
        }
        return all;
    }

    [[nodiscard]] Expr is_pass(int pass) const {
        return is_map_ ? always() : form(device::kPass) == u32(pass);
    }
    [[nodiscard]] Expr finishes(int version) const {
        const auto last = static_cast<int>(job_.versions[version].passes.size() - 1);
        return is_map_ ? always() : holds(device::kFinishes) && is_pass(last);
    }

    [[nodiscard]] Expr item_of(const Expr &slot) const { return slot >> piece_bits_; }
    [[nodiscard]] Expr piece_of(const Expr &slot) const {
        return is_map_ ? low_bits(slot, piece_bits_) : Expr();
    }
    static Taps centre() { return {form(device::centre_field(0)), form(device::centre_field(1))}; }

    // A position before the axis wraps to a large number.
    [[nodiscard]] Expr position(int axis, const Expr &item, const Taps &taps) const {
        return places_.at(device::kPosition + axis, item, holds(device::clips_field(axis))) +
               taps[axis];
    }
    [[nodiscard]] Expr is_inside(int axis, const Expr &item, const Taps &taps) const {
        const Expr extent =
            axis == 0 ? argument(&Arguments::axis_extent) : argument(&Arguments::second_extent);
        return !holds(device::clips_field(axis)) || position(axis, item, taps) < extent;
    }

    // Outside an axis, that of its first element.
    [[nodiscard]] Expr address(int track, const Expr &item, const Taps &taps) const {
        Expr sum = places_.at(track, item);
        for (int axis = 0; axis < 2 && !is_map_; ++axis) {
            sum += select(is_inside(axis, item, taps), position(axis, item, taps), u32(0)) *
                   (axis == 0 ? axis_stride(track) : second_stride(track));
        }
        return sum;
    }

    [[nodiscard]] Expr plane_address(const Expr &plane, const Expr &item, const Taps &taps) const {
        return address(device::kPlanes, item, taps) + plane * argument(&Arguments::plane_pitch);
    }

    [[nodiscard]] Expr leaf(const Version &version, const Node *node, const Expr &slot,
                            const Taps &taps) const {
        const Expr item = item_of(slot);
        if (is_operand(node)) {
            return operands_.element(node, address(job_.operand_of(node), item, taps),
                                     piece_of(slot));
        }
        if (node->op == Op::kIndex) {
            const Expr stride = argument(&Arguments::piece_stride, device::kIndex);
            return Operands::index_word(node->index,
                                        places_.at(device::kIndex, item) + piece_of(slot) * stride);
        }
        return node->op != Op::kWindowSum
                   ? Expr()
                   : operands_.from_plane(job_.real(),
                                          plane_address(u32(version.number_of(node)), item, taps));
    }

    // Loading these first puts a load for every item in flight. Their neighbours hit the cache.
    void hold_centres(const Version &version) {
        const auto is_sum = [](const Node *node) { return node->op == Op::kWindowSum; };
        Exprs values;
        for (const Node *node : in_order(version.roots(), is_sum)) {
            if (is_operand(node)) {
                held_.push_back(node);
                values.push_back(leaf(version, node, Workgroup::turn(), centre()));
            }
        }
        held_values_ = group_.keep({{word(items())}}, values);
    }

    static Taps tap() { return {Workgroup::turn(1), Workgroup::turn(0)}; }
    static Taps tap_counts() { return {form(device::taps_field(0)), form(device::taps_field(1))}; }

    // One turn over the taps of item Workgroup::turn(2). `values` has the sums, and then the sums
    // along the second axis that are under way.
    [[nodiscard]] Exprs with_tap(const Version &version, const Nodes &sums, Exprs values) const {
        const Taps taps = tap();
        const Expr item = Workgroup::turn(2);
        Nodes roots;
        for (const Node *sum : sums) {
            roots.push_back(sum->in[0]);
        }
        const Exprs terms =
            job_.evaluate(roots, [&](const Node *node) { return leaf(version, node, item, taps); });
        const Expr zero = Halide::Internal::make_zero(job_.real());
        for (size_t n = 0; n < sums.size(); ++n) {
            Expr &inner = values[sums.size() + n];
            const Expr term =
                select(is_inside(0, item, taps) && is_inside(1, item, taps), terms[n], zero);
            inner = select(taps[1] == u32(0), term, inner + term);
            values[n] = select(taps[1] + 1 == tap_counts()[1],
                               select(taps[0] == u32(0), zero, values[n]) + inner, values[n]);
        }
        return values;
    }

    void add_plane_stores(Stores &stores, const Exprs &sums, size_t count, const Expr &item,
                          const Expr &wanted) const {
        for (int n = 0; n < static_cast<int>(count); ++n) {
            operands_.add_plane_stores(stores,
                                       plane_address(form(device::kFirstPlane) + n, item, centre()),
                                       sums[n], wanted);
        }
    }

    // `sums` are those of the last pass, if this launch took them.
    [[nodiscard]] Exprs results_of(const Version &version, const Exprs &sums, const Expr &slot,
                                   const std::function<Expr(const Node *)> &known) const {
        Nodes roots;
        for (const Result &result : version.results) {
            roots.push_back(result.node);
        }
        return job_.evaluate(roots, [&](const Node *node) {
            if (Expr value = known(node); value.defined()) {
                return value;
            }
            const Expr value = leaf(version, node, slot, centre());
            const int sum = place_in(version.passes.back(), node);
            return sum < 0 ? value : select(holds(device::kSums), sums[sum], value);
        });
    }

    // Returns the encoded results, and after them whether each is a NaN.
    Array run_ordinary(const Expr &is_live) {
        const Version &version = job_.versions[0];
        const Expr slots = word(items()) << piece_bits_;
        const Expr slot = Workgroup::turn();
        Exprs sums;
        int pass = -1;
        for (const Nodes &own : version.passes) {
            ++pass;
            if (own.empty()) {
                continue;
            }
            const Expr adds = is_live && is_pass(pass) && holds(device::kSums);
            group_.only_if(adds);
            const Array array =
                group_.own(std::vector(2 * own.size(), job_.real()), device::kMaxItems);
            const Expr item = Workgroup::turn(2);
            group_.fill(array, {{tap_counts()[1], tap_counts()[0], word(items())}}, item,
                        with_tap(version, own, group_.read(array, item)));
            sums = group_.read(array, slot);
            group_.only_if(adds && !holds(device::kFinishes));
            Stores stores;
            add_plane_stores(stores, sums, own.size(), slot, places_.exists(slot));
            group_.write({{slots}}, stores);
        }
        const Expr is_last = is_live && finishes(0);
        group_.only_if(is_last);
        const Exprs values = results_of(version, sums, slot, [&](const Node *node) {
            const int held = place_in(held_, node);
            return held >= 0 ? group_.read(held_values_, slot)[held] : Expr();
        });
        Exprs kept;
        for (size_t n = 0; n < values.size(); ++n) {
            const Exprs words = operands_.encoded(version.results[n].operand, values[n]);
            kept.insert(kept.end(), words.begin(), words.end());
        }
        for (size_t n = 0; n < values.size() && version.doubt != nullptr; ++n) {
            kept.push_back(algorithms::Elementary(target(), job_.real()).is_nan(values[n]));
        }
        const Array results = group_.keep({{slots}}, kept);
        // A guard on each store would have the driver move each load down to it.
        const Expr has_all = places_.exists(word(items()) - 1);
        group_.only_if(is_last && has_all);
        write(results, slots, always());
        group_.only_if(is_last && !has_all && !holds(device::kItemsFit));
        write(results, slots, places_.exists(item_of(slot)));
        group_.only_if(is_last);
        return results;
    }

    void write(const Array &results, const Expr &slots, const Expr &wanted) {
        const std::vector<Result> &outputs = job_.versions[0].results;
        const Expr slot = Workgroup::turn();
        const Exprs words = group_.read(results, slot);
        const Array array = group_.own(std::vector(outputs.size(), Halide::UInt(32)), 1);
        Exprs units = group_.read(array, u32(0));
        Stores stores;
        for (size_t n = 0; n < outputs.size(); ++n) {
            const int operand = outputs[n].operand;
            operands_.add_stores(stores, operand, places_.at(operand, item_of(slot)),
                                 piece_of(slot), wanted, {words[2 * n], words[(2 * n) + 1]},
                                 units[n]);
        }
        group_.fill(array, {{slots}}, u32(0), units, stores);
    }

    // One rolled loop, which writes at an item's last tap. A thread that mends its own results has
    // `masks` of them; otherwise the graph reads the outputs to find the NaNs.
    void run_wide(size_t pass, const Exprs &masks) {
        const Version &version = job_.versions[1];
        const Nodes &own = version.passes[pass];
        const Expr mends = holds(device::kMends);
        const Expr item = Workgroup::turn(2);
        const Array array = group_.own(std::vector(2 * own.size(), job_.real()), 1);
        const Exprs sums = with_tap(version, own, group_.read(array, u32(0)));
        const Expr is_due = tap()[0] + 1 == tap_counts()[0] && tap()[1] + 1 == tap_counts()[1] &&
                            places_.exists(item);
        Stores stores;
        add_plane_stores(stores, sums, own.size(), item, is_due && !holds(device::kFinishes));
        if (pass + 1 == version.passes.size()) {
            const Exprs values = results_of(version, sums, item, [&](const Node *node) {
                const bool is_output = is_operand(node) && node->index >= job_.first_output;
                return is_output
                           ? select(mends, algorithms::Elementary(target(), job_.real()).real(NAN),
                                    leaf(version, node, item, centre()))
                           : Expr();
            });
            for (size_t n = 0; n < values.size(); ++n) {
                const int operand = version.results[n].operand;
                const Expr is_wanted =
                    holds(device::kFinishes) && (!mends || ((masks[n] >> item) & 1) != u32(0));
                operands_.add_stores(stores, operand, places_.at(operand, item),
                                     is_due && is_wanted, values[n]);
            }
        }
        group_.fill(array,
                    {{rolled(tap_counts()[1]), rolled(tap_counts()[0]), rolled(word(items()))}},
                    u32(0), sums, stores);
    }

    Workgroup &group_;
    const Job &job_;
    const Operands operands_;
    const bool is_map_;
    const Places places_;
    const Expr piece_bits_;
    Nodes held_;
    Array held_values_;
};

}  // namespace

void define_elements(Workgroup &group, const Job &job) { Elements(group, job).define(); }

}  // namespace sylvite::families::gpu
