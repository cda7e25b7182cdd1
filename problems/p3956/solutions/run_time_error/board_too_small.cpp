// Crashes: it counts from 1 in arrays of 100, so the last row and column of the largest board are
// missing.
#include <array>
#include <cstdio>

enum { SIZE = 100, FAR = 1000000000 };
const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int m;
std::array<std::array<int, SIZE>, SIZE> board, best;  // On the board, 0 is uncoloured.

void walk(int x, int y, int colour, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    for (int i = 0; i < 4; i++) {
        int to_x = x + STEPS[i][0], to_y = y + STEPS[i][1];
        if (to_x < 1 || to_x > m || to_y < 1 || to_y > m) continue;
        int next = board[to_x][to_y];
        if (next) walk(to_x, to_y, next, cost + (next != colour));
        else if (board[x][y]) walk(to_x, to_y, colour, cost + 2);
    }
}

int main() {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board.at(x).at(y) = colour + 1;
    for (int x = 1; x <= m; x++)
        for (int y = 1; y <= m; y++) best.at(x).at(y) = FAR;
    walk(1, 1, board[1][1], 0);
    printf("%d\n", best[m][m] == FAR ? -1 : best[m][m]);
}
