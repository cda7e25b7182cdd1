// Too slow: it expands every entry that it pops, so a cell is queued once for each cheapest path.
#include <algorithm>
#include <cstdio>
#include <vector>

enum { SIZE = 105 };
const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int m, board[SIZE][SIZE];  // On the board, 0 is uncoloured.
bool settled[SIZE][SIZE];

struct Entry {
    int cost, x, y, colour;
    bool operator<(const Entry& other) const { return cost < other.cost; }
};

int least_cost() {
    std::vector<Entry> queue;
    queue.push_back({0, 1, 1, board[1][1]});
    while (!queue.empty()) {
        std::swap(*std::min_element(queue.rbegin(), queue.rend()), queue.back());
        const auto [cost, x, y, colour] = queue.back();
        queue.pop_back();
        if (x == m && y == m) return cost;
        settled[x][y] = true;
        for (const auto& [down, right] : STEPS) {
            int to_x = x + down, to_y = y + right;
            if (to_x < 1 || to_x > m || to_y < 1 || to_y > m || settled[to_x][to_y]) continue;
            int next = board[to_x][to_y];
            if (next) queue.push_back({cost + (next != colour), to_x, to_y, next});
            else if (board[x][y]) queue.push_back({cost + 2, to_x, to_y, colour});
        }
    }
    return -1;
}

int main() {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    printf("%d\n", least_cost());
}
