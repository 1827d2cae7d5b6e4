// Declares a shader's buffers afresh, in forms for devices with and without 8- and 16-bit storage,
// and for those that bind few buffers.
#pragma once

#include "generators/vulkan/spirv.h"
#include "generators/vulkan/spirv_words.h"

namespace sylvite::shaders::spirv {

class BufferRewriter {
public:
    // `operands` has the device::view_of() an operand that each buffer is, by the buffer's
    // variable.
    BufferRewriter(Module &module, const std::map<Id, uint32_t> &operands) : module_(module) {
        for (const auto &[variable, operand] : operands) {
            const Id block = module.original(module.original(variable).type()).operands[2];
            const Id array = module.original(block).operands[1];
            Buffer &buffer = buffers_[variable];
            buffer.variable = variable;
            buffer.operand = operand % device::kMaxOperands;
            buffer.element = module.original(array).operands[1];
            buffer.bits = module.original(buffer.element).operands[1];
        }
    }

    // Fills in what `shader` says about buffers.
    void run(Spirv &shader) {
        find_uses();
        std::vector<Buffer *> bound;
        bound.reserve(buffers_.size());
        for (auto &[variable, buffer] : buffers_) {
            bound.push_back(&buffer);
        }
        std::stable_sort(bound.begin(), bound.end(), [&](const Buffer *a, const Buffer *b) {
            return std::pair(!is_written(*a), a->operand) < std::pair(!is_written(*b), b->operand);
        });
        for (Buffer *buffer : bound) {
            if (shader.operands.empty() || shader.operands.back() != buffer->operand) {
                shader.operands.push_back(buffer->operand);
                shader.written_count += is_written(*buffer) ? 1 : 0;
            }
            declare(*buffer);
            bind(*buffer, static_cast<uint32_t>(shader.operands.size() - 1));
            shader.narrow_storage |= buffer->storage_trait();
        }
        bindings_ = static_cast<uint32_t>(shader.operands.size());
        ask_for_storage(shader.narrow_storage);
        module_.rewrite_code([&](Instruction &instruction) { rewrite(instruction); });
        for (const Buffer *buffer : bound) {
            if (buffer->storage_trait() != 0) {
                define_narrow_access(*buffer);
            }
        }
    }

private:
    struct Buffer {
        Id variable = 0;
        uint32_t operand = 0;
        Id element = 0;
        uint32_t bits = 0;
        bool is_read = false, is_written = false;
        Id element_pointer = 0;
        Id slot = 0;             // A constant, if it may share a binding.
        Id load = 0, store = 0;  // Functions, if its elements are narrow.

        [[nodiscard]] uint32_t storage_trait() const {
            return (bits == 8 ? device::kStores8Bits : 0U) |
                   (bits == 16 ? device::kStores16Bits : 0U);
        }
    };

    // Through any view of its operand.
    [[nodiscard]] bool is_written(const Buffer &buffer) const {
        return std::any_of(buffers_.begin(), buffers_.end(), [&](const auto &other) {
            return other.second.is_written && other.second.operand == buffer.operand;
        });
    }

    // Null unless `pointer` is to an element of a buffer.
    Buffer *behind(Id pointer) {
        const auto found = pointers_.find(pointer);
        return found != pointers_.end() ? found->second : nullptr;
    }

    void find_uses() {
        for (const auto &[op, operands, when] : module_.code) {
            if (op == spv::OpInBoundsAccessChain && buffers_.count(operands[2]) != 0) {
                pointers_[operands[1]] = &buffers_.at(operands[2]);
            } else if (op == spv::OpLoad && behind(operands[2]) != nullptr) {
                behind(operands[2])->is_read = true;
            } else if (op == spv::OpStore && behind(operands[0]) != nullptr) {
                behind(operands[0])->is_written = true;
            }
        }
    }

    void ask_for_storage(uint32_t traits) {
        const Condition bytes = with(traits & device::kStores8Bits);
        module_.extensions.push_back(
            {spv::OpExtension, literal_string("SPV_KHR_8bit_storage"), bytes});
        module_.capabilities.push_back(
            {spv::OpCapability, {spv::CapabilityStorageBuffer8BitAccess}, bytes});
        module_.capabilities.push_back({spv::OpCapability,
                                        {spv::CapabilityStorageBuffer16BitAccess},
                                        with(traits & device::kStores16Bits)});
    }

    Id narrow_type(const Buffer &buffer) {
        return module_.type(spv::OpTypeInt, {buffer.bits, 0}, with(buffer.storage_trait()));
    }

    void decorate(const Words &operands, Condition when = {}) {
        module_.decorations.push_back({spv::OpDecorate, operands, when});
    }

    void declare(Buffer &buffer) {
        constexpr auto kStorage = spv::StorageClassStorageBuffer;
        const Id array = module_.new_id();
        buffer.element_pointer = module_.new_id();
        const auto of_elements = [&](Id type, uint32_t bits, Condition when) {
            module_.declarations.push_back({spv::OpTypeRuntimeArray, {array, type}, when});
            module_.declarations.push_back(
                {spv::OpTypePointer, {buffer.element_pointer, kStorage, type}, when});
            decorate({array, spv::DecorationArrayStride, bits / 8}, when);
        };
        const uint32_t trait = buffer.storage_trait();
        if (trait == 0) {
            of_elements(buffer.element, buffer.bits, {});
        } else {
            of_elements(narrow_type(buffer), buffer.bits, with(trait));
            of_elements(module_.u32(), 32, without(trait));
            buffer.load = module_.new_id();
            buffer.store = module_.new_id();
        }
        const Id block = module_.type(spv::OpTypeStruct, {array});
        decorate({block, spv::DecorationBlock});
        module_.decorations.push_back(
            {spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0}});
        const Id pointer = module_.type(spv::OpTypePointer, {kStorage, block});
        module_.declarations.push_back({spv::OpVariable, {pointer, buffer.variable, kStorage}});
        if (!is_written(buffer)) {
            decorate({buffer.variable, spv::DecorationNonWritable});
        } else if (!buffer.is_read) {  // Atomics read.
            decorate({buffer.variable, spv::DecorationNonReadable},
                     trait == 0 ? Condition() : with(trait));
        }
    }

    void bind(Buffer &buffer, uint32_t binding) {
        decorate({buffer.variable, spv::DecorationDescriptorSet, 0});
        if (binding <= kSharedBinding) {
            return decorate({buffer.variable, spv::DecorationBinding, binding});
        }
        buffer.slot = module_.new_id();
        const auto place = [&](uint32_t at, Condition when) {
            decorate({buffer.variable, spv::DecorationBinding, at}, when);
            module_.declarations.push_back(
                {spv::OpConstant, {module_.u32(), buffer.slot, binding - at}, when});
        };
        place(binding, with(device::kBindsAllOperands));
        place(kSharedBinding, without(device::kBindsAllOperands));
    }

    Id pointer_to(const Buffer &buffer, Word index) {
        if (buffer.slot != 0) {
            const Word length(
                module_, module_.compute(spv::OpArrayLength, module_.u32(), {buffer.variable, 0}));
            const uint32_t slots = bindings_ - kSharedBinding;
            index = index + (Word(module_, buffer.slot) * (length / slots));
        }
        return module_.compute(spv::OpInBoundsAccessChain, buffer.element_pointer,
                               {buffer.variable, module_.constant(0), index.id()});
    }

    void rewrite(Instruction &instruction) {
        auto &[op, operands, when] = instruction;
        if (op == spv::OpInBoundsAccessChain && behind(operands[1]) != nullptr) {
            return;
        }
        const bool is_load = op == spv::OpLoad;
        if (is_load || op == spv::OpStore) {
            Id &pointer = operands[is_load ? 2 : 0];
            if (const Buffer *buffer = behind(pointer)) {
                const Word index(module_, module_.original(pointer).operands.at(4));
                if (buffer->storage_trait() != 0) {
                    const Id at = (index + 0).id();  // As a uint, whichever kind of word it was.
                    return module_.emit(spv::OpFunctionCall,
                                        is_load ? Words{operands[0], operands[1], buffer->load, at}
                                                : Words{void_type(), module_.new_id(),
                                                        buffer->store, at, operands[1]});
                }
                pointer = pointer_to(*buffer, index);
            }
        }
        module_.emit(op, operands);
    }

    Id void_type() { return module_.type(spv::OpTypeVoid, {}); }

    // Both functions have the element in the low bits of a word, and do not care for the others.
    void define_narrow_access(const Buffer &buffer) {
        const uint32_t trait = buffer.storage_trait();
        const Id u32 = module_.u32();
        const auto element_at = [&](Id index) { return pointer_to(buffer, {module_, index}); };
        const auto word_at = [&](Id index) {
            return pointer_to(buffer, Word(module_, index) >> (buffer.bits == 8 ? 2 : 1));
        };
        const auto shift_at = [&](Id index) { return (Word(module_, index) * buffer.bits) & 31; };
        if (buffer.is_read) {
            module_.define(buffer.load, {u32, u32}, with(trait), [&](const Words &in) {
                const Id element =
                    module_.compute(spv::OpLoad, narrow_type(buffer), {element_at(in[0])});
                return module_.compute(spv::OpUConvert, u32, {element});
            });
            module_.define(buffer.load, {u32, u32}, without(trait), [&](const Words &in) {
                const Word word(module_, module_.compute(spv::OpLoad, u32, {word_at(in[0])}));
                return (word >> shift_at(in[0])).id();
            });
        }
        if (!buffer.is_written) {
            return;
        }
        const Words signature = {void_type(), u32, u32};
        module_.define(buffer.store, signature, with(trait), [&](const Words &in) {
            const Id element = module_.compute(spv::OpUConvert, narrow_type(buffer), {in[1]});
            module_.emit(spv::OpStore, {element_at(in[0]), element});
            return 0;
        });
        // Other threads write the rest of the word, or it lies outside the view.
        module_.define(buffer.store, signature, without(trait), [&](const Words &in) {
            const Id pointer = word_at(in[0]);
            const auto update = [&](spv::Op op, Word operand) {
                module_.compute(op, u32,
                                {pointer, module_.constant(spv::ScopeDevice),
                                 module_.constant(spv::MemorySemanticsMaskNone), operand.id()});
            };
            const uint32_t ones = (1U << buffer.bits) - 1;
            const Word shift = shift_at(in[0]);
            update(spv::OpAtomicAnd, (ones << shift) ^ UINT32_MAX);
            update(spv::OpAtomicOr, (Word(module_, in[1]) & ones) << shift);
            return 0;
        });
    }

    static constexpr uint32_t kSharedBinding = device::kFewBindings - 1;

    Module &module_;
    uint32_t bindings_ = 0;
    std::map<Id, Buffer> buffers_;
    std::map<Id, Buffer *> pointers_;
};

}  // namespace sylvite::shaders::spirv
