// Channel shuffle on a GPU. The box is the output's, and its position is the channel written.
#pragma once

#include "generators/device/kernel.h"

namespace sylvite::algorithms::gpu {

// The channel of the input that `channel` of the output comes from.
inline Expr source_channel(const Expr &channel) {
    const auto groups = [](int index) { return argument(&Arguments::groups, index); };
    const Expr member = divide(channel, groups(1), groups(2));
    return (channel - member * groups(0)) * argument(&Arguments::group_size) + member;
}

inline Expr source_offset(const Expr &channel) {
    const Expr source = source_channel(channel);
    const Expr block = word(constant(&Constants::block));
    const Expr block_index = Halide::div_round_to_zero(source, block);
    return block_index * axis_stride(1) +
           (source - block_index * block) * argument(&Arguments::block_stride);
}

// With `parts` above 1 a thread gathers that many consecutive places into one word of the output,
// so narrow elements are stored 32 bits at a time however they are scattered in the input. A
// thread's items share their channels, so it works out the permutation once for all of them.
inline Kernel shuffle(Kernel kernel, Type type, int parts) {
    const Input x(1, type);
    const Expr channels = argument(&Arguments::axis_extent);
    std::vector<Place> places;
    std::vector<Expr> elements;
    for (int part = 0; part < parts; ++part) {
        Place &place = places.emplace_back(kernel, kernel.thread() * parts + part);
        // A dimension with several items lies outside the word, so the parts agree along it.
        const Expr step = select(items() > 1, places[0].along(operand_map(1), kernel.item),
                                 place.along(operand_map(1), 0));
        const Expr channel = place.once(place.at(position_map(), 0));
        const Expr source =
            place.once(place.base(operand_map(1)) + source_offset(min(channel, channels - 1)));
        const Expr is_padding = constant(&Constants::block) > 1 && channel >= channels;
        elements.push_back(select(is_padding, Halide::Internal::make_zero(type), x(source + step)));
    }
    kernel.store(kernel.for_all_items(parts > 1 ? pack_word(elements) : elements[0]),
                 places[0].at(operand_map(0), kernel.item) / parts, places[0].exists(kernel.item),
                 items());
    return kernel;
}

// For channels-last rows of narrow elements, `parts` to a word, with dimension 0 over a row's
// words. A workgroup loads whole rows a word a thread and permutes them in its shared memory,
// because loading the elements one by one runs into the GPU's limit on loads before that on bytes.
inline Kernel shuffle_rows(Kernel kernel, int parts) {
    const Expr busy_lanes = argument(&Arguments::busy_lanes);
    const Expr lane = min(word(kernel.lane), busy_lanes - 1);
    Place place(kernel, word(kernel.group) * busy_lanes + lane, Stage::kAfterBarrier);
    const Input x(1, Halide::UInt(32));
    const Func rows = kernel.stage({x(place.at(operand_map(1), kernel.item))}, Stage::kWorkgroup,
                                   device::kMaxSharedItems);
    const Expr first = place.once(place.at(position_map(), 0));
    const int bits = 32 / parts;
    std::vector<Expr> elements;
    for (int part = 0; part < parts; ++part) {
        const Expr source = place.once(source_channel(first + part));
        const Expr holder =
            kernel.of_lane(rows, kernel.item, lane - first / parts + source / parts)[0];
        elements.push_back((holder >> (source % parts * bits)) & u32((1U << bits) - 1));
    }
    kernel.store(kernel.for_all_items(pack_word(elements)), place.at(operand_map(0), kernel.item),
                 word(kernel.lane) < busy_lanes && place.exists(kernel.item), items());
    return kernel;
}

}  // namespace sylvite::algorithms::gpu
