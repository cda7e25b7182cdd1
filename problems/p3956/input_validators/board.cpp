// The input validator of ICPC exports, which cannot call the grader's built-in one.
// Usage: board [m=LEAST..MOST] [n=LEAST..MOST] < INPUT; exits 42 if the input is valid.
#include <cstdio>
#include <cstdlib>
#include <set>
#include <utility>

struct Range {
    long least, most;
};

static long line = 1;

static void require(bool holds, const char *rule) {
    if (holds) return;
    std::fprintf(stderr, "line %ld: %s\n", line, rule);
    std::exit(43);
}

// A number without sign or leading zero, and the one character that must follow it.
static long number(Range range, char end) {
    long value = 0;
    int digits = 0, next;
    while ((next = std::getchar()) >= '0' && next <= '9') {
        require(digits++ == 0 || value > 0, "a number has a leading zero");
        value = value * 10 + (next - '0');
        require(value <= range.most, "a number is too large");
    }
    require(digits > 0, "expected a number");
    require(value >= range.least, "a number is too small");
    require(next == end, end == ' ' ? "expected one space" : "expected the end of the line");
    return value;
}

int main(int count, char **arguments) {
    Range sizes = {1, 100}, counts = {1, 1000};
    // A bound on the answer matches neither pattern: checking that would take a solver.
    for (int i = 1; i < count; i++) {
        std::sscanf(arguments[i], "m=%ld..%ld", &sizes.least, &sizes.most);
        std::sscanf(arguments[i], "n=%ld..%ld", &counts.least, &counts.most);
    }
    long m = number(sizes, ' ');
    long n = number(counts, '\n');
    std::set<std::pair<long, long>> cells;
    for (line++; n > 0; n--, line++) {
        long row = number({1, m}, ' ');
        long column = number({1, m}, ' ');
        number({0, 1}, '\n');
        require(cells.insert({row, column}).second, "a cell appears twice");
    }
    require(std::getchar() == EOF, "expected the end of the file");
    require(cells.count({1, 1}) == 1, "(1,1) has no colour");
    return 42;
}
