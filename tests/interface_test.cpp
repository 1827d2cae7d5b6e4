// What every operation shares: views, overlap, options, contexts and the float environment.
#include <array>
#include <cfenv>
#include <cstring>
#include <set>
#include <utility>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "support/on_each_variant.h"
#include "support/test_tensor.h"

namespace sylvite::testing {
namespace {

sylvite_status widen(const Tensor &x, const Tensor &out) {
    return sylvite_from_bf16(nullptr, &x, &out);
}

TEST(Views, BadDescriptionsAreRefusedByName) {
    const TestTensor x(SYLVITE_BF16, {2, 3});
    const TestTensor out(SYLVITE_F32, {2, 3});
    const auto changed = [&](auto change) {
        Tensor bad = x;
        change(bad);
        return widen(bad, out);
    };
    EXPECT_TRUE(refused(sylvite_from_bf16(nullptr, nullptr, out.view()), {"x is NULL"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.rank = 13; }), {"x has rank 13", "0 to 12"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.rank = -1; }), {"x has rank -1"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.dtype = 99; }), {"99"}, SYLVITE_INVALID_TYPE));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.shape[1] = -3; }), {"(2, -3)", "negative"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.data = nullptr; }), {"x has no data"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.byte_offset = 1; }), {"aligned to 2"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.byte_offset = -2; }), {"byte_offset is -2"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) { t.shape[0] = INT64_MAX; }), {"more than memory"}));
    EXPECT_TRUE(
        refused(changed([](Tensor &t) { t.strides[0] = INT64_MIN; }), {"more than memory"}));
    EXPECT_TRUE(refused(changed([](Tensor &t) {
                            t.buffer =
                                static_cast<sylvite_buffer *>(std::exchange(t.data, nullptr));
                        }),
                        {"CPU context"}));
    EXPECT_EQ(out.all_bits(), std::vector<uint64_t>(6, 0xFFFFFFFF));
}

TEST(Views, UnusedFieldsMayHoldAnything) {
    EXPECT_EQ(widen(view(nullptr, SYLVITE_BF16, {INT64_MAX, 0}, {INT64_MIN, 7}),
                    view(nullptr, SYLVITE_F32, {INT64_MAX, 0})),
              SYLVITE_OK);
    const std::array<uint16_t, 2> x = {0, 0x3F80};
    Tensor second = view(x.data(), SYLVITE_BF16, {1}, {INT64_MIN});
    second.byte_offset = 2;
    float out = 0;
    EXPECT_EQ(widen(second, view(&out, {1}, {INT64_MAX})), SYLVITE_OK);
    EXPECT_EQ(out, 1);
}

std::multiset<int64_t> bytes_of(const Tensor &t) {
    std::multiset<int64_t> bytes;
    const auto size = static_cast<int64_t>(sylvite_dtype_size(t.dtype));
    for (int64_t i = 0; i < t.shape[0] * t.shape[1] * size; ++i) {
        const int64_t element = i / size;
        bytes.insert(t.byte_offset + (i % size) +
                     (size * ((element / t.shape[1] * t.strides[0]) +
                              (element % t.shape[1] * t.strides[1]))));
    }
    return bytes;
}

TEST(Overlap, IsRefusedExactlyWhenBytesAreShared) {
    Random random(1);
    std::vector<uint32_t> memory(512);
    int accepted = 0;
    for (int round = 0; round < 20000; ++round) {
        const int64_t rows = random_int(random, 1, 4);
        const int64_t columns = random_int(random, 1, 4);
        const auto random_view = [&](sylvite_dtype dtype) {
            Tensor t = view(memory.data(), dtype, {rows, columns},
                            {random_int(random, -12, 12), random_int(random, -12, 12)});
            t.byte_offset = 1024 + (random_int(random, -20, 20) *
                                    static_cast<int64_t>(sylvite_dtype_size(dtype)));
            return t;
        };
        const Tensor x = random_view(SYLVITE_BF16);
        const Tensor out = random_view(SYLVITE_F32);
        const std::multiset<int64_t> read = bytes_of(x);
        const std::multiset<int64_t> written = bytes_of(out);
        const bool clash = std::any_of(written.begin(), written.end(), [&](int64_t byte) {
            return read.count(byte) + written.count(byte) > 1;
        });
        ASSERT_EQ(widen(x, out), clash ? SYLVITE_INVALID_ARGUMENT : SYLVITE_OK) << round;
        accepted += clash ? 0 : 1;
    }
    EXPECT_GT(accepted, 5000);
}

TEST(Overlap, ChannelRangesOfOneLargeTensorAreDisjoint) {
    std::vector<float> memory(300000 * 4);
    ShuffleOptions options;
    options.groups = 2;
    const Tensor low = view(memory.data(), {300000, 2}, {4, 1});
    const Tensor high = view(&memory[2], {300000, 2}, {4, 1});
    const Tensor middle = view(&memory[1], {300000, 2}, {4, 1});
    EXPECT_EQ(sylvite_shuffle(nullptr, &low, &high, &options), SYLVITE_OK);
    EXPECT_TRUE(refused(sylvite_shuffle(nullptr, &low, &middle, &options), {"out overlaps x"}));
}

TEST(Options, StructsFromLaterReleasesWorkUntilTheyUseANewField) {
    struct Later {
        sylvite_to_bf16_options known;
        int64_t added;
    } later = {sylvite_to_bf16_defaults(), 0};
    later.known.struct_size = sizeof later;
    later.known.rounding = SYLVITE_ROUND_TRUNCATE;
    const TestTensor x = TestTensor::of(SYLVITE_F32, {1}, {1.999});
    const TestTensor out(SYLVITE_BF16, {1});
    const auto attempt = [&] {
        return sylvite_to_bf16(nullptr, x.view(), out.view(), &later.known);
    };
    EXPECT_EQ(attempt(), SYLVITE_OK);
    EXPECT_EQ(out.bits(0), 0x3FFFU);
    later.added = 1;
    EXPECT_TRUE(refused(attempt(), {"later"}, SYLVITE_UNSUPPORTED));
    later.known.struct_size = 0;
    EXPECT_TRUE(refused(attempt(), {"struct_size is 0", "_defaults()"}));
}

TEST(Contexts, CheckTheirOptions) {
    ContextOptions options;
    sylvite_context *context = nullptr;
    options.num_threads = -1;
    EXPECT_TRUE(refused(sylvite_context_create(&options, &context), {"num_threads is -1"}));
    options.num_threads = 0;
    options.max_isa = 17;
    EXPECT_TRUE(refused(sylvite_context_create(&options, &context), {"max_isa is 17"}));
    EXPECT_EQ(context, nullptr);
    EXPECT_TRUE(refused(sylvite_set_num_threads(SYLVITE_MAX_THREADS + 1), {"1025"}));
}

TEST(Contexts, FollowTheProcessWideThreadCountUnlessTheyHaveTheirOwn) {
    const int32_t by_default = get_num_threads();
    const Context following;
    const Context own = make_context(SYLVITE_ISA_BEST, 5);
    set_num_threads(7);
    EXPECT_EQ(get_num_threads(), 7);
    EXPECT_EQ(get_num_threads(following), 7);
    EXPECT_EQ(get_num_threads(own), 5);
    set_num_threads(0);
    EXPECT_EQ(get_num_threads(), by_default);
}

TEST(CppInterface, ThrowsTheStatusAndTheMessage) {
    const TestTensor x(SYLVITE_U8, {2});
    try {
        from_bf16(x, x);
        FAIL() << "no exception";
    } catch (const Error &error) {
        EXPECT_EQ(error.status(), SYLVITE_INVALID_TYPE);
        EXPECT_STREQ(error.what(), "x has type u8, but must be bf16");
    }
}

class FloatEnvironment : public OnEachVariant {};
SYLVITE_TEST_ON_EACH_VARIANT(FloatEnvironment);

TEST(CppInterface, TakesEmptyBracesAsTheDefaultsAndTakesCStructs) {
    const auto x = TestTensor::of(SYLVITE_F32, {1}, {1.99999});
    const TestTensor out(SYLVITE_BF16, {1});
    to_bf16(x, out, {}, nullptr);
    EXPECT_EQ(out.value(0), 2);
    sylvite_to_bf16_options options = sylvite_to_bf16_defaults();
    options.rounding = SYLVITE_ROUND_TRUNCATE;
    to_bf16(x, out, options);
    EXPECT_EQ(out.value(0), 2 - 0x1p-7);
    pow(x, 0.0, x, {}, Context(sylvite_context_defaults()));
    EXPECT_EQ(x.value(0), 1);
}

TEST_P(FloatEnvironment, OfTheCallerChangesNoResultAndIsRestored) {
    Random random(1);
    TestTensor x(SYLVITE_F32, {1000, 200});
    x.fill_uniform(random, -1e-38, 1e-38);
    const TestTensor expected(SYLVITE_F32, x.shape());
    const TestTensor out(SYLVITE_F32, x.shape());
    NormalizeOptions options;
    options.eps = 0;
    normalize(x, expected, options, context);

    std::fenv_t saved;
    std::fegetenv(&saved);
    std::fesetround(FE_UPWARD);
#if defined(__x86_64__)
    constexpr unsigned kFlushAndDenormalsAreZero = 0x8040;
    _mm_setcsr(_mm_getcsr() | kFlushAndDenormalsAreZero);
    const unsigned control = _mm_getcsr();
#endif
    normalize(x, out, options, threaded);
#if defined(__x86_64__)
    EXPECT_EQ(_mm_getcsr(), control);
#endif
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetenv(&saved);
    EXPECT_TRUE(out.all_bits() == expected.all_bits());
}

}  // namespace
}  // namespace sylvite::testing
