// Wrong: it may step just outside the board, where the zeroed array reads as red.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.

void walk(int x, int y, int colour, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    for (int i = 0; i < 4; i++) {
        int to_x = x + STEPS[i][0], to_y = y + STEPS[i][1];
        if (to_x < 0 || to_x > m || to_y < 0 || to_y > m) continue;
        int next = board[to_x][to_y];
        if (next) walk(to_x, to_y, next, cost + (next != colour));
        else if (board[x][y]) walk(to_x, to_y, colour, cost + 2);
    }
}

int main(void) {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    for (int i = 0; i <= m; i++) board[0][i] = board[i][0] = 1;
    for (int x = 0; x <= m; x++)
        for (int y = 0; y <= m; y++) best[x][y] = FAR;
    walk(1, 1, board[1][1], 0);
    printf("%d\n", best[m][m] == FAR ? -1 : best[m][m]);
}
