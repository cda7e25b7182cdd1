// Dijkstra on the statement's own steps. Magic is best spent on the colour already underfoot,
// so a position is a cell and the colour that it has while we stand on it.
#include <array>
#include <functional>
#include <iostream>
#include <queue>
#include <tuple>
#include <vector>

constexpr int UNCOLOURED = -1;
constexpr int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};

int least_cost(const std::vector<std::vector<int>>& board) {
    const int m = board.size();
    std::vector settled(m, std::vector<std::array<bool, 2>>(m));
    using Entry = std::tuple<int, int, int, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
    queue.emplace(0, 0, 0, board[0][0]);
    while (!queue.empty()) {
        const auto [cost, x, y, colour] = queue.top();
        queue.pop();
        if (x == m - 1 && y == m - 1) return cost;
        if (settled[x][y][colour]) continue;
        settled[x][y][colour] = true;
        for (const auto& [down, right] : STEPS) {
            const int to_x = x + down, to_y = y + right;
            if (to_x < 0 || to_x >= m || to_y < 0 || to_y >= m) continue;
            const int next = board[to_x][to_y];
            if (next != UNCOLOURED) {
                queue.emplace(cost + (next != colour), to_x, to_y, next);
            } else if (board[x][y] != UNCOLOURED) {
                queue.emplace(cost + 2, to_x, to_y, colour);
            }
        }
    }
    return -1;
}

int main() {
    int m, n;
    std::cin >> m >> n;
    std::vector board(m, std::vector(m, UNCOLOURED));
    for (int x, y, colour; n-- > 0 && std::cin >> x >> y >> colour;) board[x - 1][y - 1] = colour;
    std::cout << least_cost(board) << '\n';
}
