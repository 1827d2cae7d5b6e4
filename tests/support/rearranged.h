// What concat_shuffle and the pixel shuffles must give, in row-major order, from their definitions.
#pragma once

#include "support/test_tensor.h"

namespace sylvite::testing {

using Bits = std::vector<uint64_t>;

inline Bits concat_shuffled(const std::vector<TestTensor> &inputs, int axis, int64_t groups) {
    const Dims shape = inputs[0].shape();
    const int64_t outer = element_count({shape.begin(), shape.begin() + axis});
    const int64_t inner = element_count({shape.begin() + axis + 1, shape.end()});
    std::vector<std::pair<const TestTensor *, int64_t>> channels;
    for (const TestTensor &x : inputs) {
        for (int64_t channel = 0; channel < x.view()->shape[axis]; ++channel) {
            channels.emplace_back(&x, channel);
        }
    }
    const int64_t members = static_cast<int64_t>(channels.size()) / groups;
    Bits all;
    for (int64_t image = 0; image < outer; ++image) {
        for (int64_t to = 0; to < groups * members; ++to) {
            const auto [x, channel] = channels[(to % groups * members) + (to / groups)];
            for (int64_t i = 0; i < inner; ++i) {
                all.push_back(x->bits((((image * x->view()->shape[axis]) + channel) * inner) + i));
            }
        }
    }
    return all;
}

inline Dims pixel_shuffled_shape(Dims shape, int64_t r) {
    shape.end()[-3] /= r * r;
    shape.end()[-2] *= r;
    shape.end()[-1] *= r;
    return shape;
}

inline Bits pixel_shuffled(const TestTensor &x, int64_t r) {
    const int64_t height = x.shape().end()[-2];
    const int64_t width = x.shape().back();
    Bits all;
    for (int64_t plane = 0; plane < x.count() / (height * width * r * r); ++plane) {
        for (int64_t row = 0; row < height * r; ++row) {
            for (int64_t column = 0; column < width * r; ++column) {
                const int64_t channel = (((plane * r) + (row % r)) * r) + (column % r);
                all.push_back(x.bits((((channel * height) + (row / r)) * width) + (column / r)));
            }
        }
    }
    return all;
}

// Inputs of random bits for concat_shuffle, and an output: all in one memory order, or each in its
// own random layout.
struct RandomConcat {
    RandomConcat(Random &random, sylvite_dtype dtype, int64_t most_pixels) {
        const auto rank = static_cast<int>(random_int(random, 1, 5));
        Dims shape = random_shape(random, rank, most_pixels);
        const auto axis = static_cast<int>(random_int(random, 0, rank - 1));
        const int64_t count = random_int(random, 1, 5);
        const bool are_equal = random() % 2 == 0;
        const int64_t groups =
            are_equal ? count * random_int(random, 1, 2) : random_int(random, 1, 6);
        const int64_t channels = groups * (rank == 1 ? shape[0] : random_int(random, 1, 21));
        std::vector<int> order(rank);
        for (int i = 0; i < rank; ++i) {
            order[i] = (axis + 1 + i) % rank;  // Channels last.
        }
        const auto layout = random() % 3;
        const auto tensor = [&](int64_t extent, bool is_input) {
            shape[axis] = extent;
            return layout == 0 && extent > 0
                       ? TestTensor::with_random_layout(random, dtype, shape, is_input)
                       : TestTensor(dtype, shape,
                                    layout == 1 ? dense_strides(shape, order) : Dims{});
        };
        for (int64_t left = channels, i = count; i > 0; --i) {
            const int64_t extent = are_equal || i == 1 ? left / i : random_int(random, 0, left);
            inputs.push_back(tensor(extent, true));
            inputs.back().fill_random_bits(random);
            left -= extent;
        }
        out = std::make_unique<TestTensor>(tensor(channels, false));
        options.axis = random() % 2 == 0 ? axis : axis - rank;
        options.groups = groups == count ? 0 : groups;
        expected = concat_shuffled(inputs, axis, groups);
    }

    std::vector<TestTensor> inputs;
    std::unique_ptr<TestTensor> out;
    ConcatShuffleOptions options;
    Bits expected;
};

}  // namespace sylvite::testing
