// Wrong: it memoises the cost to the goal, though that was found while other cells were barred.
#include <stdio.h>

enum { SIZE = 105, FAR = 1000000000 };
const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int m, board[SIZE][SIZE];  // On the board, 0 is uncoloured.
int seen[SIZE][SIZE][3], memo[SIZE][SIZE][3];

int to_goal(int x, int y, int colour) {
    if (x == m && y == m) return 0;
    if (seen[x][y][colour]) return memo[x][y][colour];
    seen[x][y][colour] = 1;
    int least = memo[x][y][colour] = FAR;
    for (int i = 0; i < 4; i++) {
        int to_x = x + STEPS[i][0], to_y = y + STEPS[i][1];
        if (to_x < 1 || to_x > m || to_y < 1 || to_y > m) continue;
        int next = board[to_x][to_y], cost = FAR;
        if (next) cost = to_goal(to_x, to_y, next) + (next != colour);
        else if (board[x][y]) cost = to_goal(to_x, to_y, colour) + 2;
        if (cost < least) least = cost;
    }
    return memo[x][y][colour] = least;
}

int main(void) {
    int n;
    scanf("%d %d", &m, &n);
    for (int x, y, colour; n-- > 0 && scanf("%d %d %d", &x, &y, &colour) == 3;)
        board[x][y] = colour + 1;
    int answer = to_goal(1, 1, board[1][1]);
    printf("%d\n", answer == FAR ? -1 : answer);
}
