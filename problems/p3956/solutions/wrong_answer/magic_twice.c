// Wrong: it casts magic from a cell that magic coloured.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int m, board[SIZE][SIZE], best[SIZE][SIZE];  // On the board, 0 is uncoloured.
int underfoot[SIZE][SIZE], queued[SIZE][SIZE];
struct Cell { int x, y; } queue[SIZE * SIZE];
long head, tail;

void relax(int x, int y, int colour, int cost) {
    if (cost >= best[x][y]) return;
    best[x][y] = cost;
    underfoot[x][y] = colour;
    if (!queued[x][y]) queue[tail++ % (m * m)] = (struct Cell){x, y};
    queued[x][y] = 1;
}

int main(void) {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    for (int x = 1; x <= m; x++)
        for (int y = 1; y <= m; y++) best[x][y] = FAR;
    relax(1, 1, board[1][1], 0);
    while (head < tail) {
        struct Cell from = queue[head++ % (m * m)];
        int x = from.x, y = from.y, colour = underfoot[x][y];
        queued[x][y] = 0;
        for (int i = 0; i < 4; i++) {
            int to_x = x + STEPS[i][0], to_y = y + STEPS[i][1];
            if (to_x < 1 || to_x > m || to_y < 1 || to_y > m) continue;
            int next = board[to_x][to_y];
            if (next) relax(to_x, to_y, next, best[x][y] + (next != colour));
            else relax(to_x, to_y, colour, best[x][y] + 2);
        }
    }
    printf("%d\n", best[m][m] == FAR ? -1 : best[m][m]);
}
