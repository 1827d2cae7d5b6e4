#include <stdio.h>

#include "mix_channels.h"

static uint8_t x[28 * 28][116];
static uint8_t out[28 * 28][116];

int main(void) {
    const uint8_t *pixel = out[783];
    for (int channel = 0; channel < 116; ++channel) {
        x[783][channel] = (uint8_t)channel;
    }
    mix_channels(x[0], out[0]);
    printf("%d %d %d %d %d\n", pixel[0], pixel[1], pixel[2], pixel[3], pixel[115]);
    return 0;
}
