// The stages between the convolutions of a mobile detection network, on a 28 x 28 x 116 feature map
// stored channels last. One half of a ShuffleNet unit's channels goes through local response
// normalisation, the halves are shuffled together, each pixel is L2-normalised and scaled as in
// SSD, and the map is rounded to bf16 for the detection head. The result is checked against plain
// loops.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include <sylvite/sylvite.hpp>

namespace {

constexpr int64_t kSide = 28;
constexpr int64_t kPixels = kSide * kSide;
constexpr int64_t kChannels = 116;
constexpr int64_t kHalf = kChannels / 2;
constexpr int64_t kLrnSize = 5;
constexpr double kLrnAlpha = 0.05;

// Views have the logical order (N, C, H, W) whatever the layout: the strides say channels last.
// A pixel may hold more channels than the view does, which makes a slice or a concatenation free.
sylvite::Tensor feature_map(const void *data, sylvite_dtype dtype, int64_t channels,
                            int64_t channels_stored) {
    return sylvite::view(data, dtype, {1, channels, kSide, kSide},
                         {kPixels * channels_stored, 1, kSide * channels_stored, channels_stored});
}

class Stages {
public:
    explicit Stages(std::vector<float> channel_scales) : scales_(std::move(channel_scales)) {}

    // `unit` has the shortcut in its first half; its second half is written here from `branch`.
    const std::vector<uint16_t> &run(std::vector<float> &unit, const std::vector<float> &branch) {
        sylvite::LrnOptions lrn(kLrnSize);
        lrn.alpha = kLrnAlpha;
        sylvite::lrn(feature_map(branch.data(), SYLVITE_F32, kHalf, kHalf),
                     feature_map(&unit[kHalf], SYLVITE_F32, kHalf, kChannels), lrn);

        const sylvite::Tensor mixed = feature_map(mixed_.data(), SYLVITE_F32, kChannels, kChannels);
        sylvite::ShuffleOptions shuffle;
        shuffle.groups = 2;
        sylvite::shuffle(feature_map(unit.data(), SYLVITE_F32, kChannels, kChannels), mixed,
                         shuffle);

        const sylvite::Tensor scales = sylvite::view(scales_.data(), {kChannels});
        sylvite::NormalizeOptions normalize;
        normalize.scale_vector = &scales;
        sylvite::normalize(mixed, mixed, normalize);

        sylvite::to_bf16(mixed, feature_map(result_.data(), SYLVITE_BF16, kChannels, kChannels));
        return result_;
    }

private:
    std::vector<float> scales_;
    std::vector<float> mixed_ = std::vector<float>(kPixels * kChannels);
    std::vector<uint16_t> result_ = std::vector<uint16_t>(kPixels * kChannels);
};

std::vector<double> expected_pixel(const float *shortcut, const float *branch,
                                   const std::vector<float> &scales) {
    std::vector<double> pixel;
    for (int64_t c = 0; c < kHalf; ++c) {
        double sum = 0;
        const int64_t last = std::min(c + (kLrnSize / 2), kHalf - 1);
        for (int64_t near = std::max<int64_t>(c - (kLrnSize / 2), 0); near <= last; ++near) {
            sum += double{branch[near]} * branch[near];
        }
        pixel.push_back(shortcut[c]);
        pixel.push_back(branch[c] * std::pow(1 + (kLrnAlpha / kLrnSize * sum), -0.75));
    }
    double norm = 0;
    for (const double value : pixel) {
        norm = std::hypot(norm, value);
    }
    for (int64_t c = 0; c < kChannels; ++c) {
        pixel[c] *= scales[c] / norm;
    }
    return pixel;
}

std::vector<float> random_values(int64_t count, float low, float high, std::mt19937 &random) {
    std::uniform_real_distribution<float> distribution(low, high);
    std::vector<float> values(count);
    std::generate(values.begin(), values.end(), [&] { return distribution(random); });
    return values;
}

}  // namespace

int main() try {
    std::mt19937 random(1);
    std::vector<float> unit = random_values(kPixels * kChannels, 0.01F, 6, random);
    const std::vector<float> branch = random_values(kPixels * kHalf, 0.01F, 6, random);
    const std::vector<float> scales = random_values(kChannels, 10, 20, random);
    Stages stages(scales);

    const std::vector<uint16_t> &result = stages.run(unit, branch);
    double worst = 0;
    for (int64_t p = 0; p < kPixels; ++p) {
        const auto expected = expected_pixel(&unit[p * kChannels], &branch[p * kHalf], scales);
        for (int64_t c = 0; c < kChannels; ++c) {
            const double error =
                (sylvite_bf16_to_f32(result[(p * kChannels) + c]) / expected[c]) - 1;
            worst = std::isnan(error) ? HUGE_VAL : std::max(worst, std::abs(error));
        }
    }

    constexpr int kFrames = 200;
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < kFrames; ++frame) {
        stages.run(unit, branch);
    }
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - start;

    std::printf("%.0f microseconds a frame on %s; largest relative error %.5f\n",
                spent.count() / kFrames, sylvite_isa_name(sylvite::get_isa()), worst);
    constexpr double kBf16Rounding = 0.00392;  // 2^-8, and room for the f32 stages.
    return worst < kBf16Rounding ? 0 : 1;
} catch (const sylvite::Error &error) {
    std::fprintf(stderr, "vision_stages: %s\n", error.what());
    return 1;
}
