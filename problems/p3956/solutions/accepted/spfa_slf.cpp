// SPFA on twelve moves, small label first: a cell cheaper than the queue's front goes before it.
#include <cstdio>
#include <deque>

enum { SIZE = 1005, FAR = 1000000000 };
const int MOVES[12][2] = {{0, 1},  {1, 0},  {0, -1}, {-1, 0}, {0, 2},  {2, 0},
                          {0, -2}, {-2, 0}, {1, 1},  {1, -1}, {-1, 1}, {-1, -1}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.
bool queued[SIZE][SIZE];
struct Cell { int x, y; };

int main() {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    for (int x = 1; x <= m; x++)
        for (int y = 1; y <= m; y++) best[x][y] = FAR;
    best[1][1] = 0;
    std::deque<Cell> queue{{1, 1}};
    while (!queue.empty()) {
        const auto [x, y] = queue.front();
        queue.pop_front();
        queued[x][y] = false;
        for (int i = 0; i < 12; i++) {
            int to_x = x + MOVES[i][0], to_y = y + MOVES[i][1];
            if (to_x < 1 || to_y < 1 || !board[to_x][to_y]) continue;
            int cost = best[x][y] + (i < 4 ? 0 : 2) + (board[to_x][to_y] != board[x][y]);
            if (cost >= best[to_x][to_y]) continue;
            best[to_x][to_y] = cost;
            if (queued[to_x][to_y]) continue;
            queued[to_x][to_y] = true;
            if (!queue.empty() && cost < best[queue.front().x][queue.front().y])
                queue.push_front({to_x, to_y});
            else queue.push_back({to_x, to_y});
        }
    }
    int answer = best[m][m];
    if (m > 1 && best[m - 1][m] + 2 < answer) answer = best[m - 1][m] + 2;
    if (m > 1 && best[m][m - 1] + 2 < answer) answer = best[m][m - 1] + 2;
    printf("%d\n", answer == FAR ? -1 : answer);
}
