// Wrong: its table of moves lacks the jump up and to the left.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int MOVES[11][2] = {{0, 1},  {1, 0},  {0, -1}, {-1, 0}, {0, 2},  {2, 0},
                          {0, -2}, {-2, 0}, {1, 1},  {1, -1}, {-1, 1}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.

void walk(int x, int y, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    for (int i = 0; i < 11; i++) {
        int to_x = x + MOVES[i][0], to_y = y + MOVES[i][1];
        if (to_x < 1 || to_x > m || to_y < 1 || to_y > m || !board[to_x][to_y]) continue;
        walk(to_x, to_y, cost + (i < 4 ? 0 : 2) + (board[to_x][to_y] != board[x][y]));
    }
}

int main(void) {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    for (int x = 1; x <= m; x++)
        for (int y = 1; y <= m; y++) best[x][y] = FAR;
    walk(1, 1, 0);
    int answer = best[m][m];
    if (m > 1 && best[m - 1][m] + 2 < answer) answer = best[m - 1][m] + 2;
    if (m > 1 && best[m][m - 1] + 2 < answer) answer = best[m][m - 1] + 2;
    printf("%d\n", answer == FAR ? -1 : answer);
}
