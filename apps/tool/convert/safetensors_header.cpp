#include "convert/safetensors_header.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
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

constexpr std::pair<std::string_view, sylvite_dtype> kFloatTypes[] = {
    {"F64", SYLVITE_F64},   {"F32", SYLVITE_F32},           {"F16", SYLVITE_F16},
    {"BF16", SYLVITE_BF16}, {"F8_E4M3", SYLVITE_F8_E4M3FN}, {"F8_E5M2", SYLVITE_F8_E5M2}};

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

// Hands over each member as soon as it is whole, because a tree of all of them takes ten times the
// memory of the text.
void parse_members(const std::string &path, const std::string &text,
                   const std::function<void(const std::string &, const json &)> &visit) {
    using Event = json::parse_event_t;
    std::string key;
    const auto take = [&](int depth, Event event, const json &value) {
        if (depth == 0 && event != Event::object_start && event != Event::object_end) {
            throw FileError(path, "header", "expected a JSON object");
        }
        if (depth != 1 || event == Event::object_start || event == Event::array_start) {
            return true;
        }
        if (event == Event::key) {
            key = value.get<std::string>();
            return true;
        }
        visit(key, value);
        return false;
    };
    try {
        const json emptied = json::parse(text, take);
    } catch (const json::parse_error &error) {
        throw FileError(path, fmt::format("byte {}", kLengthBytes + error.byte - 1),
                        "the header is not valid JSON");
    } catch (const json::out_of_range &) {
        throw FileError(path, "header", "a number is too large");
    }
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

uint64_t StoredTensor::count() const {
    return std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies<>());
}

sylvite_dtype StoredTensor::float_type() const {
    for (const auto &[spelling, type] : kFloatTypes) {
        if (spelling == dtype) {
            return type;
        }
    }
    return 0;
}

void StoredTensor::set_float_type(sylvite_dtype type) {
    dtype = std::find_if(std::begin(kFloatTypes), std::end(kFloatTypes), [&](const auto &entry) {
                return entry.second == type;
            })->first;
    size = count() * element_size();
}

std::string StoredTensor::place() const { return place_of(name); }

std::string json_string(const std::string &text) {
    return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

SafetensorsHeader read_safetensors_header(const InputFile &file) {
    const std::string text = read_header_text(file);
    const uint64_t data_offset = kLengthBytes + text.size();
    SafetensorsHeader header;
    parse_members(file.path(), text, [&](const std::string &key, const json &value) {
        if (key != kMetadata) {
            header.tensors.push_back(read_entry(file, data_offset, key, value));
        } else if (!value.is_null()) {
            header.metadata = read_metadata(file.path(), value);
        }
    });
    header.tensors.shrink_to_fit();
    std::stable_sort(header.tensors.begin(), header.tensors.end(),
                     [](const StoredTensor &a, const StoredTensor &b) {
                         return std::tie(a.offset, a.size) < std::tie(b.offset, b.size);
                     });
    check_coverage(file, data_offset, header.tensors);
    return header;
}

std::string format_safetensors_header(const SafetensorsHeader &header) {
    std::string text = "{";
    if (header.metadata) {
        text += fmt::format("\"{}\":{}", kMetadata, json(*header.metadata).dump());
    }
    uint64_t offset = 0;
    for (const StoredTensor &tensor : header.tensors) {
        text += fmt::format(R"({}{}:{{"dtype":{},"shape":[{}],"data_offsets":[{},{}]}})",
                            text.size() > 1 ? "," : "", json_string(tensor.name),
                            json_string(tensor.dtype), fmt::join(tensor.shape, ","), offset,
                            offset + tensor.size);
        offset += tensor.size;
    }
    text += '}';
    text.append(-text.size() % kLengthBytes, ' ');  // Aligns the data for every type.
    const uint64_t length = text.size();
    return std::string(reinterpret_cast<const char *>(&length), kLengthBytes) + text;
}

}  // namespace sylvite::tool
