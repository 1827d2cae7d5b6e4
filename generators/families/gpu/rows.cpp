// Rows on a GPU. A workgroup holds a tile of them in its registers while it takes every pass of
// sums, so they make one trip through memory. If any row of the tile is in doubt it writes nothing,
// takes the wide graph's passes, and then writes each row from the graph that is right for it.
//
// A row that is too long is split: a team takes one part, and a launch one pass, whose sums it
// leaves in the planes to be joined. The planes of a row are the values that it leaves, and then
// for each part and each sum two places, for the sum and what it lost. Totals come back in the
// first part's.
#include "generators/families/gpu/team.h"

namespace sylvite::families::gpu {
namespace {

using Array = Workgroup::Array;

// What is known of each row in one version of the graph.
struct RowValues {
    std::map<const Node *, Expr> in_leader;
    std::map<const Node *, std::pair<Array, size_t>> shared;
};

class Rows {
public:
    Rows(Workgroup &group, const Job &job)
        : group_(group), job_(job), operands_(job), tile_(group.thread()),
          members_(group, first_team() + tile_.team, tracks()),
          leaders_(group, first_team() + low_bits(led(), tile_.teams_bits), tracks()),
          values_(job.versions.size()) {
        for (const Version &version : job.versions) {
            pass_count_ += static_cast<int>(version.passes.size());
            sum_count_ += version.sum_count();
            shared_count_ += static_cast<int>(job.shared_values(version).size());
        }
    }

    void define() {
        const Expr is_live = !holds(device::kNeedsFlag) || operands_.flag();
        const Expr is_ordinary = is_live && !is_forced_;
        const Expr finishes = has_passed(pass_count_);
        const Expr knows_doubt = has_passed(static_cast<int>(job_.versions[0].passes.size()));
        group_.only_if(is_ordinary && (finishes || !knows_doubt));
        hold_elements();
        find_row_values(0, is_ordinary);
        const Expr any_doubt = find_doubt(is_ordinary && knows_doubt);

        group_.only_if(is_ordinary && finishes);
        write_row_values(0, !doubt_of_leader(), always());
        group_.only_if(is_ordinary && finishes && !any_doubt && members_.exists(u32(0)));
        // Working out all results first spares reading shared values again after each store.
        const Array kept =
            group_.keep({{tile_.slots()}}, results(0, tile_.slot(Workgroup::turn())));
        write_elements(tile_.slots(),
                       [&](const Tile::Slot &) { return group_.read(kept, Workgroup::turn()); });
        if (job_.versions.size() == 1) {
            return;
        }
        held_.clear();
        const Expr is_wide = is_live && knows_doubt && (is_forced_ || any_doubt);
        find_row_values(1, is_wide);
        group_.only_if(is_wide && finishes);
        write_row_values(1, !is_forced_ && doubt_of_leader(), is_forced_);
        group_.only_if(is_wide && finishes && !is_forced_ && members_.exists(u32(0)));
        write_elements(rolled(tile_.slots()), [&](const Tile::Slot &slot) {
            const Expr doubt = evaluate(0, {job_.versions[0].doubt}, slot)[0];
            const Exprs ordinary = results(0, slot);
            Exprs chosen = results(1, slot);
            for (size_t n = 0; n < chosen.size(); ++n) {
                chosen[n] = select(doubt, chosen[n], ordinary[n]);
            }
            return chosen;
        });
    }

private:
    [[nodiscard]] std::vector<int> tracks() const {
        std::vector<int> all = job_.tracks();
        all.insert(all.end(), {device::kPosition, device::kSecondPosition});
        return all;
    }

    [[nodiscard]] Expr first_team() const { return word(group_.group) << tile_.teams_bits; }
    [[nodiscard]] Expr has_passed(int passes) const {
        return !is_split_ || form(device::kPass) >= u32(passes);
    }

    // ---- Elements ----

    // Terms are numbered from the first that is inside the tensor.
    [[nodiscard]] Expr start(const Expr &item) const {
        return word(max(Halide::cast<int32_t>(members_.at(device::kPosition, item)), 0));
    }

    [[nodiscard]] Expr exists(const Tile::Slot &slot) const {
        const auto signed_word = [](const Expr &value) { return Halide::cast<int32_t>(value); };
        const Expr end = min(
            signed_word(members_.at(device::kPosition, slot.item) + argument(&Arguments::window)),
            signed_word(argument(&Arguments::axis_extent)));
        return slot.most < form(device::kShortest) ||
               (slot.least < form(device::kLongest) &&
                signed_word(start(slot.item) + slot.position) < end);
    }

    [[nodiscard]] Expr address(int track, const Tile::Slot &slot) const {
        const Expr position = select(exists(slot), start(slot.item) + slot.position, u32(0));
        const auto inner = [](int field) { return argument(&Arguments::inner, field); };
        const Expr outer =
            select(holds(device::kHasTwoAxes), divide(position, inner(1), inner(2)), u32(0));
        return members_.at(track, slot.item) + (position - outer * inner(0)) * axis_stride(track) +
               outer * second_stride(track);
    }

    [[nodiscard]] Expr element(const Node *leaf, const Tile::Slot &slot) const {
        return operands_.element(leaf, address(job_.operand_of(leaf), slot), slot.piece);
    }

    // Vectors stay in the cache, and are read again.
    void hold_elements() {
        Exprs values;
        for (const Node *node : in_order(job_.versions[0].roots())) {
            if (is_operand(node) && node->level == Level::kElement && node->reads_tensor) {
                held_.push_back(node);
                values.push_back(element(node, tile_.slot(Workgroup::turn())));
            }
        }
        held_values_ = group_.keep({{tile_.slots()}}, values);
    }

    // `slot` is that of Workgroup::turn().
    [[nodiscard]] Exprs evaluate(int version, const Nodes &roots, const Tile::Slot &slot) const {
        return job_.evaluate(roots, [&](const Node *node) {
            if (node->level == Level::kRow) {
                const auto &[array, n] = values_[version].shared.at(node);
                return group_.read(array, slot.row)[n];
            }
            if (const int held = place_in(held_, node); held >= 0) {
                return group_.read(held_values_, Workgroup::turn())[held];
            }
            if (node->op == Op::kIndex) {
                const Expr stride = argument(&Arguments::piece_stride, device::kIndex);
                return Operands::index_word(node->index,
                                            address(device::kIndex, slot) + slot.piece * stride);
            }
            return is_operand(node) ? element(node, slot) : Expr();
        });
    }

    [[nodiscard]] Exprs results(int version, const Tile::Slot &slot) const {
        Nodes roots;
        for (const Result &result : job_.versions[version].results) {
            if (!result.is_per_row) {
                roots.push_back(result.node);
            }
        }
        return evaluate(version, roots, slot);
    }

    void write_elements(const Expr &slots,
                        const std::function<Exprs(const Tile::Slot &)> &values_at) {
        std::vector<int> outputs;
        for (const Result &result : job_.versions[0].results) {
            if (!result.is_per_row) {
                outputs.push_back(result.operand);
            }
        }
        if (outputs.empty()) {
            return;
        }
        const Tile::Slot slot = tile_.slot(Workgroup::turn());
        const Exprs values = values_at(slot);
        const Array array = group_.own(std::vector(outputs.size(), Halide::UInt(32)), 1);
        Exprs units = group_.read(array, u32(0));
        const Expr wanted =
            exists(slot) && (holds(device::kItemsFit) || members_.exists(slot.item));
        Stores stores;
        for (size_t n = 0; n < outputs.size(); ++n) {
            operands_.add_stores(stores, outputs[n], address(outputs[n], slot), slot.piece, wanted,
                                 operands_.encoded(outputs[n], values[n]), units[n]);
        }
        group_.fill(array, {{slots}}, u32(0), units, stores);
    }

    // ---- Leaders ----

    [[nodiscard]] Expr leads() const { return group_.thread() < tile_.rows(); }
    [[nodiscard]] Expr led() const { return group_.thread() >> tile_.row_piece_bits; }
    [[nodiscard]] Expr led_item() const { return led() >> tile_.teams_bits; }
    [[nodiscard]] Expr leads_a_row() const { return leads() && leaders_.exists(led_item()); }
    [[nodiscard]] Expr part() const { return leaders_.at(device::kSecondPosition, led_item()); }

    [[nodiscard]] Expr row_address(int operand) const {
        return leaders_.at(operand, led_item()) + low_bits(group_.thread(), tile_.row_piece_bits) *
                                                      argument(&Arguments::piece_stride, operand);
    }

    [[nodiscard]] Expr sum_address(int version, const Node *sum, const Expr &part) const {
        const int before = version == 0 ? 0 : job_.versions[0].sum_count();
        return row_address(device::kPlanes) + job_.left_count() +
               (part * sum_count_ + (before + job_.versions[version].number_of(sum))) * 2;
    }

    [[nodiscard]] Exprs evaluate_in_leader(int version, const Nodes &roots,
                                           const std::map<const Node *, Expr> &totals = {}) const {
        return job_.evaluate(roots, [&](const Node *node) {
            for (const auto *known : {&values_[version].in_leader, &totals}) {
                if (known->count(node) != 0) {
                    return known->at(node);
                }
            }
            return is_operand(node) ? operands_.element(node, row_address(job_.operand_of(node)))
                                    : Expr();
        });
    }

    // Returns each total. A vector that is out of range spoils the first sum, which is always
    // watched, and so needs no maximum of its own.
    std::map<const Node *, Expr> take_pass(int version, const Nodes &sums, const Expr &is_due) {
        const Tile::Slot slot = tile_.slot(Workgroup::turn());
        Nodes roots;
        std::vector<Reduction> reductions;
        for (const Node *sum : sums) {
            const Node *term = sum->in[0];
            if (version == 0 && sum->op == Op::kSum && !std::exchange(has_checked_, true)) {
                for (const Node *check : job_.vector_checks) {
                    term = recipe::select(Value(check->in[0]) == 0, Value(term), NAN).node();
                }
            }
            roots.push_back(term);
            reductions.emplace_back(target(), job_.arithmetic, sum);
        }
        Tree tree(group_, tile_, reductions, tile_.rows() * shared_count_ + 1);
        tree.add(is_due, version != 0, evaluate(version, roots, slot), exists(slot));
        Stores stores;
        std::map<const Node *, Expr> totals;
        for (size_t n = 0; n < sums.size(); ++n) {
            const Expr own = tree.total(n);
            operands_.add_plane_stores(stores, sum_address(version, sums[n], part()), own,
                                       always());
            const Expr joined =
                operands_.from_plane(own.type(), sum_address(version, sums[n], u32(0)));
            totals[sums[n]] = reductions[n].result(select(is_split_, joined, own));
        }
        group_.write({{}, is_split_ && leads_a_row()}, stores);
        return totals;
    }

    void find_row_values(int number, const Expr &is_live) {
        const Version &version = job_.versions[number];
        const Nodes all = in_order(version.roots());
        const Nodes shared = job_.shared_values(version);
        Nodes needed = version.roots();
        needed.insert(needed.end(), shared.begin(), shared.end());
        for (const Node *node : all) {
            std::copy_if(node->in.begin(), node->in.end(), std::back_inserter(needed),
                         [&](const Node *input) { return input->phase < node->phase; });
        }
        int pass = number == 0 ? 0 : static_cast<int>(job_.versions[0].passes.size());
        for (int phase = 0; phase <= static_cast<int>(version.passes.size()); ++phase) {
            std::map<const Node *, Expr> totals;
            if (phase > 0) {
                totals = take_pass(number, version.passes[phase - 1],
                                   is_live && (!is_split_ || form(device::kPass) == u32(pass)));
                ++pass;
            }
            Nodes due;
            std::copy_if(all.begin(), all.end(), std::back_inserter(due), [&](const Node *node) {
                return node->level == Level::kRow && node->phase == phase &&
                       place_in(needed, node) >= 0;
            });
            if (!due.empty()) {
                group_.only_if(is_live && has_passed(pass));
                find_and_share(number, due, shared, totals);
            }
        }
    }

    void find_and_share(int version, const Nodes &due, const Nodes &shared,
                        const std::map<const Node *, Expr> &totals) {
        const Exprs found = group_.once(evaluate_in_leader(version, due, totals), leads());
        Nodes nodes;
        Exprs values;
        for (size_t n = 0; n < due.size(); ++n) {
            values_[version].in_leader[due[n]] = found[n];
            if (place_in(shared, due[n]) >= 0) {
                nodes.push_back(due[n]);
                values.push_back(found[n]);
            }
        }
        if (nodes.empty()) {
            return;
        }
        const Array array = group_.shared(Workgroup::types_of(values), tile_.rows() * placed_ + 1);
        group_.fill(array, {{}, leads()}, group_.thread(), values);
        placed_ += static_cast<int>(nodes.size());
        for (size_t n = 0; n < nodes.size(); ++n) {
            values_[version].shared[nodes[n]] = {array, n};
        }
    }

    // A sum over rows has no doubt of its own, and follows the flag.
    [[nodiscard]] Expr doubt_of_leader() const {
        const Node *doubt = job_.versions[0].doubt;
        return doubt != nullptr            ? evaluate_in_leader(0, {doubt})[0]
               : job_.versions.size() == 1 ? !always()
                                           : operands_.flag();
    }

    // Whether any row of the tile is in doubt.
    Expr find_doubt(const Expr &is_due) {
        if (job_.versions[0].doubt == nullptr) {
            return doubt_of_leader();
        }
        group_.only_if(is_due);
        const Array any = group_.shared({Halide::Bool()}, u32(0));
        group_.fill(any, {{}, group_.thread() == u32(0)}, u32(0), {!always()});
        group_.fill(any, {{}, leads_a_row() && doubt_of_leader()}, u32(0), {always()},
                    job_.flag < 0 ? Stores() : Stores{operands_.raised_flag(always())});
        return group_.once(group_.read(any, u32(0)))[0];
    }

    void write_row_values(int number, const Expr &gives_results, const Expr &leaves_values) {
        const Version &version = job_.versions[number];
        Stores stores;
        for (const Result &result : version.results) {
            if (result.is_per_row) {
                operands_.add_stores(stores, result.operand, row_address(result.operand),
                                     gives_results, evaluate_in_leader(number, {result.node})[0]);
            }
        }
        int place = number == 0 ? 0 : static_cast<int>(job_.versions[0].left.size());
        for (const Expr &value : evaluate_in_leader(number, version.left)) {
            operands_.add_plane_stores(stores, row_address(device::kPlanes) + place++, value,
                                       leaves_values);
        }
        group_.write({{}, leads_a_row() && part() == u32(0)}, stores);
    }

    Workgroup &group_;
    const Job &job_;
    const Operands operands_;
    const Tile tile_;
    const Places members_, leaders_;
    const Expr is_split_ = holds(device::kIsSplit);
    const Expr is_forced_ = holds(device::kIsForced);
    std::vector<RowValues> values_;
    Nodes held_;
    Array held_values_;
    int pass_count_ = 0, sum_count_ = 0;
    int shared_count_ = 0, placed_ = 0;  // Of the values of a row. Place 0 has the tile's doubt.
    bool has_checked_ = false;
};

}  // namespace

void define_rows(Workgroup &group, const Job &job) { Rows(group, job).define(); }

// A thread joins the parts in its window, in the planes, and leaves the result in the first.
void define_join(Workgroup &group, Type arithmetic) {
    Job job{};
    job.arithmetic = arithmetic;
    const Operands operands(job);
    const Places places(group, word(group.group) * Workgroup::size() + group.thread(),
                        {device::kPlanes, device::kPosition});
    const auto address = [&](const Expr &position) {
        return places.at(device::kPlanes, u32(0)) + position * axis_stride(device::kPlanes);
    };
    group.only_if(places.exists(u32(0)) &&
                  (!holds(device::kNeedsFlag) || load(0, Halide::UInt(32), u32(0)) != u32(0)));
    const Halide::Type real = job.real();
    const Expr zero = Halide::Internal::make_zero(real);
    const Expr is_maximum = holds(device::kIsMaximum);
    const Expr turn = Workgroup::turn();
    const Expr first = places.at(device::kPosition, u32(0));
    const Expr exists = first + turn < argument(&Arguments::axis_extent);
    const Expr at = address(select(exists, first + turn, first));

    // The parts, and after them each pair's sum. A maximum is an integer, as Reduction gathers it.
    constexpr int kParts = device::kJoinedParts;
    const Array tree = group.own({real, real}, (2 * kParts) - 1);
    group.fill(
        tree, {{u32(kParts)}}, turn,
        {select(exists || is_maximum, operands.from_plane(real, at), zero),
         select(exists && !holds(device::kIsFirst), operands.from_plane(real, at + 1), zero)});
    const Exprs a = group.read(tree, turn * 2);
    const Exprs b = group.read(tree, turn * 2 + 1);
    const Halide::Type key = Halide::Int(real.bits());
    const Expr larger = reinterpret(real, max(reinterpret(key, a[0]), reinterpret(key, b[0])));
    const Exprs sum = join_parts(a, b);
    group.fill(tree, {{u32(kParts - 1)}}, turn + kParts,
               {select(is_maximum, larger, sum[0]), sum[1]});

    const Exprs root = group.read(tree, u32((2 * kParts) - 2));
    Stores stores;
    operands.add_plane_stores(
        stores, address(first),
        select(holds(device::kIsLast) && !is_maximum, total_of(root), root[0]), always());
    operands.add_plane_stores(stores, address(first) + 1, root[1], always());
    group.write({}, stores);
}

}  // namespace sylvite::families::gpu
