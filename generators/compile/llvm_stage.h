// The way past Halide's code generator. Halide writes LLVM IR; the primitives of
// generators/math/primitives.h are added to it; llvm_stage.py inlines them and emits the object.
#pragma once

#include <Halide.h>

#include <filesystem>
#include <string>
#include <vector>

namespace sylvite::compile {

class LlvmStage {
public:
    // `command` runs llvm_stage.py. If it is empty, pipelines defined from now on use the twins.
    explicit LlvmStage(std::vector<std::string> command);

    [[nodiscard]] bool enabled() const { return !command_.empty(); }

    // Joins modules of one target. `features` are LLVM's, beyond those of the target.
    void write_object(const Halide::Target &target, const std::vector<Halide::Module> &modules,
                      const std::filesystem::path &path, const std::string &features = "") const;

private:
    std::vector<std::string> command_;
};

}  // namespace sylvite::compile
