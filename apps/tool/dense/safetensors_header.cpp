#include "dense/safetensors_header.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <tuple>

#include "dense/foreign_formats.h"
#include "io/file_error.h"

namespace sylvite::tool {
namespace {

using nlohmann::json;

constexpr uint64_t kLengthBytes = 8;
constexpr uint64_t kMaxHeader = 100'000'000;  // The format's own limit.
constexpr const char *kMetadata = "__metadata__";

std::string place_of(const std::string &name) { return fmt::format("tensor '{:.200}'", name); }

std::string read_header_text(const InputFile &file) {
    const std::string head = file.head(64);
    if (head.size() <= kLengthBytes ||
        head.find_first_of("{ \t\r\n", kLengthBytes) != kLengthBytes) {
        refuse_foreign_format(file.path(), head);
        throw FileError(file.path(), "byte 0", "neither a .npy nor a .safetensors file");
    }
    uint64_t length = 0;
    std::memcpy(&length, head.data(), kLengthBytes);
    const uint64_t held = file.size() - kLengthBytes;
    if (length > std::min(held, kMaxHeader)) {
        refuse_foreign_format(file.path(), head);
        throw FileError(file.path(), "byte 0",
                        fmt::format("the header claims {} bytes, but {} {}", length,
                                    length > held ? "the file has" : "the limit is",
                                    length > held ? file.size() : kMaxHeader));
    }
    std::string text(length, '\0');
    file.read(kLengthBytes, text.data(), text.size());
    return text;
}

json parse_object(const std::string &path, const std::string &text) {
    json parsed;
    try {
        parsed = json::parse(text);
    } catch (const json::parse_error &error) {
        throw FileError(path, fmt::format("byte {}", kLengthBytes + error.byte - 1),
                        "the header is not valid JSON");
    } catch (const json::out_of_range &) {
        throw FileError(path, "header", "a number is too large");
    }
    if (!parsed.is_object()) {
        throw FileError(path, "header", "expected a JSON object");
    }
    return parsed;
}

std::map<std::string, std::string> read_metadata(const std::string &path, const json &metadata) {
    if (!metadata.is_object() || !std::all_of(metadata.begin(), metadata.end(),
                                              [](const json &v) { return v.is_string(); })) {
        throw FileError(path, kMetadata, "must map strings to strings");
    }
    return metadata.get<std::map<std::string, std::string>>();
}

std::optional<std::vector<uint64_t>> whole_numbers(const json &entry, const char *key) {
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array() ||
        !std::all_of(list->begin(), list->end(),
                     [](const json &v) { return v.is_number_unsigned(); })) {
        return std::nullopt;
    }
    return list->get<std::vector<uint64_t>>();
}

bool size_fits_shape(const StoredTensor &tensor) {
    uint64_t size = tensor.element_size();
    for (const uint64_t extent : tensor.shape) {
        if (__builtin_mul_overflow(size, extent, &size)) {
            return false;
        }
    }
    return tensor.element_size() == 0 || size == tensor.size;
}

StoredTensor read_entry(const InputFile &file, uint64_t data_offset, const std::string &name,
                        const json &entry) {
    const auto error = [&](const std::string &cause) {
        return FileError(file.path(), place_of(name), cause);
    };
    const auto dtype = entry.find("dtype");
    if (dtype == entry.end() || !dtype->is_string()) {
        throw error("dtype must be a string");
    }
    const auto shape = whole_numbers(entry, "shape");
    if (!shape) {
        throw error("shape must be a list of whole numbers");
    }
    const auto range = whole_numbers(entry, "data_offsets");
    if (!range || range->size() != 2 || range->front() > range->back()) {
        throw error("data_offsets must be two whole numbers in order");
    }
    if (range->back() > file.size() - data_offset) {
        throw error(fmt::format("it ends at byte {} of the data, but the file has only {}",
                                range->back(), file.size() - data_offset));
    }
    StoredTensor tensor{name, dtype->get<std::string>(), *shape, data_offset + range->front(),
                        range->back() - range->front()};
    if (!size_fits_shape(tensor)) {
        throw error(fmt::format("its {} bytes do not fit the type {} and the shape ({:.200})",
                                tensor.size, tensor.dtype,
                                fmt::to_string(fmt::join(tensor.shape, ", "))));
    }
    return tensor;
}

// A name given twice shows here too, as the gap that the lost entry leaves.
void check_coverage(const InputFile &file, uint64_t next,
                    const std::vector<StoredTensor> &tensors) {
    const auto refuse_gap_before = [&](uint64_t offset) {
        if (offset > next) {
            throw FileError(file.path(), fmt::format("byte {}", next),
                            fmt::format("{} bytes belong to no tensor", offset - next));
        }
    };
    for (const StoredTensor &tensor : tensors) {
        if (tensor.offset < next) {
            throw FileError(file.path(), place_of(tensor.name), "it overlaps another tensor");
        }
        refuse_gap_before(tensor.offset);
        next += tensor.size;
    }
    refuse_gap_before(file.size());
}

}  // namespace

uint64_t StoredTensor::element_size() const {
    static const std::map<std::string_view, uint64_t> sizes = {
        {"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"F8_E4M3", 1}, {"F8_E5M2", 1}, {"F8_E8M0", 1},
        {"U16", 2},  {"I16", 2}, {"F16", 2}, {"BF16", 2},    {"U32", 4},     {"I32", 4},
        {"F32", 4},  {"U64", 8}, {"I64", 8}, {"F64", 8},     {"C64", 8},
    };
    const auto found = sizes.find(dtype);
    return found == sizes.end() ? 0 : found->second;
}

SafetensorsHeader read_safetensors_header(const InputFile &file) {
    const std::string text = read_header_text(file);
    const uint64_t data_offset = kLengthBytes + text.size();
    const json entries = parse_object(file.path(), text);
    SafetensorsHeader header;
    for (const auto &entry : entries.items()) {
        if (entry.key() != kMetadata) {
            header.tensors.push_back(read_entry(file, data_offset, entry.key(), entry.value()));
        } else if (!entry.value().is_null()) {
            header.metadata = read_metadata(file.path(), entry.value());
        }
    }
    std::stable_sort(header.tensors.begin(), header.tensors.end(),
                     [](const StoredTensor &a, const StoredTensor &b) {
                         return std::tie(a.offset, a.size) < std::tie(b.offset, b.size);
                     });
    check_coverage(file, data_offset, header.tensors);
    return header;
}

std::string format_safetensors_header(const SafetensorsHeader &header) {
    json entries = json::object();
    if (header.metadata) {
        entries[kMetadata] = *header.metadata;
    }
    uint64_t offset = 0;
    for (const StoredTensor &tensor : header.tensors) {
        json &entry = entries[tensor.name];
        entry["dtype"] = tensor.dtype;
        entry["shape"] = tensor.shape;
        entry["data_offsets"] = {offset, offset + tensor.size};
        offset += tensor.size;
    }
    std::string text = entries.dump();
    text.append(-text.size() % kLengthBytes, ' ');  // Aligns the data for every type.
    const uint64_t length = text.size();
    return std::string(reinterpret_cast<const char *>(&length), kLengthBytes) + text;
}

}  // namespace sylvite::tool
