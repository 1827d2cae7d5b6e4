#include "workload.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace sylvite::tune {
namespace {

template <class Number> Number parse(const std::string &name, const std::string &text) {
    Number value{};
    std::istringstream stream(text);
    if (!(stream >> value) || !stream.eof()) {
        throw std::invalid_argument(name + " has '" + text + "' where it needs a number");
    }
    return value;
}

}  // namespace

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text + separator);  // So that an empty last part is one.
    for (std::string part; std::getline(stream, part, separator);) {
        parts.push_back(part);
    }
    return parts;
}

Description::Description(const std::string &text) {
    const std::vector<std::string> fields = split(text, '/');
    if (fields.size() < 3) {
        throw std::invalid_argument("'" + text + "' must begin OPERATION/TYPE/SHAPE");
    }
    operation = fields[0];
    for (sylvite_dtype known = SYLVITE_I8; known <= SYLVITE_F64; ++known) {
        dtype = fields[1] == sylvite_dtype_name(known) ? known : dtype;
    }
    if (dtype == 0) {
        throw std::invalid_argument("type is '" + fields[1] +
                                    "', but must be like u8, bf16 or f32");
    }
    for (const std::string &extent : split(fields[2], 'x')) {
        shape.push_back(parse<int64_t>("shape", extent));
    }
    if (shape.empty() || shape.size() > SYLVITE_MAX_RANK) {
        throw std::invalid_argument("shape must have from 1 to 12 axes");
    }
    for (size_t i = 3; i < fields.size(); ++i) {
        const size_t equals = std::min(fields[i].find('='), fields[i].size());
        parameters[fields[i].substr(0, equals)] =
            fields[i].substr(std::min(equals + 1, fields[i].size()));
    }
}

std::vector<Description> Description::relatives() const {
    const auto rank = static_cast<int64_t>(shape.size());
    const auto value_of = [this](const char *name, int64_t fallback) {
        const auto found = parameters.find(name);
        return found == parameters.end() ? fallback : parse<int64_t>(name, found->second);
    };
    std::vector<Description> all;
    for (int64_t axis = 0; axis < rank; ++axis) {
        for (const int64_t extent : {1, 3, 15, 17, 33, 63, 64, 65, 127, 129, 257, 1025}) {
            Description relative = *this;
            std::fill(relative.shape.begin(), relative.shape.end(), rank <= 4 ? 3 : 1);
            relative.shape[axis] = extent;
            if (operation == "shuffle") {
                relative.shape[(value_of("axis", 1) + rank) % rank] *=
                    value_of("groups", 1) * value_of("group_size", 1);
            }
            all.push_back(relative);
        }
    }
    return all;
}

Workload::Workload(Description description, Rig &rig)
    : description_(std::move(description)), rig_(rig), context_(rig.context()),
      channels_last_(choice("layout", {"row_major", "channels_last"}) == 1) {
    static const std::map<std::string, void (Workload::*)()> operations = {
        {"shuffle", &Workload::prepare_shuffle},
        {"sqsum", &Workload::prepare_sqsum},
        {"normalize", &Workload::prepare_normalize},
        {"lrn", &Workload::prepare_lrn},
        {"pow", &Workload::prepare_pow},
        {"to_bf16", &Workload::prepare_to_bf16},
        {"add_to_bf16", &Workload::prepare_to_bf16},
        {"from_bf16", &Workload::prepare_from_bf16}};
    const auto found = operations.find(description_.operation);
    if (found == operations.end()) {
        throw std::invalid_argument("there is no operation '" + description_.operation + "'");
    }
    if (channels_last_ && description_.shape.size() < 2) {
        throw std::invalid_argument("layout is channels_last, but the shape has no axis 1");
    }
    (this->*found->second)();
    if (!description_.parameters.empty()) {
        throw std::invalid_argument(description_.operation + " has no parameter '" +
                                    description_.parameters.begin()->first + "'");
    }
}

std::vector<Tensor> Workload::operands() const {
    std::vector<Tensor> views;
    views.reserve(operands_.size());
    for (const Operand &operand : operands_) {
        views.push_back(operand.view());
    }
    return views;
}

double Workload::keep_result_of(const Work &work) {
    operands_.back().blank();
    const double seconds = rig_.run(work);
    kept_ = operands_.back().contents();
    return seconds;
}

Agreement Workload::compare_result_of(const Work &work) {
    operands_.back().blank();
    rig_.run(work);
    const Agreement agreement = operands_.back().compare(std::exchange(kept_, {}), least_scale_);
    return is_exact_ && agreement != Agreement::kSameBits ? Agreement::kWrong : agreement;
}

Tensor Workload::allocate(sylvite_dtype dtype, const std::vector<int64_t> &shape) {
    return operands_.emplace_back(rig_, dtype, shape, channels_last_).view();
}

Tensor Workload::input(double low, double high) {
    const Tensor view = allocate(description_.dtype, description_.shape);
    operands_.back().fill_randomly(operands_.size(), low, high);
    return view;
}

std::string Workload::word(const std::string &name, const std::string &fallback) {
    auto entry = description_.parameters.extract(name);
    return entry ? entry.mapped() : fallback;
}

double Workload::number(const std::string &name, double fallback) {
    return description_.parameters.count(name) != 0 ? parse<double>(name, word(name, ""))
                                                    : fallback;
}

int32_t Workload::choice(const std::string &name, const std::vector<std::string> &words) {
    const std::string given = word(name, words[0]);
    const auto found = std::find(words.begin(), words.end(), given);
    if (found == words.end()) {
        std::string message = name + " is '" + given + "', but must be one of:";
        for (const std::string &known : words) {
            message += " " + known;
        }
        throw std::invalid_argument(message);
    }
    return static_cast<int32_t>(found - words.begin());
}

template <class Integer>
int32_t Workload::integers(const std::string &name, const std::string &fallback, Integer *to) {
    const std::vector<std::string> items = split(word(name, fallback), 'x');
    if (items.empty() || items.size() > SYLVITE_MAX_RANK) {
        throw std::invalid_argument(name + " must have from 1 to 12 entries");
    }
    // One entry serves for every axis.
    for (size_t i = 0; i < SYLVITE_MAX_RANK; ++i) {
        to[i] = parse<Integer>(name, items[std::min(i, items.size() - 1)]);
    }
    return static_cast<int32_t>(items.size());
}

void Workload::prepare_shuffle() {
    is_exact_ = true;
    ShuffleOptions options;
    options.axis = parse<int32_t>("axis", word("axis", "1"));
    options.groups = parse<int64_t>("groups", word("groups", "0"));
    options.group_size = parse<int64_t>("group_size", word("group_size", "0"));
    options.backward = choice("backward", {"false", "true"});
    const Tensor x = input(-4, 4);
    call_ = [this, x, out = output(x.dtype), options] { shuffle(x, out, options, context_); };
}

void Workload::prepare_sqsum() {
    SqsumOptions options;
    options.axis_count = integers("window", "0", options.window);
    integers("stride", "0", options.stride);
    integers("lead", "0", options.lead);
    options.square = 1 - choice("square", {"true", "false"});
    least_scale_ = options.square != 0 ? 0 : 1;
    const Tensor x = input(-4, 4);
    const Tensor sums = sqsum_describe(x, options);
    const Tensor out = allocate(sums.dtype, {sums.shape, sums.shape + sums.rank});
    call_ = [this, x, out, options] { sqsum(x, out, options, context_); };
}

void Workload::prepare_normalize() {
    constexpr sylvite_eps_mode kModes[] = {SYLVITE_EPS_MAX_NORM, SYLVITE_EPS_ADD,
                                           SYLVITE_EPS_MAX_SUM};
    NormalizeOptions options;
    options.axis_count = integers("axis", "1", options.axes);
    options.eps = number("eps", options.eps);
    options.eps_mode = kModes[choice("eps_mode", {"max_norm", "add", "max_sum"})];
    options.scale = number("scale", options.scale);
    const Tensor x = input(-4, 4);
    call_ = [this, x, out = output(x.dtype), options] { normalize(x, out, options, context_); };
}

void Workload::prepare_lrn() {
    LrnOptions options(parse<int64_t>("size", word("size", "0")));
    options.axis_count = integers("axis", "1", options.axes);
    options.lead = parse<int64_t>("lead", word("lead", std::to_string(options.lead)));
    options.alpha = number("alpha", options.alpha);
    options.beta = number("beta", options.beta);
    options.k = number("k", options.k);
    const Tensor x = input(-40, 40);
    call_ = [this, x, out = output(x.dtype), options] { lrn(x, out, options, context_); };
}

void Workload::prepare_pow() {
    const PowOptions options(choice("accuracy", {"default", "fast", "high"}));
    const Tensor x = input(0.1, 10);
    if (description_.parameters.count("exponent") != 0) {
        call_ = [this, x, y = number("exponent", 0), out = output(x.dtype), options] {
            pow(x, y, out, options, context_);
        };
        return;
    }
    const Tensor y = input(-4, 4);
    call_ = [this, x, y, out = output(x.dtype), options] { pow(x, y, out, options, context_); };
}

void Workload::prepare_to_bf16() {
    is_exact_ = true;
    ToBf16Options options;
    options.rounding = choice("rounding", {"nearest", "truncate"});
    options.subnormals = choice("subnormals", {"keep", "flush"});
    const Tensor x = input(-4, 4);
    if (description_.operation == "to_bf16") {
        call_ = [this, x, out = output(SYLVITE_BF16), options] {
            to_bf16(x, out, options, context_);
        };
        return;
    }
    const Tensor add = input(-4, 4);
    call_ = [this, x, add, out = output(SYLVITE_BF16), options] {
        add_to_bf16(x, add, out, options, context_);
    };
}

void Workload::prepare_from_bf16() {
    is_exact_ = true;
    const Tensor x = input(-4, 4);
    call_ = [this, x, out = output(SYLVITE_F32)] { from_bf16(x, out, context_); };
}

}  // namespace sylvite::tune
