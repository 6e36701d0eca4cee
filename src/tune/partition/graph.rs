//! Traffic as an undirected graph, whose vertices are ranks or groups of them.

/// Weights are scaled to sum to less than this many bits, so that no gain overflows.
const WEIGHT_BITS: u32 = 60;
/// A vertex takes as much work as this many edges.
const VERTEX_WORK: usize = 16;

pub struct Graph {
    starts: Vec<usize>,
    edges: Vec<(u32, i64)>,
    /// The ranks in each vertex.
    pub sizes: Vec<u32>,
}

impl Graph {
    fn with_room(edges: usize) -> Self {
        Self { starts: vec![0], edges: Vec::with_capacity(edges), sizes: Vec::new() }
    }

    fn end_vertex(&mut self, size: u32) {
        self.starts.push(self.edges.len());
        self.sizes.push(size);
    }

    /// Adds to the edge of the vertex that is being built. `places` has where each neighbour was last put.
    fn add(&mut self, places: &mut [usize], to: u32, weight: i64) {
        let (place, start) = (&mut places[to as usize], self.starts[self.sizes.len()]);
        if (start..self.edges.len()).contains(place) {
            self.edges[*place].1 += weight;
        } else {
            *place = self.edges.len();
            self.edges.push((to, weight));
        }
    }

    /// From who sends whom how many bytes. An edge has those of both directions.
    pub fn new(ranks: usize, flows: impl Iterator<Item = (u32, u32, u64)> + Clone) -> Self {
        let (mut ends, mut all_bytes) = (vec![0; ranks + 1], 0);
        for (from, to, bytes) in flows.clone() {
            ends[from as usize + 1] += 1;
            ends[to as usize + 1] += 1;
            all_bytes += u128::from(bytes);
        }
        let shift = (u128::BITS - all_bytes.leading_zeros()).saturating_sub(WEIGHT_BITS);
        (0..ranks).for_each(|rank| ends[rank + 1] += ends[rank]);
        let mut halves = vec![(0, 0); ends[ranks]];
        for (from, to, bytes) in flows {
            for (own, other) in [(from, to), (to, from)] {
                halves[ends[own as usize]] = (other, (bytes >> shift) as i64);
                ends[own as usize] += 1;
            }
        }
        let (mut graph, mut places) = (Self::with_room(halves.len()), vec![usize::MAX; ranks]);
        let mut start = 0;
        for end in &ends[..ranks] {
            let row = &mut halves[std::mem::replace(&mut start, *end)..*end];
            // The order of a file's rows must not change the map.
            row.sort_by_key(|(to, _)| *to);
            row.iter().for_each(|(to, weight)| graph.add(&mut places, *to, *weight));
            graph.end_vertex(1);
        }
        graph
    }

    pub fn vertices(&self) -> usize {
        self.sizes.len()
    }

    /// What one pass over it costs.
    pub fn work(&self) -> usize {
        self.edges.len() + VERTEX_WORK * self.vertices()
    }

    pub fn work_of(&self, members: &[u32]) -> usize {
        members.iter().map(|member| self.edges(*member as usize).len() + VERTEX_WORK).sum()
    }

    pub fn edges(&self, vertex: usize) -> &[(u32, i64)] {
        &self.edges[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// The weight of the edges whose ends are in different parts.
    pub fn cut<T: PartialEq>(&self, part_of: &[T]) -> i64 {
        let of_vertex = |vertex: usize| -> i64 {
            let edges = self.edges(vertex).iter();
            edges
                .map(|(to, weight)| weight * i64::from(part_of[*to as usize] != part_of[vertex]))
                .sum()
        };
        (0..self.vertices()).map(of_vertex).sum::<i64>() / 2
    }

    /// `place` gives a member's position among the members.
    pub fn among(&self, members: &[u32], place: impl Fn(usize) -> Option<u32>) -> Self {
        let most = members.iter().map(|member| self.edges(*member as usize).len()).sum();
        let mut graph = Self::with_room(most);
        for member in members.iter().map(|member| *member as usize) {
            let edges = self.edges(member).iter();
            graph
                .edges
                .extend(edges.filter_map(|(to, weight)| Some((place(*to as usize)?, *weight))));
            graph.end_vertex(self.sizes[member]);
        }
        graph
    }

    /// With each group as one vertex.
    pub fn contracted<'a>(
        &self,
        groups: impl ExactSizeIterator<Item = &'a [u32]>,
        group_of: &[u32],
    ) -> Self {
        let mut graph = Self::with_room(self.edges.len());
        let mut places = vec![usize::MAX; groups.len()];
        for (own, members) in (0..).zip(groups) {
            for (to, weight) in members.iter().flat_map(|member| self.edges(*member as usize)) {
                if group_of[*to as usize] != own {
                    graph.add(&mut places, group_of[*to as usize], *weight);
                }
            }
            graph.end_vertex(members.iter().map(|member| self.sizes[*member as usize]).sum());
        }
        graph
    }
}
