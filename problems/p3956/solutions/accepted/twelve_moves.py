# Best-first search on twelve moves between coloured cells: magic is a jump of two steps.
import sys
from heapq import heappop, heappush

Cell = tuple[int, int]
MOVES: list[tuple[int, int, int]] = [
    (down, right, 2 * (abs(down) + abs(right) - 1))
    for down in range(-2, 3)
    for right in range(-2, 3)
    if 1 <= abs(down) + abs(right) <= 2
]


def least_cost(m: int, board: dict[Cell, int]) -> int:
    settled: dict[Cell, int] = {}
    heap: list[tuple[int, Cell]] = [(0, (1, 1))]
    while heap:
        cost, cell = heappop(heap)
        if cell in settled:
            continue
        settled[cell] = cost
        for down, right, magic in MOVES:
            to = (cell[0] + down, cell[1] + right)
            if to in board and to not in settled:
                heappush(heap, (cost + magic + (board[to] != board[cell]), to))
    if (m, m) in board:
        return settled.get((m, m), -1)
    beside = [(m - 1, m), (m, m - 1)]
    return min((settled[cell] + 2 for cell in beside if cell in settled), default=-1)


m, _, *rest = map(int, sys.stdin.read().split())
print(least_cost(m, dict(zip(zip(rest[0::3], rest[1::3]), rest[2::3]))))
