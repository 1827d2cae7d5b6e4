// oneDNN as a peer. Each bench_onednn_OPERATION function plans primitives on the given buffers for
// bench_onednn_run, and returns 1 if oneDNN does not implement the case.
#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sylvite/core.h"

namespace {

using dnnl::memory;
using Arguments = std::unordered_map<int, memory>;
constexpr auto kInference = dnnl::prop_kind::forward_inference;

memory::data_type data_type(sylvite_dtype dtype) {
    switch (dtype) {
    case SYLVITE_U8: return memory::data_type::u8;
    case SYLVITE_F16: return memory::data_type::f16;
    case SYLVITE_BF16: return memory::data_type::bf16;
    case SYLVITE_F32: return memory::data_type::f32;
    default: return memory::data_type::undef;
    }
}

class Plan {
public:
    // With `channels`, the tensor is (N, blocks, H, W, 16).
    [[nodiscard]] memory wrap(const sylvite_tensor &tensor, int64_t channels = 0) const {
        const int64_t *shape = tensor.shape;
        const auto type = data_type(tensor.dtype);
        if (channels != 0) {
            return {{{shape[0], channels, shape[2], shape[3]}, type, memory::format_tag::nChw16c},
                    engine,
                    tensor.data};
        }
        const memory::dims strides(tensor.strides, tensor.strides + tensor.rank);
        return {{{shape, shape + tensor.rank}, type, strides}, engine, tensor.data};
    }

    // Converts the arguments now, so that running costs no more than oneDNN's C interface.
    void add(const dnnl::primitive &primitive, const Arguments &arguments) {
        Step &step = steps_.emplace_back(Step{primitive, arguments, {}});
        for (const auto &[role, buffer] : arguments) {
            step.handles.push_back({role, buffer.get()});
        }
    }

    [[nodiscard]] int32_t run() const {
        for (const Step &step : steps_) {
            const dnnl_status_t status =
                dnnl_primitive_execute(step.primitive.get(), stream_.get(),
                                       static_cast<int>(step.handles.size()), step.handles.data());
            if (status != dnnl_success) {
                return status;
            }
        }
        return 0;
    }

    dnnl::engine engine{dnnl::engine::kind::cpu, 0};

private:
    struct Step {
        dnnl::primitive primitive;
        Arguments owners;
        std::vector<dnnl_exec_arg_t> handles;
    };
    dnnl::stream stream_{engine};
    std::vector<Step> steps_;
};

template <class Fill> int32_t make_plan(Plan **made, Fill fill) {
    try {
        Plan plan;
        fill(plan);
        *made = new Plan(std::move(plan));
        return 0;
    } catch (const dnnl::error &) {
        return 1;
    }
}

Arguments from_to(const memory &x, const memory &out) {
    return {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, out}};
}

void plan_sum(Plan &plan, const sylvite_tensor &x, const sylvite_tensor &y,
              const sylvite_tensor &out) {
    const memory left = plan.wrap(x);
    const memory right = plan.wrap(y);
    const memory to = plan.wrap(out);
    plan.add(dnnl::binary({plan.engine, dnnl::algorithm::binary_add, left.get_desc(),
                           right.get_desc(), to.get_desc()}),
             {{DNNL_ARG_SRC_0, left}, {DNNL_ARG_SRC_1, right}, {DNNL_ARG_DST, to}});
}

// Over the last axis. The weight is null or f32, and is copied.
void plan_rms_norm(Plan &plan, const sylvite_tensor &x, const sylvite_tensor *weight,
                   const sylvite_tensor &out, double eps) {
    const memory from = plan.wrap(x);
    const memory to = plan.wrap(out);
    Arguments arguments = from_to(from, to);
    // normalization_flags::rms_norm, which versions before 3.9 lack and refuse.
    auto flags = static_cast<dnnl::normalization_flags>(0x20);
    if (weight != nullptr) {
        const memory scale(plan.wrap(*weight).get_desc(), plan.engine);
        std::copy_n(static_cast<const float *>(weight->data), weight->shape[0],
                    static_cast<float *>(scale.get_data_handle()));
        arguments[DNNL_ARG_SCALE] = scale;
        flags |= dnnl::normalization_flags::use_scale;
    }
    plan.add(dnnl::layer_normalization_forward({plan.engine, kInference, from.get_desc(),
                                                to.get_desc(), static_cast<float>(eps), flags}),
             arguments);
}

}  // namespace

extern "C" {

int32_t bench_onednn_run(const Plan *plan) { return plan->run(); }

int32_t bench_onednn_destroy(const Plan *plan) {
    delete plan;
    return 0;
}

int32_t bench_onednn_shuffle(Plan **made, const sylvite_tensor *x, const sylvite_tensor *out,
                             int64_t group_size, int64_t blocked_channels) {
    return make_plan(made, [&](Plan &plan) {
        const memory from = plan.wrap(*x, blocked_channels);
        const memory to = plan.wrap(*out, blocked_channels);
        plan.add(dnnl::shuffle_forward({plan.engine, kInference, from.get_desc(), to.get_desc(), 1,
                                        static_cast<int>(group_size)}),
                 from_to(from, to));
    });
}

int32_t bench_onednn_lrn(Plan **made, const sylvite_tensor *x, const sylvite_tensor *out,
                         int64_t size, double alpha, double beta, double k) {
    return make_plan(made, [&](Plan &plan) {
        const memory from = plan.wrap(*x);
        const memory to = plan.wrap(*out);
        plan.add(dnnl::lrn_forward({plan.engine, kInference, dnnl::algorithm::lrn_across_channels,
                                    from.get_desc(), to.get_desc(), size, static_cast<float>(alpha),
                                    static_cast<float>(beta), static_cast<float>(k)}),
                 from_to(from, to));
    });
}

int32_t bench_onednn_convert(Plan **made, const sylvite_tensor *x, const sylvite_tensor *out) {
    return make_plan(made, [&](Plan &plan) {
        const memory from = plan.wrap(*x);
        const memory to = plan.wrap(*out);
        plan.add(dnnl::reorder(from, to), from_to(from, to));
    });
}

int32_t bench_onednn_add(Plan **made, const sylvite_tensor *x, const sylvite_tensor *y,
                         const sylvite_tensor *out) {
    return make_plan(made, [&](Plan &plan) { plan_sum(plan, *x, *y, *out); });
}

int32_t bench_onednn_rms_norm(Plan **made, const sylvite_tensor *x, const sylvite_tensor *weight,
                              const sylvite_tensor *out, double eps) {
    return make_plan(made, [&](Plan &plan) { plan_rms_norm(plan, *x, weight, *out, eps); });
}

int32_t bench_onednn_add_rms_norm(Plan **made, const sylvite_tensor *x,
                                  const sylvite_tensor *residual, const sylvite_tensor *weight,
                                  const sylvite_tensor *out, const sylvite_tensor *sum,
                                  double eps) {
    return make_plan(made, [&](Plan &plan) {
        plan_sum(plan, *x, *residual, *sum);
        plan_rms_norm(plan, *sum, weight, *out, eps);
    });
}

// Squares in f32, then average pooling scaled to a sum. The tensors are NCHW, and the window's
// three arrays have an entry for H and one for W.
int32_t bench_onednn_sqsum(Plan **made, const sylvite_tensor *x, const sylvite_tensor *out,
                           const int64_t *window, const int64_t *stride, const int64_t *lead) {
    return make_plan(made, [&](Plan &plan) {
        memory from = plan.wrap(*x);
        const memory to = plan.wrap(*out);
        const memory::desc wide(from.get_desc().get_dims(), memory::data_type::f32,
                                memory::format_tag::nchw);
        const memory squares(wide, plan.engine);
        if (x->dtype != SYLVITE_F32) {
            plan.add(dnnl::reorder(from, squares), from_to(from, squares));
            from = squares;
        }
        plan.add(dnnl::eltwise_forward(
                     {plan.engine, kInference, dnnl::algorithm::eltwise_square, wide, wide}),
                 from_to(from, squares));

        memory::dims trail(2);
        for (int i = 0; i < 2; ++i) {
            trail[i] = (out->shape[2 + i] - 1) * stride[i] + window[i] - lead[i] - x->shape[2 + i];
        }
        dnnl::post_ops to_sum;
        to_sum.append_eltwise(dnnl::algorithm::eltwise_linear,
                              static_cast<float>(window[0] * window[1]), 0);
        dnnl::primitive_attr attributes;
        attributes.set_post_ops(to_sum);
        plan.add(dnnl::pooling_forward(dnnl::pooling_forward::primitive_desc(
                     plan.engine, kInference, dnnl::algorithm::pooling_avg_include_padding, wide,
                     to.get_desc(), {stride, stride + 2}, {window, window + 2}, {0, 0},
                     {lead, lead + 2}, trail, attributes)),
                 from_to(squares, to));
    });
}
}
