// Wrong: it numbers the cells row by row and checks only the number, so a move can leave one side
// and enter the other.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int MOVES[12][2] = {{0, 1},  {1, 0},  {0, -1}, {-1, 0}, {0, 2},  {2, 0},
                          {0, -2}, {-2, 0}, {1, 1},  {1, -1}, {-1, 1}, {-1, -1}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.

void walk(int x, int y, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    for (int i = 0; i < 12; i++) {
        int to = (x - 1 + MOVES[i][0]) * m + y - 1 + MOVES[i][1];
        int to_x = to / m + 1, to_y = to % m + 1;
        if (to < 0 || to >= m * m || !board[to_x][to_y]) continue;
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
