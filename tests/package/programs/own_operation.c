/* Calls an operation of sylvite_add_operations on a strided input and a broadcast one. */
#include <stdio.h>

#include "gate_four.h"
#include "gates.h"

int main(void) {
    float x[] = {1, 0, 2, 0, 3, 0};
    float y[] = {10};
    float out[3];
    const int64_t three[] = {3};
    const int64_t every_other[] = {2};
    const sylvite_tensor xs = sylvite_view(x, SYLVITE_F32, 1, three, every_other);
    const sylvite_tensor ys = sylvite_view(y, SYLVITE_F32, 0, NULL, NULL);
    const sylvite_tensor outs = sylvite_view(out, SYLVITE_F32, 1, three, NULL);
    gate_options options = gate_defaults();
    options.slope = 2;
    if (gate(NULL, &xs, &ys, &outs, &options) != SYLVITE_OK) {
        puts(sylvite_last_error());
        return 1;
    }
    const float tens[] = {10, 10, 10, 10};
    float fixed[4];
    gate_four(x, tens, fixed);
    if (fixed[0] != out[0] || fixed[2] != out[1]) {
        puts("the kernel of a fixed shape disagrees");
        return 1;
    }
    printf("%g %g %g\n", out[0], out[1], out[2]);
    return 0;
}
