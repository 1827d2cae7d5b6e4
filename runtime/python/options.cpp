// Python's values into an options struct. The library checks what the struct can express.
#include "python/arguments.h"
#include "python/binding.h"

namespace sylvite::python {
namespace {

using nb::handle;

// Where None has a value in C, such as 0, that value must not pass for a number.
int64_t checked_least(const sylvitek_option &option, int64_t value) {
    if (option.none_default != 0 && value < option.least) {
        raise(PyExc_ValueError, "%s is %lld, but must be at least %lld", option.name,
              static_cast<long long>(value), static_cast<long long>(option.least));
    }
    return value;
}

uint64_t unsigned_integer(const char *name, handle value) {
    if (PyIndex_Check(value.ptr()) == 0) {
        raise(PyExc_TypeError, "%s is %R, but must be an integer", name, value.ptr());
    }
    const uint64_t result = PyLong_AsUnsignedLongLong(checked(PyNumber_Index(value.ptr())).ptr());
    if (result == UINT64_MAX && PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        raise(PyExc_ValueError, "%s is %R, but must be from 0 to 2**64 - 1", name, value.ptr());
    }
    return result;
}

// The window says how long the lists are. In the others, one integer serves for every axis.
void read_list(const sylvitek_operation &operation, const sylvitek_option &option, handle value,
               OptionsStruct &options) {
    const sylvitek_option &window = operation.options[operation.size_option];
    int64_t entries[SYLVITE_MAX_RANK];
    const int32_t given = integers(option.name, value, entries);
    if (&option == &window) {
        options.set(option.count_field, given);
    }
    const auto count = options.get<int32_t>(option.count_field);
    if (given != count && is_list(value)) {
        raise(PyExc_ValueError, "%s is %R, but must have one entry for each of %s's %d axes",
              option.name, value.ptr(), window.name, count);
    }
    for (int32_t axis = 0; axis < count; ++axis) {
        entries[axis] = checked_least(option, entries[axis < given ? axis : 0]);
    }
    options.set(option.field, entries, count);
}

void refuse_none_if_needed(const sylvitek_operation &operation, const sylvitek_option &option,
                           const OptionsStruct &options) {
    if (option.needed_by >= 0) {
        const sylvitek_option &other = operation.options[option.needed_by];
        if (options.get<int32_t>(other.field) == option.needing_choice) {
            raise(PyExc_ValueError, "%s is None, but must be given as %s is '%s'", option.name,
                  other.name, other.choices[option.needing_choice]);
        }
    }
}

}  // namespace

void read_option(const sylvitek_operation &operation, int index, handle value,
                 OptionsStruct &options) {
    const sylvitek_option &option = operation.options[index];
    const char *name = option.name;
    if (value.is_none() && option.none_default != 0) {
        refuse_none_if_needed(operation, option, options);
        return;
    }
    switch (option.kind) {
    case SYLVITEK_REAL: options.set(option.field, real(name, value)); break;
    case SYLVITEK_FLAG: options.set(option.field, flag(value)); break;
    case SYLVITEK_AXIS: options.set(option.field, integer<int32_t>(name, value)); break;
    case SYLVITEK_LIST: read_list(operation, option, value, options); break;
    case SYLVITEK_CHOICE:
        options.set(option.field,
                    choice(name, value, option.choices, internal::choice_count(option)));
        break;
    case SYLVITEK_AXES: {
        int32_t axes[SYLVITE_MAX_RANK];
        const int32_t count = integers(name, value, axes);
        options.set(option.count_field, count);
        for (int32_t place = 0; place < count; ++place) {
            options.set(option.field + (place * int32_t{sizeof(int32_t)}), axes[place]);
        }
        break;
    }
    default:
        if (option.is_unsigned != 0) {
            options.set(option.field, unsigned_integer(name, value));
        } else {
            options.set(option.field, checked_least(option, integer<int64_t>(name, value)));
        }
    }
}

}  // namespace sylvite::python
