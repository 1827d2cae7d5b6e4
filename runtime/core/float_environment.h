#pragma once

#include <cstdint>

namespace sylvite::internal {

// For its lifetime the thread rounds to nearest, keeps subnormals and traps on nothing, whatever
// the application had set. The same bits on every thread depend on this.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() : saved_(read()) {
        if (differs()) {
            write((saved_ & ~kControlBits) | kDefaultControl);
        }
    }
    ~DefaultFloatEnvironment() {
        if (differs()) {
            write(saved_);
        }
    }
    DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
    DefaultFloatEnvironment &operator=(const DefaultFloatEnvironment &) = delete;

private:
#if defined(__x86_64__)
    using Register = uint32_t;  // MXCSR: DAZ, the exception masks, rounding and FTZ.
    static constexpr Register kControlBits = 0xFFC0;
    static constexpr Register kDefaultControl = 0x1F80;
    static Register read() {
        Register value = 0;
        __asm__ volatile("stmxcsr %0" : "=m"(value));
        return value;
    }
    static void write(Register value) { __asm__ volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
#elif defined(__aarch64__)
    using Register = uint64_t;  // FPCR: AHP, DN, FZ, rounding, FZ16, the traps, AH and FIZ.
    static constexpr Register kControlBits = 0x07C89F03;
    static constexpr Register kDefaultControl = 0;
    static Register read() {
        Register value = 0;
        __asm__ volatile("mrs %0, fpcr" : "=r"(value));
        return value;
    }
    static void write(Register value) {
        __asm__ volatile("msr fpcr, %0" : : "r"(value) : "memory");
    }
#else
    using Register = uint32_t;  // FPSCR: AHP, DN, FZ, rounding and the traps.
    static constexpr Register kControlBits = 0x07C09F00;
    static constexpr Register kDefaultControl = 0;
    static Register read() {
        Register value = 0;
        __asm__ volatile("vmrs %0, fpscr" : "=r"(value));
        return value;
    }
    static void write(Register value) {
        __asm__ volatile("vmsr fpscr, %0" : : "r"(value) : "memory");
    }
#endif

    [[nodiscard]] bool differs() const { return (saved_ & kControlBits) != kDefaultControl; }

    Register saved_;
};

}  // namespace sylvite::internal
