// The rows of earlier releases that have other names now. What a profile says of one holds for its
// successors. tests/tuning/test_profiles.py checks that every released row still has one.
#include <Halide.h>

#include "generators/compile/profile.h"

namespace sylvite::compile {
namespace {

// T stands for each float type, and H for f16 and bf16. A former name must not be a present one.
// Where several rows have one successor, the later wins.
struct Rename {
    const char *former;
    const char *present;
};

const std::vector<Rename> kOnCpu = {
    {"to_bf16_T", "to_bf16_T_bf16"},
    {"add_to_bf16", "add_to_bf16_f32_bf16"},
    {"from_bf16", "from_bf16_bf16_f32"},
    {"rescale_T", "normalize_T"},
    {"normalize_factor_T", "normalize_row_values_T"},
    {"lrn_base_T", "lrn_T"},
    {"lrn_three_quarters_T", "lrn_T"},
    {"lrn_fused_T", "lrn_T"},
    {"sum_short_T", "plain_sum_chain_T"},
    {"sum_short_T", "sqsum_chain_T_f32"},
    {"sum_rows_T", "plain_sum_rows_T"},
    {"sum_rows_T", "sqsum_rows_T_f32"},
    {"sum_columns_T", "plain_sum_columns_T"},
    {"sum_columns_T", "sqsum_columns_T_f32"},
    {"sqsum_short_T", "sqsum_chain_T"},
    {"sqsum_short_T", "sqsum_chain_T_f32"},
    {"sqsum_short_T", "lrn_chain_T"},
    {"sqsum_rows_T", "sqsum_rows_T_f32"},
    {"sqsum_columns_T", "sqsum_columns_T_f32"},
    {"pow_T_scalar", "pow_T"},
    {"pow_T_scalar_common", "pow_T_common"},
    {"pow_T_scalar_all", "pow_T_all"},
    {"pow_f64_modest", "pow_f64"},
    {"pow_f64_modest_common", "pow_f64_common"},
    {"pow_f64_modest_all", "pow_f64_all"},
    {"pow_f32_modest", "pow_f32_small_exponent"},
    {"pow_f32_modest_common", "pow_f32_small_exponent_common"},
    {"pow_f32_modest_all", "pow_f32_small_exponent_all"},
};

const std::vector<Rename> kOnVulkan = {
    {"to_bf16_f16", "to_bf16_f32_bf16"},
    {"to_bf16_T", "to_bf16_T_bf16"},
    {"add_to_bf16", "add_to_bf16_f32_bf16"},
    {"from_bf16", "from_bf16_bf16_f32"},
    {"window_sum_H", "sqsum_f32"},
    {"window_sum_T", "sqsum_T"},
    {"long_sum_H", "sqsum_rows_f32"},
    {"long_sum_T", "sqsum_rows_T"},
    {"lrn_from_sums_H", "lrn_f32"},
    {"lrn_from_sums_T", "lrn_T"},
    {"lrn_across_lanes_H", "lrn_f32"},
    {"lrn_across_lanes_T", "lrn_T"},
    {"lrn_H", "lrn_f32"},
    {"prepare_scale_H_to_T", "normalize_T"},
    {"prepare_scale_f32_to_T", "normalize_T"},
    {"prepare_scale_f64_to_T", "normalize_T"},
    {"normalize_from_sums_H", "normalize_f32"},
    {"normalize_from_sums_T", "normalize_T"},
    {"normalize_strided_H_paired", "normalize_f32"},
    {"normalize_strided_H", "normalize_f32"},
    {"normalize_strided_T", "normalize_T"},
    {"normalize_H_paired", "normalize_f32"},
    {"normalize_H", "normalize_f32"},
};

}  // namespace

std::vector<std::string> former_names(const std::string &variant, const std::string &row) {
    using Halide::Internal::replace_all;
    std::vector<std::string> names;
    for (const Rename &rename : variant == "vulkan" ? kOnVulkan : kOnCpu) {
        for (const char *type : {"f16", "bf16", "f32", "f64"}) {
            if (replace_all(rename.present, "T", type) == row) {
                const std::string former = replace_all(rename.former, "T", type);
                names.push_back(replace_all(former, "H", "f16"));
                if (names.back() != former) {
                    names.push_back(replace_all(former, "H", "bf16"));
                }
                break;
            }
        }
    }
    return names;
}

}  // namespace sylvite::compile
