// Reads a round count and a table size in MiB. Each round updates a random table entry, so a size
// of 0 (one entry) is CPU-bound and a large size is memory-bound.
#include <cstdint>
#include <cstdio>
#include <vector>

int main() {
    long round_count = 0, mebibytes = 0;
    std::scanf("%ld %ld", &round_count, &mebibytes);
    std::vector<uint64_t> table(mebibytes ? mebibytes << 17 : 1, 1);
    uint64_t state = 1;
    while (round_count--) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        table[(state >> 33) & (table.size() - 1)] += state;
    }
    std::puts(table[0] == 0 ? "unlucky" : "ok");
}
