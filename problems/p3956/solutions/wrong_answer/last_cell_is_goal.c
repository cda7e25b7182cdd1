// Wrong: it takes the last cell of the input for the goal.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int MOVES[12][2] = {{0, 1},  {1, 0},  {0, -1}, {-1, 0}, {0, 2},  {2, 0},
                          {0, -2}, {-2, 0}, {1, 1},  {1, -1}, {-1, 1}, {-1, -1}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.

void walk(int x, int y, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    for (int i = 0; i < 12; i++) {
        int to_x = x + MOVES[i][0], to_y = y + MOVES[i][1];
        if (to_x < 1 || to_x > m || to_y < 1 || to_y > m || !board[to_x][to_y]) continue;
        walk(to_x, to_y, cost + (i < 4 ? 0 : 2) + (board[to_x][to_y] != board[x][y]));
    }
}

int main(void) {
    int n, x, y;
    scanf("%d %d", &m, &n);
    for (int colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    for (int x = 1; x <= m; x++)
        for (int y = 1; y <= m; y++) best[x][y] = FAR;
    walk(1, 1, 0);
    printf("%d\n", best[x][y] == FAR ? -1 : best[x][y]);
}
