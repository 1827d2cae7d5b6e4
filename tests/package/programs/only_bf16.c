#include <stdio.h>

#include <sylvite/bf16.h>

int main(void) {
    const float value = 3.14159F;
    uint16_t rounded = 0;
    const sylvite_tensor x = sylvite_view(&value, SYLVITE_F32, 0, NULL, NULL);
    const sylvite_tensor out = sylvite_view(&rounded, SYLVITE_BF16, 0, NULL, NULL);
    const sylvite_status status = sylvite_to_bf16(NULL, &x, &out, NULL);
    printf("%04X\n", rounded);
    return status;
}
