/* Starts the pool's threads through dlopen, then closes the library under them. */
#include <dlfcn.h>
#include <stdio.h>

#include <sylvite/bf16.h>

enum { kCount = 1 << 21 };
static float wide[kCount];
static uint16_t narrow[kCount];

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (library == NULL) {
        return 1;
    }
    __typeof__(sylvite_from_bf16) *from_bf16 = dlsym(library, "sylvite_from_bf16");
    const sylvite_tensor x = {narrow, NULL, 0, SYLVITE_BF16, 1, {kCount}, {1}};
    const sylvite_tensor out = {wide, NULL, 0, SYLVITE_F32, 1, {kCount}, {1}};
    if (from_bf16(NULL, &x, &out) != SYLVITE_OK || dlclose(library) != 0) {
        return 2;
    }
    puts(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != NULL ? "still mapped" : "unmapped");
    return 0;
}
