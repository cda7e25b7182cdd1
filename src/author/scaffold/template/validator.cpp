// Checks every byte of an input. It prints name=value for the bounds in problem.toml.
#include <cstdio>
#include <cstdlib>

static void require(bool condition, const char *message) {
    if (!condition) {
        std::fprintf(stderr, "%s\n", message);
        std::exit(1);
    }
}

// Reads an integer from min to max in canonical form, followed by the character separator.
static long long read_integer(long long min, long long max, char separator) {
    int c = std::getchar(), digits = 0;
    const bool negative = c == '-';
    long long value = 0;
    for (c = negative ? std::getchar() : c; c >= '0' && c <= '9'; c = std::getchar()) {
        require(++digits <= 18 && (digits == 1 || value > 0), "a number is too long, or has a leading zero");
        value = value * 10 + (c - '0');
    }
    require(digits > 0 && !(negative && value == 0), "expected a number");
    require(c == separator, separator == ' ' ? "expected one space" : "expected the end of the line");
    value = negative ? -value : value;
    require(min <= value && value <= max, "a number is out of range");
    return value;
}

int main() {
    const long long n = read_integer(1, 10000, '\n');
    for (long long i = 1; i <= n; i++) read_integer(-1000000000, 1000000000, i < n ? ' ' : '\n');
    require(std::getchar() == EOF, "expected the end of the input");
    std::printf("n=%lld\n", n);
}
