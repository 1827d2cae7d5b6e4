#include "slots.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "description.h"
#include "kernels/all.h"

namespace sylvite::tune {
namespace {

const char *trapped = nullptr;

// Stands in for code of any type. The library turns the exception into a status.
[[noreturn]] void trap(const char *symbol) {
    trapped = symbol;
    throw std::runtime_error("trapped");
}

struct Slot {
    enum Kind : uint8_t { kKernel, kSetting, kShader };

    Slot(Kind its_kind, const char *name, void *address, size_t size, void (*on_use)())
        : kind(its_kind), symbol(name), record(address),
          own(static_cast<char *>(address), static_cast<char *>(address) + size), trap(on_use) {}

    // A shader's record is a pointer to the function that gives it. Null puts the library's back.
    void replace(void *found) const {
        const void *from = kind == kShader ? static_cast<const void *>(&found) : found;
        std::memcpy(record, found != nullptr ? from : own.data(), own.size());
    }

    void set_trap() const {
        if (kind == kShader) {
            replace(reinterpret_cast<void *>(trap));
        } else if (kind == kKernel) {
            auto &kernel = *static_cast<sylvitek_kernel *>(record);
            kernel.extended = {reinterpret_cast<int (*)(void **)>(trap), trap, symbol};
            std::fill_n(kernel.variants, SYLVITEK_VARIANTS, kernel.extended);
        }
    }

    Kind kind;
    const char *symbol;
    void *record;
    std::vector<char> own;
    void (*trap)();
};

#define SLOT(kind, symbol, record) \
    Slot(Slot::kind, symbol, static_cast<void *>(&(record)), sizeof(record), [] { trap(symbol); }),
#define SLOTS_OF(unit) SYLVITEK_ROWS_OF_##unit(SLOT)
const std::vector<Slot> slots = {SYLVITEK_FOR_EACH_UNIT(SLOTS_OF)};

Replacements installed;

}  // namespace

void *open_library(const std::string &path) {
    void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw std::runtime_error(dlerror());
    }
    return library;
}

Replacements load_candidates(const std::string &paths, Replacements earlier) {
    for (const std::string &path : paths == "-" ? std::vector<std::string>() : split(paths, ':')) {
        void *library = open_library(path);
        for (const Slot &slot : slots) {
            if (void *found = dlsym(library, slot.symbol)) {
                earlier[slot.symbol] = found;
            }
        }
    }
    return earlier;
}

void install(const Replacements &replacements) {
    static std::map<std::string, const Slot *> by_symbol;
    for (size_t i = by_symbol.size(); i < slots.size(); ++i) {
        by_symbol[slots[i].symbol] = &slots[i];
    }
    for (const auto &entry : installed) {
        by_symbol.at(entry.first)->replace(nullptr);
    }
    for (const auto &[symbol, found] : replacements) {
        by_symbol.at(symbol)->replace(found);
    }
    installed = replacements;
}

std::set<std::string> symbols_used_by(const std::function<void()> &work) {
    std::set<std::string> used;
    do {
        trapped = nullptr;
        for (const Slot &slot : slots) {
            slot.replace(nullptr);
            if (used.count(slot.symbol) == 0) {
                slot.set_trap();
            }
        }
        try {
            work();
        } catch (const std::exception &) {
            if (trapped == nullptr) {
                throw;
            }
        }
    } while (trapped != nullptr && used.insert(trapped).second);
    for (const Slot &slot : slots) {
        slot.replace(nullptr);
    }
    installed.clear();
    return used;
}

bool is_setting(const std::string &symbol) {
    return std::any_of(slots.begin(), slots.end(), [&](const Slot &slot) {
        return slot.kind == Slot::kSetting && slot.symbol == symbol;
    });
}

std::vector<const sylvitek_operation *> all_operations() {
    std::vector<const sylvitek_operation *> all;
    const auto add = [&](const sylvitek_operation *const *list) {
        for (; *list != nullptr; ++list) {
            all.push_back(*list);
        }
    };
#define ADD_OPERATIONS(unit) add(sylvitek_operations_##unit);
    SYLVITEK_FOR_EACH_UNIT(ADD_OPERATIONS)
    return all;
}

}  // namespace sylvite::tune
