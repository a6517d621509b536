//! What the training rows left at each node.

#[derive(Debug, Clone, Copy)]
pub struct NodeStats<'a> {
    /// Rows that reached the node, whole or in part. Zero in an empty leaf.
    pub n_rows: u32,
    pub weight: f64,
    /// Per unit of weight, averaged over the outputs.
    pub impurity: f64,
    /// No training value of the node lies this near its threshold, so display may round by less.
    pub margin: f32,
    /// Each output's class fractions or predicted number. An empty leaf has its parent's.
    pub value: &'a [f64],
}

/// [`NodeStats`] for many nodes, an array for each field.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stats {
    pub width: usize,
    pub n_rows: Vec<u32>,
    pub weight: Vec<f64>,
    pub impurity: Vec<f64>,
    pub margin: Vec<f32>,
    pub value: Vec<f64>,
}

impl Stats {
    #[inline]
    pub fn node(&self, node: usize) -> NodeStats<'_> {
        NodeStats {
            n_rows: self.n_rows[node],
            weight: self.weight[node],
            impurity: self.impurity[node],
            margin: self.margin[node],
            value: self.value(node),
        }
    }

    #[inline]
    pub fn value(&self, node: usize) -> &[f64] {
        &self.value[node * self.width..][..self.width]
    }

    #[inline]
    pub fn push(&mut self, node: NodeStats) {
        self.n_rows.push(node.n_rows);
        self.weight.push(node.weight);
        self.impurity.push(node.impurity);
        self.margin.push(node.margin);
        self.value.extend_from_slice(node.value);
    }
}
