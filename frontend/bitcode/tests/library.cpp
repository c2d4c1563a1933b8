// Much of what a module can hold: templates, exceptions, atomics, virtual calls and wide numbers.
#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
    virtual long double area() const = 0;
};

struct Circle : Shape {
    long double radius = 1.25L;
    long double area() const override { return 3.14159265358979323846L * radius * radius; }
};

std::atomic<long> total;
thread_local int depth = 3;
unsigned __int128 wide = ~static_cast<unsigned __int128>(0) / 3;

Shape *circle() { return new Circle; }

long count(std::vector<std::string> words) {
    std::sort(words.begin(), words.end());
    std::map<std::string, int> seen;
    try {
        for (const auto &word : words) {
            seen[word.substr(static_cast<size_t>(depth))]++;
        }
    } catch (const std::out_of_range &) {
        long expected = 0;
        total.compare_exchange_weak(expected, -1, std::memory_order_acq_rel);
    }
    std::atomic_thread_fence(std::memory_order_release);
    return total += static_cast<long>(seen.size());
}
