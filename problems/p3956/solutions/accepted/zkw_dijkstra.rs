// Dijkstra on adjacency lists of the twelve moves, with a bottom-up segment tree for a heap.
use std::collections::HashMap;

const FAR: u32 = u32::MAX;

/// Each node holds the least (cost, cell) among the open cells below it.
struct Tree(Vec<(u32, usize)>);

impl Tree {
    fn set(&mut self, cell: usize, cost: u32) {
        let mut node = self.0.len() / 2 + cell;
        self.0[node] = (cost, cell);
        while node > 1 {
            node /= 2;
            self.0[node] = self.0[2 * node].min(self.0[2 * node + 1]);
        }
    }
}

fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let numbers: Vec<i32> = text.split_whitespace().flat_map(str::parse).collect();
    let m = numbers[0];
    let cells: Vec<&[i32]> = numbers[2..].chunks(3).collect();
    let index: HashMap<_, _> = cells.iter().map(|c| (c[0], c[1])).zip(0_usize..).collect();

    let mut edges = vec![Vec::new(); cells.len()];
    for (from, cell) in cells.iter().enumerate() {
        for down in -2..=2_i32 {
            for right in down.abs() - 2..=2 - down.abs() {
                if let Some(&to) = index.get(&(cell[0] + down, cell[1] + right)) {
                    let magic = if down.abs() + right.abs() == 2 { 2 } else { 0 };
                    edges[from].push((to, magic + u32::from(cell[2] != cells[to][2])));
                }
            }
        }
    }

    let mut best = vec![FAR; cells.len()];
    let mut open = Tree(vec![(FAR, 0); 2 * cells.len()]);
    best[index[&(1, 1)]] = 0;
    open.set(index[&(1, 1)], 0);
    while let (cost @ ..FAR, from) = open.0[1] {
        open.set(from, FAR);
        for &(to, price) in &edges[from] {
            if cost + price < best[to] {
                best[to] = cost + price;
                open.set(to, best[to]);
            }
        }
    }

    let cost_at = |cell| index.get(&cell).map_or(FAR, |&at| best[at]);
    let by_magic = cost_at((m - 1, m)).min(cost_at((m, m - 1))).saturating_add(2);
    match cost_at((m, m)).min(by_magic) {
        FAR => println!("-1"),
        cost => println!("{cost}"),
    }
}
