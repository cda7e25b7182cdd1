// Stores the sum in 32 bits, so it overflows on large inputs.
#include <cstdio>

int main() {
    int n;
    if (std::scanf("%d", &n) != 1) return 1;
    int best = -1000000000, ending_here = 0;
    for (int value; n-- > 0 && std::scanf("%d", &value) == 1;) {
        ending_here = static_cast<int>((ending_here > 0 ? ending_here : 0LL) + value);
        if (ending_here > best) best = ending_here;
    }
    std::printf("%d\n", best);
}
