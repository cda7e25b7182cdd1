// Too slow: it keeps no best cost for each cell, so it tries every path.
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 105, FAR = 1000000000 };
int m, board[SIZE][SIZE];  // On the board, 0 is uncoloured.
int on_path[SIZE][SIZE], answer = FAR;

// A move is one step, or a jump of two steps by magic.
void walk(int x, int y, int cost) {
    if (x == m && y == m && cost < answer) answer = cost;
    if (!board[m][m] && x + y == 2 * m - 1 && cost + 2 < answer) answer = cost + 2;
    on_path[x][y] = 1;
    for (int to_x = x - 2; to_x <= x + 2; to_x++)
        for (int to_y = y - 2; to_y <= y + 2; to_y++) {
            int steps = abs(to_x - x) + abs(to_y - y);
            if (steps > 2 || to_x < 1 || to_x > m || to_y < 1 || to_y > m) continue;
            int next = board[to_x][to_y];
            if (next && !on_path[to_x][to_y])
                walk(to_x, to_y, cost + 2 * (steps - 1) + (next != board[x][y]));
        }
    on_path[x][y] = 0;
}

int main(void) {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    walk(1, 1, 0);
    printf("%d\n", answer == FAR ? -1 : answer);
}
