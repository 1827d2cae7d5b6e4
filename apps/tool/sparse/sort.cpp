#include "sparse/sort.h"

#include <strings.h>

#include <new>
#include <utility>

#include "io/file_error.h"
#include "io/input_file.h"
#include "io/output_file.h"
#include "io/progress.h"
#include "sparse/duplicates.h"
#include "sparse/frostt.h"
#include "sparse/gzip.h"
#include "sparse/read.h"
#include "sparse/write.h"

namespace sylvite::tool {
namespace {

bool ends_with(const std::string &path, const std::string &suffix) {
    return path.size() >= suffix.size() &&
           strcasecmp(&path[path.size() - suffix.size()], suffix.c_str()) == 0;
}

bool is_named(const std::string &path, const std::string &extension) {
    return ends_with(path, extension) || ends_with(path, extension + ".gz");
}

SparseFile read_file(const std::string &path, int threads) {
    const uint64_t size = InputFile(path).size();
    Progress progress("reading", size);
    MaybeGzipFile input(path);
    uint64_t reported = 0;
    const auto source = [&](char *buffer, size_t room) {
        const size_t got = input.read(buffer, room);
        const uint64_t offset = input.offset();
        progress.advance(offset - std::exchange(reported, offset));
        return got;
    };
    return read_sparse(path, source, {is_named(path, ".tns"), threads, size});
}

}  // namespace

void sort_entries(SparseFile &file, const SortArguments &arguments, sylvite_context *context) {
    if (file.format.rank == 0) {
        return;  // A FROSTT file without entries.
    }
    require_reducible(file.format.field, arguments.options.reduce);
    const Progress progress("sorting", 0);
    const auto count = static_cast<int64_t>(file.count());
    const Tensor values = view(file.values.data(), {count});
    CooOptions options = arguments.options;
    options.stable = 1;
    const sylvite_dtype type = file.format.words_per_index() == 1 ? SYLVITE_U32 : SYLVITE_U64;
    coo_sort(view(file.index_words.data(), type, {count, static_cast<int64_t>(file.format.rank)}),
             &values, options, context);
    if (arguments.coalesce) {
        reduce_duplicates(file, options.reduce, context);
    }
    avoid_ambiguity(file);
}

void run_sort(const Job &job, const SortArguments &arguments) {
    const int threads = get_num_threads(job.context);
    SparseFile file = read_file(job.input, threads);
    const bool matrix_market = file.format.matrix_market;
    if (job.output != job.input && is_named(job.output, matrix_market ? ".tns" : ".mtx")) {
        throw FileError(
            job.output,
            std::string("is named for another format, but sort keeps the input's, which is ") +
                (matrix_market ? "Matrix Market (.mtx)" : "FROSTT (.tns)"));
    }
    OutputFile output(job.output);
    try {
        sort_entries(file, arguments, job.context);
        write_sparse(file, ends_with(job.output, ".gz"), threads,
                     [&](std::string_view bytes) { output.write(bytes); });
    } catch (const std::bad_alloc &) {
        const size_t entries = std::exchange(file, {}).count();
        throw FileError(job.input, "out of memory, with all of its " + std::to_string(entries) +
                                       " entries held to be sorted");
    }
    output.commit();
}

}  // namespace sylvite::tool
