#pragma once

#include <array>
#include <cassert>
#include <initializer_list>
#include <type_traits>

namespace sylvite::internal {

// A short list on the stack. Unused slots are neither cleared nor copied, which keeps the fixed
// cost of a call proportional to its rank rather than to the highest rank.
template <class T, int Capacity> class FixedVector {
    static_assert(std::is_trivial_v<T>);

public:
    FixedVector() {}  // NOLINT(modernize-use-equals-default): `= default` would let {} clear it.
    FixedVector(std::initializer_list<T> items) {
        for (const T &item : items) {
            push_back(item);
        }
    }
    FixedVector(const FixedVector &other) { *this = other; }
    FixedVector &operator=(const FixedVector &other) {
        if (this != &other) {
            size_ = 0;
            for (const T &item : other) {
                push_back(item);
            }
        }
        return *this;
    }

    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }
    T &operator[](int index) { return items_[index]; }
    const T &operator[](int index) const { return items_[index]; }
    T *begin() { return items_.data(); }
    T *end() { return items_.data() + size_; }
    [[nodiscard]] const T *begin() const { return items_.data(); }
    [[nodiscard]] const T *end() const { return items_.data() + size_; }
    T &back() { return items_[size_ - 1]; }

    void push_back(const T &item) {
        assert(size_ < Capacity);
        items_[size_++] = item;
    }

    void truncate(int size) { size_ = size; }

    void insert(int index, T item) {
        push_back(item);
        for (int i = size_ - 1; i > index; --i) {
            items_[i] = items_[i - 1];
        }
        items_[index] = item;
    }

    T take(int index) {
        const T item = items_[index];
        for (int i = index + 1; i < size_; ++i) {
            items_[i - 1] = items_[i];
        }
        --size_;
        return item;
    }

    // Stable, and quick on the nearly ordered lists that shapes are.
    template <class Less> void sort(const Less &less) {
        for (int next = 1; next < size_; ++next) {
            for (int i = next; i > 0 && less(items_[i], items_[i - 1]); --i) {
                std::swap(items_[i], items_[i - 1]);
            }
        }
    }

private:
    int size_ = 0;
    std::array<T, Capacity> items_;
};

}  // namespace sylvite::internal
