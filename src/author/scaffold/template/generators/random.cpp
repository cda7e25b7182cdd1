// Usage: random N MIN MAX SEED. Prints N integers from MIN to MAX.
// The same arguments must always give the same test, so never seed from the clock.
#include <cstdio>
#include <cstdlib>

// A linear congruential generator. The standard distributions differ between C++ libraries.
static unsigned long long next_random(unsigned long long &state) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 24;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        std::fputs("usage: random N MIN MAX SEED\n", stderr);
        return 1;
    }
    const long long n = std::atoll(argv[1]), min = std::atoll(argv[2]), max = std::atoll(argv[3]);
    unsigned long long state = std::strtoull(argv[4], nullptr, 10);
    std::printf("%lld\n", n);
    for (long long i = 1; i <= n; i++) {
        const long long value = min + static_cast<long long>(next_random(state) % (max - min + 1));
        std::printf("%lld%c", value, i < n ? ' ' : '\n');
    }
}
