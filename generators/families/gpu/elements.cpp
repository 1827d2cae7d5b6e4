// Maps and short windows on a GPU: each thread works out its items on its own.
//
// A launch takes one pass of window sums, over up to two axes, and writes either those to the planes
// or else the results. Threads whose items are neighbours along a sliding axis repeat their loads
// and terms, which the driver then shares.
#include "generators/families/gpu/operands.h"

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
        const Array results = run(0, is_live, [&](int pass) { return is_pass(pass); });
        if (job_.versions.size() == 1) {
            return;
        }
        const Array any = group_.own({Halide::Bool()}, 1);
        const Expr before = Workgroup::turn() != u32(0) && group_.read(any, u32(0))[0];
        group_.fill(any, {{word(items())}}, u32(0),
                    {before || group_.read(results, Workgroup::turn()).back()});
        const Expr doubts = finishes(0) && places_.exists(u32(0)) && group_.read(any, u32(0))[0];
        group_.only_if(doubts && !holds(device::kMends));
        group_.write({}, {operands_.raised_flag(always())});
        held_.clear();
        ordinary_results_ = results;
        const Expr mends = holds(device::kMends);
        const auto before_wide = static_cast<int>(ordinary.passes.size());
        run(1, select(mends, doubts, is_live),
            [&](int pass) { return mends || is_pass(before_wide + pass); });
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

    [[nodiscard]] Expr count_in(int version, const Expr &count) const {
        return version == 0 ? count : rolled(count);
    }

    // Entries have the sums, and then the sums along the second axis that are under way.
    Array add_windows(int version, const Nodes &sums) {
        const Taps taps = {Workgroup::turn(1), Workgroup::turn(0)};
        const Taps counts = {form(device::taps_field(0)), form(device::taps_field(1))};
        const Expr item = Workgroup::turn(2);
        Nodes roots;
        for (const Node *sum : sums) {
            roots.push_back(sum->in[0]);
        }
        const Exprs terms = job_.evaluate(roots, [&](const Node *node) {
            return leaf(job_.versions[version], node, item, taps);
        });
        const Array array =
            group_.own(std::vector(2 * sums.size(), job_.real()), device::kMaxItems);
        Exprs values = group_.read(array, item);
        const Expr zero = Halide::Internal::make_zero(job_.real());
        for (size_t n = 0; n < sums.size(); ++n) {
            Expr &inner = values[sums.size() + n];
            const Expr term =
                select(is_inside(0, item, taps) && is_inside(1, item, taps), terms[n], zero);
            inner = select(taps[1] == u32(0), term, inner + term);
            values[n] = select(taps[1] + 1 == counts[1],
                               select(taps[0] == u32(0), zero, values[n]) + inner, values[n]);
        }
        group_.fill(array,
                    {{count_in(version, counts[1]), count_in(version, counts[0]),
                      count_in(version, word(items()))}},
                    item, values);
        return array;
    }

    // Returns the encoded results, and after them whether they are in doubt.
    Array run(int number, const Expr &is_live, const std::function<Expr(int pass)> &is_due) {
        const Version &version = job_.versions[number];
        const Expr slots = count_in(number, word(items()) << piece_bits_);
        const Expr slot = Workgroup::turn();
        Array sums;
        int pass = -1;
        for (const Nodes &own : version.passes) {
            ++pass;
            if (own.empty()) {
                continue;
            }
            const Expr adds = is_live && is_due(pass) && holds(device::kSums);
            group_.only_if(adds);
            sums = add_windows(number, own);
            group_.only_if(adds && !holds(device::kFinishes));
            Stores stores;
            for (int n = 0; n < static_cast<int>(own.size()); ++n) {
                operands_.add_plane_stores(
                    stores, plane_address(form(device::kFirstPlane) + n, slot, centre()),
                    group_.read(sums, slot)[n], places_.exists(slot));
            }
            group_.write({{slots}}, stores);
        }
        const Expr is_last =
            is_map_ ? is_live : is_live && is_due(pass) && holds(device::kFinishes);
        group_.only_if(is_last);
        const Array results = group_.keep({{slots}}, encoded_results(version, sums, slot));
        // A guard on each store would have the driver move each load down to it.
        const Expr has_all = number == 0 ? places_.exists(word(items()) - 1) : !always();
        if (number == 0) {
            group_.only_if(is_last && has_all);
            write(version, results, slots, always());
        }
        group_.only_if(is_last && !has_all && (number != 0 || !holds(device::kItemsFit)));
        write(version, results, slots, places_.exists(item_of(slot)));
        group_.only_if(is_last);
        return results;
    }

    [[nodiscard]] Exprs encoded_results(const Version &version, const Array &sums,
                                        const Expr &slot) const {
        const Exprs values = job_.evaluate(version.roots(), [&](const Node *node) {
            if (const int held = place_in(held_, node); held >= 0) {
                return group_.read(held_values_, slot)[held];
            }
            const Expr value = leaf(version, node, slot, centre());
            if (is_operand(node) && node->index >= job_.first_output) {
                const Exprs words = group_.read(ordinary_results_, slot);
                const size_t n = node->index - job_.first_output;
                return select(holds(device::kMends),
                              operands_.element_in(node, {words[2 * n], words[(2 * n) + 1]}), value);
            }
            const int sum = place_in(version.passes.back(), node);
            return sum < 0 ? value
                           : select(holds(device::kSums), group_.read(sums, slot)[sum], value);
        });
        Exprs encoded;
        for (size_t n = 0; n < version.results.size(); ++n) {
            const Exprs words = operands_.encoded(version.results[n].operand, values[n]);
            encoded.insert(encoded.end(), words.begin(), words.end());
        }
        if (version.doubt != nullptr) {
            encoded.push_back(values.back());
        }
        return encoded;
    }

    void write(const Version &version, const Array &results, const Expr &slots, const Expr &wanted) {
        const Expr slot = Workgroup::turn();
        Stores stores;
        for (size_t n = 0; n < version.results.size(); ++n) {
            const int operand = version.results[n].operand;
            operands_.add_stores(stores, operand, places_.at(operand, item_of(slot)), piece_of(slot),
                                 wanted, [&](const Expr &later) {
                                     const Exprs all = group_.read(results, slot + later);
                                     return Exprs{all[2 * n], all[(2 * n) + 1]};
                                 });
        }
        group_.write({{slots}}, stores);
    }

    Workgroup &group_;
    const Job &job_;
    const Operands operands_;
    const bool is_map_;
    const Places places_;
    const Expr piece_bits_;
    Nodes held_;
    Array held_values_;
    Array ordinary_results_;  // The wide graph reads them as the outputs.
};

}  // namespace

void define_elements(Workgroup &group, const Job &job) { Elements(group, job).define(); }

}  // namespace sylvite::families::gpu
