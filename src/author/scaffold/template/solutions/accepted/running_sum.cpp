// Kadane's algorithm: the best sum that ends here extends the previous one, if that is positive.
#include <cstdio>

int main() {
    int n;
    if (std::scanf("%d", &n) != 1) return 1;
    long long best = -1000000000, ending_here = 0;
    for (int value; n-- > 0 && std::scanf("%d", &value) == 1;) {
        ending_here = (ending_here > 0 ? ending_here : 0) + value;
        if (ending_here > best) best = ending_here;
    }
    std::printf("%lld\n", best);
}
