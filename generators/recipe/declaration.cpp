// Collects a signature. Nothing here throws: it runs before main().
#include <algorithm>

#include "generators/recipe/signature.h"
#include "sylvite/sqsum.h"

namespace sylvite::recipe {
namespace {

using detail::Operand;
using detail::Option;
using detail::Signature;

void note_mistake(Signature &signature, const std::string &message) {
    if (signature.mistake.empty()) {
        signature.mistake = message;
    }
}

Operand &add_operand(Signature &signature, const std::string &name, sylvitek_shape shape) {
    signature.latest_operand = static_cast<int>(signature.operands.size());
    signature.latest_option = -1;
    Operand &operand = signature.operands.emplace_back();
    operand.name = name;
    operand.shape = shape;
    return operand;
}

Option &add_option(Signature &signature, const std::string &name, sylvitek_option_kind kind,
                   int64_t default_value) {
    signature.latest_option = static_cast<int>(signature.options.size());
    signature.latest_operand = -1;
    Option &option = signature.options.emplace_back();
    option.name = name;
    option.kind = kind;
    option.integer = default_value;
    return option;
}

template <class Entry>
Entry &latest(Signature &signature, std::vector<Entry> &entries, int index, const char *message) {
    if (index >= 0) {
        return entries[index];
    }
    note_mistake(signature, message);
    static Entry unused;
    return unused;
}

Operand &latest_operand(Signature &signature) {
    return latest(signature, signature.operands, signature.latest_operand,
                  "a word that qualifies an operand, such as optional(), must follow one");
}

Option &latest_option(Signature &signature) {
    return latest(signature, signature.options, signature.latest_option,
                  "a word that qualifies an option, such as required(), must follow one");
}

// Adds an option that the family reads, and returns its index.
int add_own_option(Signature &signature, const std::string &name, sylvitek_option_kind kind,
                   int64_t default_value, const std::string &doc) {
    Option &option = add_option(signature, name, kind, default_value);
    option.doc = doc;
    option.required = option.positional = name == "size" || name == "window";
    option.none_default = name == "stride" || default_value == SYLVITE_LRN_CENTERED;
    return std::exchange(signature.latest_option, -1);
}

Declaration begin(const std::string &name, sylvitek_family family) {
    const auto signature = std::make_shared<Signature>();
    signature->name = name;
    signature->family = family;
    return Declaration(signature);
}

}  // namespace

Declaration map(const std::string &name) { return begin(name, SYLVITEK_MAP); }

Declaration along_axes(const std::string &name) {
    const Declaration declaration = begin(name, SYLVITEK_ALONG_AXES);
    Signature &s = *declaration.signature();
    s.axes_option = add_own_option(s, "axis", SYLVITEK_AXES, -1, "The axes that make up a row.");
    return declaration;
}

Declaration sliding_window(const std::string &name) {
    const Declaration declaration = begin(name, SYLVITEK_WINDOW);
    Signature &s = *declaration.signature();
    s.size_option = add_own_option(s, "size", SYLVITEK_INTEGER, 0, "Of the window on each axis.");
    s.options.back().least = 1;
    s.axes_option = add_own_option(s, "axis", SYLVITEK_AXES, 1, "The axes that windows slide on.");
    s.lead_option = add_own_option(s, "lead", SYLVITEK_INTEGER, SYLVITE_LRN_CENTERED,
                                   "The elements of a window before its own. The default, "
                                   "(size - 1) / 2, is ONNX's; PyTorch's is size / 2.");
    return declaration;
}

Declaration strided_window(const std::string &name) {
    const Declaration declaration = begin(name, SYLVITEK_WINDOW);
    Signature &s = *declaration.signature();
    s.size_option = add_own_option(s, "window", SYLVITEK_LIST, 0, "Its extents on the last axes.");
    s.options.back().least = 1;
    s.stride_option = add_own_option(s, "stride", SYLVITEK_LIST, 0,
                                     "From one window to the next; the window by default. Here "
                                     "and in lead, one integer serves for every axis.");
    s.options.back().least = 1;
    s.lead_option = add_own_option(s, "lead", SYLVITEK_LIST, 0,
                                   "How far before the tensor the first window starts.");
    return declaration;
}

Declaration detail::special(const std::string &name) { return begin(name, SYLVITEK_SPECIAL); }

Operation detail::keep_insides(Declaration &declaration) { return declaration.recipe(nullptr); }

Types detail::any_type() {
    Types all;
    for (int type = SYLVITE_I8; type <= SYLVITE_F8_E5M2; ++type) {
        all.push_back(static_cast<Type>(type));
    }
    return all;
}

Declaration &Declaration::input(const std::string &name) {
    const bool broadcasts =
        signature_->family == SYLVITEK_MAP || signature_->family == SYLVITEK_SPECIAL;
    add_operand(*signature_, name, broadcasts ? SYLVITEK_BROADCASTS : SYLVITEK_WHOLE);
    return *this;
}

Declaration &Declaration::output(const std::string &name) {
    const bool strided = signature_->stride_option >= 0;
    add_operand(*signature_, name, strided ? SYLVITEK_PER_WINDOW : SYLVITEK_WHOLE).is_output = true;
    return *this;
}

Declaration &Declaration::vector(const std::string &name) {
    add_operand(*signature_, name, SYLVITEK_OVER_AXES).types = floats();
    return *this;
}

Declaration &Declaration::vector(const std::string &name, const std::string &axis_option,
                                 int default_axis) {
    if (signature_->option_named(axis_option) < 0) {
        add_option(*signature_, axis_option, SYLVITEK_AXIS, default_axis).doc =
            "The axis that " + name + " runs along.";
    }
    Operand &operand = add_operand(*signature_, name, SYLVITEK_ALONG_AXIS);
    operand.types = floats();
    operand.axis_option = signature_->option_named(axis_option);
    if (signature_->options[operand.axis_option].kind != SYLVITEK_AXIS) {
        note_mistake(*signature_, "'" + axis_option + "' is already an option of another kind");
    }
    return *this;
}

Declaration &Declaration::leading() {
    latest_operand(*signature_);
    signature_->lead = std::max(signature_->latest_operand, 0);
    return *this;
}

Declaration &Declaration::types(const Types &allowed) {
    latest_operand(*signature_).types = allowed;
    return *this;
}

Declaration &Declaration::arithmetic_type() {
    latest_operand(*signature_).has_arithmetic_type = true;
    return *this;
}

Declaration &Declaration::optional(double if_absent) {
    Operand &operand = latest_operand(*signature_);
    operand.optional = true;
    operand.if_absent = if_absent;
    return *this;
}

Declaration &Declaration::keyword_only() {
    latest_operand(*signature_).keyword_only = true;
    return *this;
}

Declaration &Declaration::same_shape() {
    latest_operand(*signature_).shape = SYLVITEK_WHOLE;
    return *this;
}

Declaration &Declaration::per_row() {
    latest_operand(*signature_).shape = SYLVITEK_PER_ROW;
    return *this;
}

Declaration &Declaration::in_pairs() {
    latest_operand(*signature_).in_pairs = true;
    return types({Type::u8});
}

Declaration &Declaration::like(const std::string &name) {
    const int model = signature_->operand_named(name);
    Operand &operand = latest_operand(*signature_);
    if (model < 0 || model >= signature_->latest_operand ||
        !signature_->operands[model].is_vector()) {
        note_mistake(*signature_, "like() names '" + name + "', which is no earlier vector");
        return *this;
    }
    operand.like = model;
    operand.shape = signature_->operands[model].shape;
    operand.axis_option = signature_->operands[model].axis_option;
    operand.optional = signature_->operands[model].optional;
    return *this;
}

Declaration &Declaration::in_options(const std::string &field) {
    latest_operand(*signature_).field = field;
    return *this;
}

Declaration &Declaration::option(const std::string &name, double default_value, Rule rule) {
    Option &option = add_option(*signature_, name, SYLVITEK_REAL, 0);
    option.real = default_value;
    option.rule = rule;
    return *this;
}

Declaration &Declaration::integer(const std::string &name, int64_t default_value, int64_t least,
                                  int64_t most) {
    Option &option = add_option(*signature_, name, SYLVITEK_INTEGER, default_value);
    option.least = least;
    option.most = most;
    return *this;
}

Declaration &Declaration::unsigned_integer(const std::string &name) {
    add_option(*signature_, name, SYLVITEK_INTEGER, 0).is_unsigned = true;
    return *this;
}

Declaration &Declaration::flag(const std::string &name, bool default_value) {
    add_option(*signature_, name, SYLVITEK_FLAG, default_value ? 1 : 0);
    return *this;
}

Declaration &Declaration::choice(const std::string &name, const std::vector<std::string> &choices,
                                 const std::string &default_choice) {
    const auto found = std::find(choices.begin(), choices.end(), default_choice);
    if (found == choices.end()) {
        note_mistake(*signature_, "the default of '" + name + "' is not among its choices");
    }
    add_option(*signature_, name, SYLVITEK_CHOICE, found - choices.begin()).choices = choices;
    return *this;
}

Declaration &Declaration::axis(int default_axis) {
    if (signature_->family == SYLVITEK_SPECIAL) {
        add_option(*signature_, "axis", SYLVITEK_AXIS, default_axis);
    } else if (signature_->axes_option < 0) {
        note_mistake(*signature_, "only along_axes() and sliding_window() have an axis");
    } else {
        signature_->options[signature_->axes_option].integer = default_axis;
        signature_->latest_option = signature_->axes_option;
        signature_->latest_operand = -1;
    }
    return *this;
}

Declaration &Declaration::row_length(int length) {
    signature_->row_length = length;
    return *this;
}

Declaration &Declaration::index_offset(const std::string &name) {
    unsigned_integer(name);
    signature_->offset_option = signature_->latest_option;
    return *this;
}

Declaration &Declaration::required() {
    latest_option(*signature_).required = true;
    return *this;
}

Declaration &Declaration::none_default() {
    latest_option(*signature_).none_default = true;
    return *this;
}

Declaration &Declaration::added_later() {
    latest_option(*signature_).added_later = true;
    return *this;
}

Declaration &Declaration::needed_by(const std::string &option, const std::string &choice) {
    const int index = signature_->option_named(option);
    const auto choices =
        index < 0 ? std::vector<std::string>() : signature_->options[index].choices;
    const auto found = std::find(choices.begin(), choices.end(), choice);
    if (found == choices.end()) {
        note_mistake(*signature_,
                     "no earlier option '" + option + "' has the choice '" + choice + "'");
    }
    Option &own = latest_option(*signature_);
    own.none_default = true;
    own.needed_by = index;
    own.needing_choice = static_cast<int>(found - choices.begin());
    return *this;
}

Declaration &Declaration::positional() {
    if (signature_->latest_operand >= 0) {
        latest_operand(*signature_).type_positional = true;
    } else {
        latest_option(*signature_).positional = true;
    }
    return *this;
}

Declaration &Declaration::doc(const std::string &text) {
    Signature &s = *signature_;
    (s.latest_operand >= 0  ? s.operands[s.latest_operand].doc
     : s.latest_option >= 0 ? s.options[s.latest_option].doc
                            : s.doc) = text;
    return *this;
}

Declaration &Declaration::kernels_for(const std::vector<Types> &combinations,
                                      const FixedOptions &fixed) {
    signature_->combinations.push_back({combinations, fixed});
    return *this;
}

Declaration &Declaration::rarely_run() {
    std::vector<detail::Combinations> &all = signature_->combinations;
    latest(*signature_, all, static_cast<int>(all.size()) - 1,
           "rarely_run() must follow kernels_for()")
        .rarely_run = true;
    return *this;
}

Declaration &Declaration::in_f64_when(std::function<Value(Operands &)> condition) {
    signature_->f64_rule = std::move(condition);
    return *this;
}

Declaration &Declaration::declared_in(const std::string &header, const std::string &prefix,
                                      const std::vector<std::string> &reserved) {
    signature_->header = header;
    signature_->prefix = prefix;
    signature_->reserved = reserved;
    return *this;
}

Declaration &Declaration::options_of(const std::string &operation) {
    signature_->options_of = operation;
    return *this;
}

Declaration &Declaration::form_of(const std::string &operation) {
    signature_->form_of = operation;
    return unlisted();
}

Declaration &Declaration::unlisted() {
    signature_->unlisted = true;
    return *this;
}

Declaration &Declaration::described_by_hand() {
    signature_->described_by_hand = true;
    return *this;
}

Operation Declaration::recipe(std::function<Results(Operands &)> arithmetic) {
    signature_->recipe = std::move(arithmetic);
    detail::enlist(signature_);
    return {};
}

}  // namespace sylvite::recipe
