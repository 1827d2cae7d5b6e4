// A SPIR-V module being edited. Each instruction has a condition on the device's traits.
#pragma once

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "generators/device/traits.h"

namespace sylvite::shaders::spirv {

using device::Condition;
using Id = uint32_t;
using Words = std::vector<uint32_t>;

inline Condition with(uint32_t traits) { return {traits, true}; }
inline Condition without(uint32_t traits) { return {traits, false}; }

struct Instruction {
    spv::Op op;
    Words operands;
    Condition when{};

    // Of what it defines, or 0.
    [[nodiscard]] Id type() const { return shape().second ? operands[0] : 0; }
    [[nodiscard]] Id result() const { return shape().first ? operands[shape().second ? 1 : 0] : 0; }

private:
    [[nodiscard]] std::pair<bool, bool> shape() const {
        std::pair<bool, bool> has_result_and_type;
        spv::HasResultAndType(op, &has_result_and_type.first, &has_result_and_type.second);
        return has_result_and_type;
    }
};

using Section = std::vector<Instruction>;

template <class Unwanted> void erase_from(Section &section, const Unwanted &unwanted) {
    section.erase(std::remove_if(section.begin(), section.end(), unwanted), section.end());
}

inline Words literal_string(const std::string &text) {
    Words words((text.size() / 4) + 1);
    for (size_t i = 0; i < text.size(); ++i) {
        words[i / 4] |= static_cast<uint32_t>(text[i]) << (i % 4 * 8);
    }
    return words;
}

class Module {
public:
    static constexpr size_t kHeaderWords = 5;

    // Names and other notes for debuggers are dropped.
    explicit Module(const Words &words) : header_(words.begin(), words.begin() + kHeaderWords) {
        for (const uint32_t *at = &words.at(kHeaderWords); at < words.data() + words.size();) {
            const uint32_t *end = at + (*at >> spv::WordCountShift);
            file({static_cast<spv::Op>(*at & spv::OpCodeMask), Words(at + 1, end)});
            at = end;
        }
    }

    // In the form that generators/device/traits.h describes.
    [[nodiscard]] Words words() const {
        constexpr uint32_t kSpirv13 = 0x00010300;  // The newest that Vulkan 1.1 takes.
        Words words = header_;
        words[kVersionWord] = kSpirv13;
        const auto append = [&](spv::Op op, const Words &operands) {
            words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | op);
            words.insert(words.end(), operands.begin(), operands.end());
        };
        uint32_t condition = Condition().word();
        for (const Section *section : {&capabilities, &extensions, &imports, &preamble,
                                       &decorations, &declarations, &code}) {
            for (const auto &[op, operands, when] : *section) {
                if (when.any && when.traits == 0) {
                    continue;
                }
                if (std::exchange(condition, when.word()) != when.word()) {
                    append(spv::OpNop, {condition});
                }
                append(op, operands);
            }
        }
        return words;
    }

    Section capabilities, extensions, imports, preamble, decorations, declarations, code;

    // The instruction that defined `id` in the module as it was given.
    [[nodiscard]] const Instruction &original(Id id) const { return originals_.at(id); }

    Id new_id() { return header_[kIdBoundWord]++; }

    // Declared on first use. SPIR-V forbids declaring a scalar or vector type twice.
    Id type(spv::Op op, Words operands, Condition when = {}) {
        const auto [entry, is_new] = types_.try_emplace({op, operands, when.word()});
        if (is_new) {
            entry->second = new_id();
            operands.insert(operands.begin(), entry->second);
            declarations.push_back({op, operands, when});
        }
        return entry->second;
    }
    Id u32() { return type(spv::OpTypeInt, {32, 0}); }
    Id f32() { return type(spv::OpTypeFloat, {32}); }
    Id boolean() { return type(spv::OpTypeBool, {}); }

    // `bits` has the low word first.
    Id constant(Id of_type, Words bits) {
        const auto [entry, is_new] = constants_.try_emplace({of_type, bits});
        if (is_new) {
            entry->second = new_id();
            bits.insert(bits.begin(), {of_type, entry->second});
            declarations.push_back({spv::OpConstant, bits});
        }
        return entry->second;
    }
    Id constant(uint32_t value) { return constant(u32(), {value}); }

    Id glsl() {
        if (imports.empty()) {
            Words operands = literal_string("GLSL.std.450");
            operands.insert(operands.begin(), new_id());
            imports.push_back({spv::OpExtInstImport, operands});
        }
        return imports[0].result();
    }

    // Replaces each instruction of the functions with what `rewrite` emits for it.
    void rewrite_code(const std::function<void(Instruction &)> &rewrite) {
        for (Instruction &instruction : std::exchange(code, {})) {
            when_ = instruction.when;
            rewrite(instruction);
        }
        when_ = {};
    }

    void emit(spv::Op op, const Words &operands) { code.push_back({op, operands, when_}); }

    Id compute(spv::Op op, Id result_type, Words operands) {
        const Id result = new_id();
        operands.insert(operands.begin(), {result_type, result});
        emit(op, operands);
        return result;
    }

    // Forbids the driver to fuse, reorder or fold away the operation that gives `result`.
    Id exactly(Id result) {
        decorations.push_back({spv::OpDecorate, {result, spv::DecorationNoContraction}, when_});
        return result;
    }

    // A function without branches. `signature` has the result's type first, and `body` maps the
    // parameters to the result, or to 0 if there is none.
    void define(Id function, const Words &signature, Condition when,
                const std::function<Id(const Words &)> &body) {
        when_ = when;
        emit(spv::OpFunction, {signature[0], function, spv::FunctionControlInlineMask,
                               type(spv::OpTypeFunction, signature)});
        Words parameters;
        for (size_t i = 1; i < signature.size(); ++i) {
            parameters.push_back(compute(spv::OpFunctionParameter, signature[i], {}));
        }
        emit(spv::OpLabel, {new_id()});
        if (const Id result = body(parameters); result != 0) {
            emit(spv::OpReturnValue, {result});
        } else {
            emit(spv::OpReturn, {});
        }
        emit(spv::OpFunctionEnd, {});
        when_ = {};
    }

private:
    static constexpr size_t kVersionWord = 1;
    static constexpr size_t kIdBoundWord = 3;

    void file(const Instruction &instruction) {
        const auto &[op, operands, when] = instruction;
        if (instruction.result() != 0) {
            originals_.emplace(instruction.result(), instruction);
        }
        if (op == spv::OpFunction || !code.empty()) {
            return code.push_back(instruction);
        }
        switch (op) {
        case spv::OpSource:
        case spv::OpString:
        case spv::OpName:
        case spv::OpMemberName: return;
        case spv::OpCapability: return capabilities.push_back(instruction);
        case spv::OpExtension: return extensions.push_back(instruction);
        case spv::OpExtInstImport: return imports.push_back(instruction);
        case spv::OpMemoryModel:
        case spv::OpEntryPoint:
        case spv::OpExecutionMode: return preamble.push_back(instruction);
        case spv::OpDecorate:
        case spv::OpMemberDecorate: return decorations.push_back(instruction);
        case spv::OpTypeVoid:
        case spv::OpTypeBool:
        case spv::OpTypeInt:
        case spv::OpTypeFloat:
        case spv::OpTypeVector:
            types_[{op, Words(operands.begin() + 1, operands.end()), when.word()}] = operands[0];
            break;
        case spv::OpConstant:
            constants_[{operands[0], Words(operands.begin() + 2, operands.end())}] = operands[1];
            break;
        default: break;
        }
        declarations.push_back(instruction);
    }

    Words header_;
    std::map<Id, Instruction> originals_;
    std::map<std::tuple<spv::Op, Words, uint32_t>, Id> types_;
    std::map<std::pair<Id, Words>, Id> constants_;
    Condition when_;  // Of what is emitted.
};

}  // namespace sylvite::shaders::spirv
