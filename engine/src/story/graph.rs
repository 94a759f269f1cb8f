//! Walks over stories that wait for each other. None recurses: a chain may be 50,000 long.

/// For each story, by position, the stories that it leads to.
pub type Edges = Vec<Vec<usize>>;

pub fn reversed(edges: &Edges) -> Edges {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|to| reversed[*to].push(from));
    }
    reversed
}

/// `start` and all that it leads to, less those seen before.
pub fn reach(edges: &Edges, start: usize, seen: &mut [bool]) -> Vec<usize> {
    let mut is_new = |node: usize| !std::mem::replace(&mut seen[node], true);
    let mut reached = Vec::from_iter(is_new(start).then_some(start));
    let mut next = 0;
    while let Some(&node) = reached.get(next) {
        reached.extend(edges[node].iter().copied().filter(|to| is_new(*to)));
        next += 1;
    }
    reached
}

/// Each group whose members all lead to each other, by Kosaraju's algorithm.
pub fn cycles(edges: &Edges) -> Vec<Vec<usize>> {
    let mut finished = Vec::with_capacity(edges.len());
    let mut seen = vec![false; edges.len()];
    let mut path = Vec::new();
    for start in 0..edges.len() {
        if !std::mem::replace(&mut seen[start], true) {
            path.push((start, edges[start].iter()));
        }
        while let Some((node, targets)) = path.last_mut() {
            if let Some(&next) = targets.find(|to| !seen[**to]) {
                seen[next] = true;
                path.push((next, edges[next].iter()));
            } else {
                finished.push(*node);
                path.pop();
            }
        }
    }
    let reversed = reversed(edges);
    seen.fill(false);
    let groups = finished.into_iter().rev().map(|node| reach(&reversed, node, &mut seen));
    let is_cycle =
        |group: &Vec<usize>| group.len() > 1 || group.iter().any(|only| edges[*only].contains(only));
    let mut cycles: Vec<_> = groups.filter(is_cycle).collect();
    cycles.iter_mut().for_each(|cycle| cycle.sort_unstable());
    cycles.sort_unstable();
    cycles
}
