// The signatures of the operations that keep their own checks and kernels.
#include "generators/recipe/signature.h"
#include "sylvite/shuffle.h"

namespace sylvite::recipe {
namespace {

using detail::any_type;
using detail::keep_insides;
using detail::special;

Declaration &with_block_axis(Declaration &declaration) {
    declaration.integer("block_axis", SYLVITE_NO_AXIS).none_default();
    declaration.signature()->options.back().kind = SYLVITEK_AXIS;
    return declaration;
}

// clang-format off
const Operation shuffle = keep_insides(with_block_axis(special("shuffle")
    .doc("Shuffles channels: out[j * groups + i] = x[i * group_size + j] along the axis.")
    .input("x").types(any_type()).same_shape()
    .doc("Elements of any type of 1, 2, 4 or 8 bytes. Their bits are unchanged.")
    .output("out")
    .axis(1).doc("The channel axis.")
    .integer("groups", 0, 1).none_default().doc("The number of groups, as in PyTorch and ncnn.")
    .integer("group_size", 0, 1).none_default()
    .doc("The channels in a group, as in oneDNN. Give this or groups.")
    .flag("backward").doc("Applies the inverse permutation."))
    .doc("For a channel-blocked layout, the axis inside a block. nChw16c has the shape "
         "(N, ceil(C / 16), H, W, 16), with axis 1 and block_axis 4.")
    .integer("channels", 0, 1).none_default()
    .doc("C, if the last block is padded. Padding is written as zeros.")
    .declared_in("sylvite/shuffle.h", "sylvite_", {"reserved"}));

Operation move_pixels(const std::string &name, const std::string &doc, const std::string &shape) {
    return keep_insides(special(name).doc(doc)
        .input("x").types(any_type()).same_shape()
        .doc(shape + " in any memory order, with elements of 1, 2, 4 or 8 bytes.")
        .output("out")
        .integer("factor", 0, 1).required().positional().doc("r, the side of a square of pixels.")
        .described_by_hand()
        .declared_in("sylvite/shuffle.h", "sylvite_", {})
        .options_of("pixel_shuffle"));
}

const Operation pixel_shuffle = move_pixels("pixel_shuffle",
    "Turns channels into pixels, as PyTorch does: the result is (..., C, H * r, W * r).",
    "(..., C * r * r, H, W)");

const Operation pixel_unshuffle = move_pixels("pixel_unshuffle",
    "Turns pixels into channels, as PyTorch does: the result is (..., C * r * r, H, W).",
    "(..., C, H * r, W * r)");

Operation power(Declaration &inputs, const std::string &accuracies) {
    return keep_insides(inputs
        .output("out")
        .choice("accuracy", {"default", "fast", "high"}, "default").doc(accuracies)
        .declared_in("sylvite/pow.h", "sylvite_", {"reserved"})
        .options_of("pow"));
}

const Operation pow = power(special("pow")
    .doc("x ** y with C's special cases.\n"
         "The two broadcast as in NumPy. A number takes a float array's type. In Python, other "
         "types promote as in numpy.power or torch.pow.")
    .input("x").input("y"),
    "'default' is within 1 ULP. 'high' is correctly rounded; on Vulkan, f64 is within 0.52 ULP. "
    "'fast' is within 256 ULP in f32, for normal or zero x, finite y and a normal or zero result.");

const char *const kWithinOneUlp = "The result is within 1 ULP; 'high' is refused.";

const Operation powr = power(special("powr")
    .doc("OpenCL's powr, exp(y * log(x)): as pow, but NaN for a negative x or 0 ** 0.")
    .input("x").input("y"), kWithinOneUlp);

const Operation pown = power(special("pown")
    .doc("OpenCL's pown: x ** n for an integer or an i32 array n.")
    .input("x").input("n").types({Type::i32}), kWithinOneUlp);

const Operation rootn = power(special("rootn")
    .doc("OpenCL's rootn: x ** (1 / n) for an integer or an i32 array n.\n"
         "An odd root of a negative number is negative.")
    .input("x").input("n").types({Type::i32}), kWithinOneUlp);
// clang-format on

}  // namespace
}  // namespace sylvite::recipe
