#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

namespace sylvite::tool {

// Files and folders that the destructor removes, or else a signal that ends the process, unless
// they have been kept. For one thread; the newest object must be destroyed first.
class Temporary {
public:
    Temporary();
    Temporary(const Temporary &) = delete;
    Temporary &operator=(const Temporary &) = delete;
    ~Temporary();

    // `create` makes a file or an empty folder and returns its path. No signal comes between that
    // and noting the path.
    void add(const std::function<std::string()> &create);
    void keep();

private:
    static void remove_all();
    void remove() const;

    static std::atomic<const Temporary *> newest_;
    const Temporary *older_;
    std::vector<std::string> paths_;
};

}  // namespace sylvite::tool
